"""Every change to a store: adding, deleting, merging, fitting. Each works on a draft that becomes one commit."""

"""Files to documents to tokens."""

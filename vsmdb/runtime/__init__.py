"""What all work shares: threads, compiled kernels, the memory budget and progress."""

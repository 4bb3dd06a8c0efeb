"""What the compiled kernels of both games share."""

"""What every game's kernels are made of, and those of a fast agent. It imports no game."""

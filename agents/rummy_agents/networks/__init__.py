"""Trained networks as agents, and the checkpoints that hold them. Nothing here needs torch."""

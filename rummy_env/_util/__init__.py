"""Helpers that the three packages share. None of them is public."""

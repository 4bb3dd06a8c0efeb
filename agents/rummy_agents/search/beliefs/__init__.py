"""Learned beliefs about the hidden cards, and their training."""

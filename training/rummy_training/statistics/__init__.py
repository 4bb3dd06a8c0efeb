"""Estimates from stored games. Nothing here writes text or files."""

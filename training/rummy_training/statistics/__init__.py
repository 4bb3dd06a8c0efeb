"""Estimates from played games. Nothing here writes text or files."""

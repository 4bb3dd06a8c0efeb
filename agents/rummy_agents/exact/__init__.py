"""Exact best responses and equilibria, for a game whose whole tree fits in memory."""

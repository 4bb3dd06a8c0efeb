"""The calls that measure agents: they play in the arena, and return a report."""

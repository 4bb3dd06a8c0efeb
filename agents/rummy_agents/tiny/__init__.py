"""The agents of Tiny Rummy."""

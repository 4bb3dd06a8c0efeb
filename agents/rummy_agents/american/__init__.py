"""The hand-written agents of Double Rummy."""

"""Robbers' Rummy. The rules are in `moves` and `mask`, and the table is solved by `solver`."""

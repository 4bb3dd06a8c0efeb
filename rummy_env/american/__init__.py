"""Double (American) Rummy. The rules are in `moves` and `mask`."""

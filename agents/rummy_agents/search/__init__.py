"""Beliefs about the hidden cards, playouts, and the searches that are built on them."""

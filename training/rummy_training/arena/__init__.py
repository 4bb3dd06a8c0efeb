"""Evaluation and tournaments, on one process, many, or a Ray cluster."""

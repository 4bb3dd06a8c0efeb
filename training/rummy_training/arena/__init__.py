"""Evaluation, tournaments and sweeps, on one process, many, or a Ray cluster."""

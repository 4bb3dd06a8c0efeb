"""Agents, simulations and a Ray cluster for the tests of tournaments."""

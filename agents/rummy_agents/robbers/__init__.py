"""The agents of Robbers' Rummy."""

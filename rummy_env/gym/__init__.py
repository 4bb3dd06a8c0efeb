"""Envs with one learning seat: Gymnasium's, and the core of the vector envs."""

from rummy_env.gym.env import SeatEnv

__all__ = ["SeatEnv"]

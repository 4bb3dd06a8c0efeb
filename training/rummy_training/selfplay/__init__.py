"""Collecting self-play trajectories for any learning algorithm. Nothing here needs torch."""

from rummy_training.selfplay.advantages import gae
from rummy_training.selfplay.self_play import SelfPlay
from rummy_training.selfplay.steps import Steps, Turn

__all__ = ["SelfPlay", "Steps", "Turn", "gae"]

"""Moved."""

from rummy_training.contests.gauntlet import *  # noqa: F403

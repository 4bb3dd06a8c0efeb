"""Moved."""

from rummy_training.contests.tournament import *  # noqa: F403

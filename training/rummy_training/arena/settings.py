"""Moved."""

from rummy_training.contests.settings import *  # noqa: F403

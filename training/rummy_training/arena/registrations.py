"""Moved."""

from rummy_training.registrations import *  # noqa: F403

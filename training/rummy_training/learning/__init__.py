"""Self-play training. Importing this package does not import torch; calling `train` does."""

import sys
from typing import Any

from rummy_training.learning.config import TrainConfig
from rummy_training.learning.folder import Run
from rummy_training.learning.run import train

__all__ = ["Run", "TrainConfig", "demo", "exploit", "train"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(sys.modules["rummy_training"], name)  # the experiments, under released names

"""Self-play training. Importing this package does not import torch; calling `train` does."""

from rummy_training.learning.config import TrainConfig
from rummy_training.learning.folder import Run
from rummy_training.learning.run import train

__all__ = ["Run", "TrainConfig", "train"]

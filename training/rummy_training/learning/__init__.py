"""Self-play training. Importing this package does not import torch; calling `train` does."""

from rummy_training.learning.config import TrainConfig
from rummy_training.learning.folder import Run
from rummy_training.learning.response import exploit
from rummy_training.learning.run import train
from rummy_training.learning.showcase import demo

__all__ = ["Run", "TrainConfig", "demo", "exploit", "train"]

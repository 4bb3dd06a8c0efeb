"""`sweep`: several training recipes with several seeds each, from the runs to a paper's figure."""

from rummy_training.sweeps.results import Sweep
from rummy_training.sweeps.running import sweep

__all__ = ["Sweep", "sweep"]

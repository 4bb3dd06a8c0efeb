"""Training, evaluation and tournaments. Names are imported on first use, as some need torch."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rummy_training.arena.contest import evaluate, tournament
    from rummy_training.arena.results import Results
    from rummy_training.arena.statistics import Evaluation
    from rummy_training.arena.sweeps import sweep
    from rummy_training.arena.table import AgentError
    from rummy_training.learning import Run, TrainConfig, demo, exploit, train

__all__ = [
    "AgentError",
    "Evaluation",
    "Results",
    "Run",
    "TrainConfig",
    "demo",
    "evaluate",
    "exploit",
    "sweep",
    "tournament",
    "train",
]

_MODULES = {
    "AgentError": "arena.table",
    "Evaluation": "arena.statistics",
    "Results": "arena.results",
    "Run": "learning",
    "TrainConfig": "learning",
    "demo": "learning",
    "evaluate": "arena.contest",
    "exploit": "learning",
    "sweep": "arena.sweeps",
    "tournament": "arena.contest",
    "train": "learning",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)

"""Training, evaluation and play. Names are imported on first use, as some need torch."""

from typing import TYPE_CHECKING, Any

from rummy_env.extras import require

if TYPE_CHECKING:
    from rummy_training.arena.failures import AgentError
    from rummy_training.coach.judging import advise
    from rummy_training.coach.review import Review, review
    from rummy_training.contests.checking import Check, check
    from rummy_training.contests.exploitability import Exploitability, exploitability, is_solvable
    from rummy_training.contests.gauntlet import gauntlet, leaderboard
    from rummy_training.contests.settings import TournamentSettings
    from rummy_training.contests.tournament import evaluate, tournament
    from rummy_training.experiments.best_response import exploit
    from rummy_training.experiments.demo import demo
    from rummy_training.learning import Run, TrainConfig, train
    from rummy_training.learning.cards import Cards
    from rummy_training.learning.minibatch import Minibatch
    from rummy_training.learning.networks import load_network, save_network
    from rummy_training.learning.planes import Planes
    from rummy_training.reports.evaluation import Comparison, Evaluation
    from rummy_training.reports.gauntlet import Gauntlet
    from rummy_training.reports.leaderboard import Leaderboard
    from rummy_training.reports.results import Results
    from rummy_training.selfplay import SelfPlay, Steps, Turn, gae
    from rummy_training.statistics.estimate import Estimate, Verdict
    from rummy_training.sweeps import Sweep, sweep
    from rummy_training.sweeps.settings import SweepSettings
    from rummy_training.table.notebook import play, replay
    from rummy_training.table.opinions import Decision, compare

_MODULES = {
    "AgentError": "arena.failures",
    "Cards": "learning.cards",
    "Check": "contests.checking",
    "Comparison": "reports.evaluation",
    "Decision": "table.opinions",
    "Estimate": "statistics.estimate",
    "Evaluation": "reports.evaluation",
    "Exploitability": "contests.exploitability",
    "Gauntlet": "reports.gauntlet",
    "Leaderboard": "reports.leaderboard",
    "Minibatch": "learning.minibatch",
    "Planes": "learning.planes",
    "Results": "reports.results",
    "Review": "coach.review",
    "Run": "learning",
    "SelfPlay": "selfplay",
    "Steps": "selfplay",
    "Sweep": "sweeps",
    "SweepSettings": "sweeps.settings",
    "TournamentSettings": "contests.settings",
    "TrainConfig": "learning",
    "Turn": "selfplay",
    "Verdict": "statistics.estimate",
    "advise": "coach.judging",
    "check": "contests.checking",
    "compare": "table.opinions",
    "demo": "experiments.demo",
    "evaluate": "contests.tournament",
    "exploit": "experiments.best_response",
    "exploitability": "contests.exploitability",
    "gae": "selfplay",
    "gauntlet": "contests.gauntlet",
    "is_solvable": "contests.exploitability",
    "leaderboard": "contests.gauntlet",
    "load_network": "learning.networks",
    "play": "table.notebook",
    "replay": "table.notebook",
    "review": "coach.review",
    "save_network": "learning.networks",
    "sweep": "sweeps",
    "tournament": "contests.tournament",
    "train": "learning",
}
_EXTRAS = {
    "learning": "train",
    "sweeps": "train",
    "experiments": "train",
    "table": "table",
    "coach": "table",
}
# The modules under `learning` import torch, which `import *` must not need. They are public too.
__all__ = [name for name, module in _MODULES.items() if not module.startswith("learning.")]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    extra = _EXTRAS.get(_MODULES[name].partition(".")[0], "tournament")
    return getattr(require(f"{__name__}.{_MODULES[name]}", extra), name)


def __dir__() -> list[str]:
    return list(_MODULES)

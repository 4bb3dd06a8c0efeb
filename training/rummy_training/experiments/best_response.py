"""`exploit`: how much a best response gains against a frozen agent."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import rummy_agents
from rummy_agents.ppo import PPOAgent
from rummy_agents.references import as_text, code_of
from rummy_env.files import StrPath, printable
from rummy_training.arena.statistics import Evaluation
from rummy_training.arena.tournament import evaluate
from rummy_training.learning.config import ConfigSource, resolve_config
from rummy_training.learning.folder import Run, unused_folder
from rummy_training.learning.run import train


@dataclass(frozen=True)
class Exploitation:
    """A best response's result against a field of its target, on deals that it never met."""

    target: str
    run: Run
    evaluation: Evaluation

    @property
    def gain(self) -> float:
        """Win rate above par, which is what the target gets against its own copies."""
        return float(self.evaluation.win_rate - self.evaluation.par)

    @property
    def gain_interval(self) -> tuple[float, float]:
        """The 95% interval of `gain`."""
        low, high = np.subtract(self.evaluation.win_interval, self.evaluation.par).tolist()
        return low, high

    def __str__(self) -> str:
        result, (low, high) = self.evaluation, self.gain_interval
        return (
            f"After {self.run.steps:,} steps, a best response to {printable(self.target)} wins "
            f"{result.win_rate:.1%} of {result.games:,} games (par {result.par:.1%}), "
            f"mean score {result.mean_score:+z.1f}.\n"
            f"Gain: {100 * self.gain:+z.1f} points (95% interval {100 * low:+z.1f} to "
            f"{100 * high:+z.1f}). It is a lower bound: longer training may find more."
        )


def exploit(
    target: Any,
    variant: str | None = None,
    *,
    games: int = 4000,
    config: ConfigSource = None,
    out: StrPath | None = None,
    progress: bool = True,
    **settings: Any,
) -> Exploitation:
    """Train against `target` in every other seat, then measure the result on `games` new games.

    A checkpoint's response starts from that checkpoint's weights. The other arguments are those
    of `train`; a run that is interrupted continues with `train(out=..., resume=True)`.
    """
    name = as_text(target)
    given = resolve_config(config, variant=variant, **settings)
    for key in ("opponents", "eval_opponent"):
        if settings.get(key) is not None:
            raise ValueError(f"exploit sets {key} itself, to the target")
    games = resolve_config(given, eval_games=games).eval_games
    agent = rummy_agents.make(name, given.variant, **given.rules)
    start = {}
    if isinstance(agent, PPOAgent) and code_of(name) is None:
        start = {"init": name, "width": len(agent.weights["hidden.bias"]), "imitation_steps": 0}
    fixed = {"variant": variant, "opponents": name, "eval_opponent": name}
    chosen = resolve_config(start, config, settings, fixed)
    out = unused_folder(f"{chosen.variant}-exploit") if out is None else out
    run = train(config=chosen, out=out, progress=progress)
    result = evaluate(
        run.best, chosen.variant, opponents=name, games=games, seed=chosen.seed, **chosen.rules
    )
    return Exploitation(name, run, result)

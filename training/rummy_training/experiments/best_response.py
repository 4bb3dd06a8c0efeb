"""`exploit`: how much a best response gains against a frozen agent."""

import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rummy_agents.networks import checkpoint
from rummy_agents.networks.scoring import ScoringAgent
from rummy_agents.networks.trained import path_of, settings_of
from rummy_agents.reference import as_text, code_of, with_network
from rummy_env._util.files import StrPath, printable
from rummy_training.arena.entrants import is_built_in
from rummy_training.arena.tournament import evaluate
from rummy_training.learning.config import ConfigSource, merge_settings, resolve_config
from rummy_training.learning.folder import Run, unused_folder
from rummy_training.learning.league import make_agent
from rummy_training.learning.run import train
from rummy_training.reports.evaluation import Evaluation
from rummy_training.reports.verdicts import difference
from rummy_training.statistics.measures import led_by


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
        result = self.evaluation
        first, second = (
            f"{difference(result.gains[measure.key], measure)} {measure.unit}"
            for measure in led_by(result.measure)
        )
        return (
            f"After {self.run.steps:,} steps, a best response to {printable(self.target)} gains "
            f"{first} and {second}.\n"
            f"The intervals are 95%, from {result.games:,} games. "
            "The gain is a lower bound: longer training may find more."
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

    A checkpoint's response starts from its weights, unless `network` names another. The other
    arguments are those of `train`; an interrupted run continues with `train(out=..., resume=True)`.
    """
    name = as_text(target)
    source, named = with_network(name)
    given = merge_settings(named, config, variant=variant, **settings)
    game = resolve_config({key: given.get(key) for key in ("variant", "rules", "network")})
    for key in ("opponents", "eval_opponent"):
        if settings.get(key) is not None:
            raise ValueError(f"exploit sets {key} itself, to the target")
    agent = make_agent(game, name, np.random.default_rng(0))
    start = _start(source, game.variant) if isinstance(agent, ScoringAgent) else {}
    if "network" in given and game.network not in (start.get("network"), named.get("network")):
        start = {}  # Another network cannot start from these weights.
    chosen = resolve_config(start, given, opponents=name, eval_opponent=name)
    tables = [{key: x for key, x in table.items() if key != "opponents"} for table in chosen.tables]
    chosen = replace(chosen, tables=tables)
    games = resolve_config(chosen, eval_games=games).eval_games
    out = unused_folder(f"{chosen.variant}-exploit") if out is None else out
    run = train(config=chosen, out=out, progress=progress)
    result = evaluate(
        chosen.entry(run.best),
        chosen.variant,
        opponents=chosen.entry(name),
        games=games,
        seed=chosen.seed,
        **chosen.rules,
    )
    return Exploitation(name, run, result)


def _start(source: str, variant: str) -> dict[str, Any]:
    """The settings that go on from a trained agent's weights, if those are in a file."""
    if code_of(source) is not None:
        return {}
    source = source.strip().lower() if is_built_in(source) else os.path.expanduser(source)
    stored = checkpoint.read(path_of(source, variant), variant)
    return {**settings_of(*stored), "init": source, "imitation_steps": 0}

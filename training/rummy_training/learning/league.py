"""The stages of a run, and whom the learner meets in each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import rummy_agents
from rummy_agents.base import Agent
from rummy_agents.references import code_of
from rummy_agents.trained import FEATURES
from rummy_env.context import history_length
from rummy_training.learning.config import TableKind, TrainConfig

SELF, PAST = "self", "past"
CURRICULUM = ("random", "greedy")
# Each distinct opponent splits the batches, so a stage meets only a few of the snapshots.
PAST_PER_STAGE = 2


@dataclass(frozen=True)
class Stage:
    """The steps between two checkpoints. `opponents` maps names to shares of the other seats."""

    end: int
    imitating: bool
    opponents: dict[str, float]


def plan(config: TrainConfig, done: int = 0) -> list[Stage]:
    """The stages left after `done` steps. Each change of phase gets a checkpoint too."""

    def whole(steps: int) -> int:
        return -(-steps // config.rollout) * config.rollout

    total, every = whole(config.steps), whole(config.checkpoint_every)
    imitation = whole(config.imitation_steps)
    lesson = whole(config.curriculum_steps // len(CURRICULUM))
    lessons = {name: imitation + lesson * (i + 1) for i, name in enumerate(CURRICULUM)}
    stages = []
    for end in sorted({imitation, *lessons.values(), *range(every, total, every), total}):
        if done < end <= total:
            easy = [name for name, last in lessons.items() if imitation < end <= last]
            opponents = {easy[0]: 1.0} if easy else dict(config.opponents)
            stages.append(Stage(end, end <= imitation, opponents))
    return stages


def make_agent(
    config: TrainConfig,
    name: str | Path,
    rng: np.random.Generator,
    rules: dict[str, Any] | None = None,
) -> Agent:
    """Any agent, for the run's rules unless others are given."""
    entry, seed = config.entry(name), int(rng.integers(2**31))
    return rummy_agents.make(
        entry.pop("agent"), config.variant, seed, **(rules or config.rules), **entry
    )


def draw_opponents(
    config: TrainConfig,
    stage: Stage,
    learner: Agent | None,
    snapshots: Sequence[Path],
    rng: np.random.Generator,
    drawn: dict[str, list[Agent | None]] | None = None,
    table: TableKind | None = None,
) -> dict[Agent | None, float]:
    """Each agent of a stage with its share. Until there is a snapshot, "past" is the learner.

    Calls that share `drawn` share their agents, which keeps those agents' batches large. Only a
    class is built again, as it may ask for the rules.
    """
    shares: dict[Agent | None, float] = {}
    drawn = {} if drawn is None else drawn
    own, rules = (table.opponents, table.rules) if table else (None, None)
    for name, share in sorted((own or stage.opponents).items()):
        if share == 0:
            continue
        if name == PAST and snapshots and name not in drawn:
            chosen = rng.permutation(len(snapshots))[:PAST_PER_STAGE]
            drawn[name] = [make_agent(config, snapshots[i], rng) for i in chosen]
        elif name not in drawn or callable(code_of(name)):
            drawn[name] = [
                learner if name in (SELF, PAST) else make_agent(config, name, rng, rules)
            ]
        for agent in drawn[name]:
            shares[agent] = shares.get(agent, 0) + share / len(drawn[name])
    return shares


def check_agents(config: TrainConfig) -> list[Agent]:
    """Refuse an unknown agent or a bad checkpoint now, not an hour in. Returns the opponents."""
    names = [name for name in config.all_opponents() if name not in (SELF, PAST)]
    rng = np.random.default_rng(0)
    make_agent(config, config.eval_opponent, rng)
    if config.network == FEATURES and history_length(make_agent(config, config.teacher, rng)):
        raise ValueError("the teacher reads the history, which the features network cannot copy")
    return [make_agent(config, name, rng) for name in names]

"""The stages of a run, and whom the learner meets in each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import rummy_agents
from rummy_agents.base import Agent
from rummy_agents.trained import FEATURES
from rummy_training.learning.config import TrainConfig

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


def make_agent(config: TrainConfig, name: str | Path, rng: np.random.Generator) -> Agent:
    """Any agent, for the run's rules."""
    entry, seed = config.entry(name), int(rng.integers(2**31))
    return rummy_agents.make(entry.pop("agent"), config.variant, seed, **config.rules, **entry)


def draw_opponents(
    config: TrainConfig,
    stage: Stage,
    learner: Agent | None,
    snapshots: Sequence[Path],
    rng: np.random.Generator,
    drawn: dict[str, list[Agent | None]] | None = None,
) -> dict[Agent | None, float]:
    """Each agent of a stage with its share. Until there is a snapshot, "past" is the learner.

    Calls that share `drawn` share their agents, which keeps those agents' batches large.
    """
    shares: dict[Agent | None, float] = {}
    drawn = {} if drawn is None else drawn
    for name, share in sorted(stage.opponents.items()):
        if share == 0:
            continue
        if name == PAST and snapshots and name not in drawn:
            chosen = rng.permutation(len(snapshots))[:PAST_PER_STAGE]
            drawn[name] = [make_agent(config, snapshots[i], rng) for i in chosen]
        elif name not in drawn:
            drawn[name] = [learner if name in (SELF, PAST) else make_agent(config, name, rng)]
        for agent in drawn[name]:
            shares[agent] = shares.get(agent, 0) + share / len(drawn[name])
    return shares


def check_agents(config: TrainConfig) -> list[Agent]:
    """Refuse an unknown agent or a bad checkpoint now, not an hour in. Returns the opponents."""
    leagues = [config.opponents, *(kind.opponents or {} for kind in config.table_kinds())]
    names = [name for league in leagues for name in league if name not in (SELF, PAST)]
    helpers = [config.eval_opponent, *[config.teacher] * (config.network == FEATURES)]
    return [make_agent(config, x, np.random.default_rng(0)) for x in names + helpers][: len(names)]

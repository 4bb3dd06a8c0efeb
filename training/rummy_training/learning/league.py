"""The stages of a run, and whom the learner meets in each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import rummy_agents
from rummy_agents.agent import Agent
from rummy_agents.networks.trained import FEATURES
from rummy_env.context import history_length
from rummy_training.learning.config import TrainConfig
from rummy_training.selfplay.opponents import PAST, SELF, Opponents

CURRICULUM = ("random", "greedy")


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
    learner: Agent,
    snapshots: Sequence[Path],
    rng: np.random.Generator,
) -> dict[Agent, float]:
    """New agents for a stage of the one-seat learner, with their shares."""
    league = Opponents(config.variant, config.own_network, rng)
    (shares,) = league.draw([(stage.opponents, config.rules)], snapshots)
    return {learner if agent is None else agent: share for agent, share in shares.items()}


def check_agents(config: TrainConfig) -> None:
    """Refuse an unknown agent or a bad checkpoint now, not an hour in."""
    rng = np.random.default_rng(0)
    lessons = CURRICULUM if config.curriculum_steps else ()
    for name in dict.fromkeys([*config.all_opponents(), *lessons]):
        if name not in (SELF, PAST):
            make_agent(config, name, rng)
    make_agent(config, config.eval_opponent, rng)
    if config.network == FEATURES and history_length(make_agent(config, config.teacher, rng)):
        raise ValueError("the teacher reads the history, which the features network cannot copy")

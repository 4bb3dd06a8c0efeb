"""Sharing a run's games among its actors, and deciding whether those get processes."""

from functools import partial
from typing import NamedTuple

import loky
import numpy as np

from rummy_training.learning.actor import Actor, Share
from rummy_training.learning.config import TrainConfig
from rummy_training.selfplay.actors import Actors, can_send

# With less, starting the processes and their small batches cost more than a second core gains.
_LEAST_STEPS, _LEAST_GAMES = 100_000, 128
_SHARED_CORES = 4  # On so few cores, the learner's core also has an actor.


class Place(NamedTuple):
    """Of this process among those of a distributed run."""

    rank: int = 0
    size: int = 1
    local: int = 1
    """How many of them share its machine."""


def start_actors(config: TrainConfig, done: int, place: Place) -> Actors:
    """The actors for a run that has `done` steps behind it."""
    games, steps = (_part(x, place.rank, place.size) for x in (config.num_envs, config.rollout))
    if not games or steps < config.minibatches:
        raise ValueError("each process needs a game of num_envs, and a step of each minibatch")
    processes = _processes(config, games, place.local)

    # Each actor makes whole minibatches, so the learner never has to join them.
    count, builders = max(processes, 1), []
    ends = np.arange(count + 1) * config.minibatches // count
    minibatches, sizes = np.diff(ends), np.diff(ends * steps // config.minibatches)
    for number in range(count):
        seed = config.seed, done, place.rank, number
        share = Share(
            _part(games, number, count), int(sizes[number]), int(minibatches[number]), seed
        )
        builders.append(partial(Actor, config, share, "cpu" if processes else config.device))
    seed_of_globals = config.seed, done, place.rank
    return Actors(config.variant, builders, processes=processes > 0, seed=seed_of_globals)


def _processes(config: TrainConfig, games: int, neighbours: int) -> int:
    """0 for playing in the learner's own process."""
    cores, most = config.threads, games
    if not cores:
        cores, most = loky.cpu_count() // neighbours, games // _LEAST_GAMES
        if config.steps < _LEAST_STEPS or not can_send(config.variant, config):
            return 0
    if cores < 2:
        return 0
    return min(cores if cores <= _SHARED_CORES else cores - 1, most, config.minibatches)


def _part(total: int, number: int, parts: int) -> int:
    return (total + number) // parts

"""The rewards that a run learns from: the game's own, with `shaping` and a user's function."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from rummy_env import spec
from rummy_env.kernels.jit import Array
from rummy_training.learning.config import TrainConfig
from rummy_training.selfplay import Steps


def reward_function(config: TrainConfig) -> Callable[[Steps], Any] | None:
    """The user's function, which gets the rewards with any `shaping` in them."""
    own = config.reward_function.code() if config.reward_function else None
    if not config.shaping:
        return own

    def potential(observations: Array) -> Array:
        hands = spec(config.variant).view(observations)["hand"]
        return np.asarray(-config.shaping * hands.sum(axis=1, dtype=np.float32))

    def shaped(steps: Steps) -> Any:
        ahead = config.gamma * potential(steps.next_observation)
        steps.reward[:] += ahead - potential(steps.observation)
        return steps.reward if own is None else own(steps)

    return shaped if own is None else functools.wraps(own, updated=())(shaped)

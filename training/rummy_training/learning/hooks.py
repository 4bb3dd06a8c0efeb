"""A user's `loss` and `reward` functions, as the trainer calls them."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rummy_agents.reference import code_of, hook_name, naming_errors
from rummy_env import spec
from rummy_env._util.files import printable
from rummy_env.kernels.jit import Array
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.minibatch import Minibatch
from rummy_training.selfplay import Steps


def loss_terms(loss: Callable[[Minibatch], Any], batch: Minibatch) -> dict[str, Tensor]:
    """The named terms that `loss` returns. A lone tensor is the term "extra"."""
    with naming_errors(name := hook_name("loss", loss)):
        found = loss(batch)
    terms = {}
    for key, term in (found if isinstance(found, Mapping) else {"extra": found}).items():
        if not (isinstance(key, str) and key.isidentifier()):
            raise ValueError(f"{name} must name its terms like variables, not {printable(key)!r}")
        if not isinstance(term, Tensor | int | float) or torch.as_tensor(term).ndim:
            what = f"shape {tuple(term.shape)}" if isinstance(term, Tensor) else type(term).__name__
            raise ValueError(f"{name} returned {what} for {key}, and not one number: take the mean")
        terms[key] = torch.as_tensor(term, device=batch.value.device).float()
        if not terms[key].isfinite():
            raise ValueError(f"{name} returned NaN or infinity for {key}")
    return terms


def reward_function(config: TrainConfig) -> Callable[[Steps], Any] | None:
    """The user's function, which gets the rewards with any `shaping` in them."""
    own = code_of(config.reward_function) if config.reward_function else None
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

"""Playing a batch of games to their ends."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rummy_env import BatchEnv
from rummy_env.context import ask
from rummy_env.kernels.jit import Array
from rummy_env.kernels.slices import slices

__all__ = ["rollout"]

COMPILED: dict[type, Callable[[Any, Array], None]] = {}
"""For an agent of exactly that class, a quicker way to make its moves in an array of records.

It leaves their legal actions up to date, since Ctrl-C may come next.
"""


def rollout(batch: BatchEnv, agent: Any) -> Array:
    """Let `agent` play every seat of every slot to the end; return rewards of (games, players).

    No game restarts, whatever `auto_reset` says. One that is already over gives its rewards.
    """
    if not callable(getattr(agent, "act", None)) or isinstance(agent, type):
        raise ValueError("rollout needs an agent, such as make('greedy', batch.variant)")
    if type(agent) in COMPILED and not batch.history:
        games = batch.kernel_states()
        for part in slices(len(games), 1):
            COMPILED[type(agent)](agent, games[part])
    restarts = batch.auto_reset
    try:
        batch.auto_reset = False
        step, slots = batch.current(), np.arange(batch.num_envs)
        rewards = step.rewards
        while True:
            observations, masks = step.observation, step.action_mask
            if (over := step.terminated | step.truncated).any():
                rewards[slots[over]] = step.rewards[over]
                slots, observations, masks = slots[~over], observations[~over], masks[~over]
            if not len(slots):
                return rewards
            actions = ask(agent, observations, masks, partial(batch.context, envs=slots))
            step = batch.step(actions, envs=slots)
    finally:
        batch.auto_reset = restarts

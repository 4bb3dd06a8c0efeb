"""Playing a batch of games to their ends."""

from functools import partial
from typing import Any

import numpy as np

from rummy_agents.registry import compiled_rollout
from rummy_env import BatchEnv
from rummy_env.context import ask
from rummy_env.kernels.jit import Array
from rummy_env.kernels.slices import slices

__all__ = ["rollout"]


def rollout(batch: BatchEnv, agent: Any) -> Array:
    """Let `agent` play every seat of every slot to the end; return rewards of (games, players).

    No game restarts, whatever `auto_reset` says. One that is already over gives its rewards.
    """
    if not callable(getattr(agent, "act", None)) or isinstance(agent, type):
        raise ValueError("rollout needs an agent, such as make('greedy', batch.variant)")
    if not batch.history and (finish := compiled_rollout(batch.variant, agent)):
        games = batch.kernel_states()
        for part in slices(len(games), 1):
            finish(agent, games[part])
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

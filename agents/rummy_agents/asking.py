"""Asking any agent for its probabilities or its value, whichever methods it has."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.reference import Adopted
from rummy_env.context import Context, ask, call, history_length
from rummy_env.kernels.jit import Array


def answer(
    agent: Agent, method: str, observations: Array, masks: Array, context: Callable[..., Context]
) -> Any:
    """What a method says of a batch; None if the agent has no such method.

    `context` is called with the keyword `length`, and only for an agent that wants a history.
    """
    function = getattr(agent.player if isinstance(agent, Adopted) else agent, method, None)
    if function is None:
        return None
    length = history_length(agent)
    return call(function, observations, masks, context(length=length) if length else None)


def probabilities_of(
    agent: Agent, observations: Array, masks: Array, context: Callable[..., Context]
) -> Any:
    """An agent that has only `act` gives its move the probability 1."""
    with contextlib.suppress(NotImplementedError):
        if (chances := answer(agent, "probabilities", observations, masks, context)) is not None:
            return chances
    actions = np.reshape(ask(agent, observations, masks, context), (-1, 1))
    if actions.dtype.kind not in "iu" or ((actions < 0) | (actions >= masks.shape[1])).any():
        raise ValueError(f"an action is a whole number from 0 to {masks.shape[1] - 1}")
    return (actions == np.arange(masks.shape[1])).astype(np.float64)

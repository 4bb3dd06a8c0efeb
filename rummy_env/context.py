"""The extra input of agents with memory, and a function that calls any agent."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from rummy_env._util.checks import whole_number
from rummy_env.history import MAX_LENGTH
from rummy_env.kernels.jit import Array

__all__ = ["Context", "ask", "history_length"]

DEFAULT_LENGTH = 256


@dataclass(frozen=True, eq=False)
class Context:
    """The extra input of an agent with memory, with one row per observation.

    `context[rows]` selects rows, as in numpy.
    """

    history: Array
    """The seat's latest public events, as int8 of shape (rows, events, 8)."""
    key: Array
    """A random int64 that identifies one seat in one game."""
    parent: Array | None = None
    """In a copy of a game, the seat's key in the original. In any other game it is 0."""
    time: Array | None = None
    """The number of events in the game so far."""
    parent_time: Array | None = None
    """That number when the copy was made. What `parent` saw later did not happen in the copy."""

    def __getitem__(self, rows: Any) -> "Context":
        parts = {name: part[rows] for name, part in vars(self).items() if part is not None}
        return Context(**parts)


def history_length(*agents: Any) -> int:
    """The number of events that a batch must keep for these agents.

    An agent whose `act` has a `context` parameter gets 256 events, unless its `history_length`
    attribute gives another number. If that is 0, it gets no context.
    """
    return max(map(_length_for, agents), default=0)


def ask(
    agent: Any, observation: Array, action_mask: Array, context: Context | Callable[..., Context]
) -> Any:
    """Call `agent.act`, and pass the context if the agent takes one.

    `context` can be a function such as `batch.context`. It is then called only when needed, with
    the keyword `length`.
    """
    length = _length_for(agent)
    if not length:
        return agent.act(observation, action_mask)
    if callable(context):
        context = context(length=length)
    if context.history.shape[-2] > length:
        context = replace(context, history=context.history[..., -length:, :].copy())
    return agent.act(observation, action_mask, context=context)


def _length_for(agent: Any) -> int:
    act = getattr(agent, "act", None)
    method = getattr(act, "__func__", None)
    if not (_method_names_context(method) if method else _names_context(act)):
        return 0
    length = getattr(agent, "history_length", DEFAULT_LENGTH)
    return whole_number("history_length", length, 0, MAX_LENGTH)


def _names_context(act: Any) -> bool:
    try:
        return "context" in inspect.signature(act).parameters
    except (TypeError, ValueError):  # No function, or a compiled one without a signature.
        return False


_method_names_context = functools.lru_cache(maxsize=256)(_names_context)

"""The opponents of an env with one learner: how they are made, restarted and asked."""

import contextlib
import functools
import os
from collections.abc import Callable, Sequence
from importlib import metadata
from typing import Any, Protocol, runtime_checkable

import numpy as np

from rummy_env.context import Context, ask
from rummy_env.kernels.jit import Array


@runtime_checkable
class Actor(Protocol):
    """Anything that picks an action from one observation and its mask."""

    def act(self, observation: Any, action_mask: Any, /) -> Any: ...


Opponent = str | os.PathLike[str] | Callable[..., Actor] | Actor


class Seated:
    """The agent that `make(entry, seed=...)` gives. A file is read now, and never again."""

    def __init__(self, entry: Any, make: Callable[..., Any], rng: np.random.Generator) -> None:
        self.entry, self._make = entry, make
        self.from_file = isinstance(entry, str | os.PathLike) and os.path.isfile(
            os.path.expanduser(entry)
        )
        self.agent = make(entry, seed=0 if is_built(entry) else int(rng.integers(2**31)))

    def restart(self, rng: np.random.Generator) -> None:
        """Begin afresh with a seed from `rng`. An object that the user built stays as it is."""
        if self.from_file:
            self.agent.rng = np.random.default_rng(int(rng.integers(2**31)))
        elif not is_built(self.entry):
            self.agent = self._make(self.entry, seed=int(rng.integers(2**31)))


def is_built(entry: object) -> bool:
    return hasattr(entry, "act") and not isinstance(entry, type)


def in_turn_order(opponents: Opponent | Sequence[Opponent], players: int) -> list[Opponent]:
    """One entry for each seat after the learner's."""
    if isinstance(opponents, str) or not isinstance(opponents, Sequence):
        return [opponents] * (players - 1)
    if len(opponents) != players - 1:
        raise ValueError(
            f"{players} players need one opponent or a list of {players - 1}, "
            f"not of {len(opponents)}"
        )
    return list(opponents)


def make_opponent(entry: Any, seed: int, *, variant: str, options: dict[str, Any]) -> Any:
    """An object as it is, or what `rummy_agents.make` gives."""
    if not is_built(entry):
        return _agent_factory()(entry, variant, seed=seed, **options)
    if (made_for := getattr(entry, "variant", variant)) != variant:
        raise ValueError(f"an opponent made for {made_for!r} cannot play {variant!r}")
    return entry


def ask_one(
    opponent: Actor, observation: Array, action_mask: Array, context: Callable[..., Context]
) -> Any:
    """One decision of an opponent that may be written for single ones or for batches."""
    try:
        return ask(opponent, observation.copy(), action_mask.copy(), context)
    except (IndexError, ValueError):  # numpy's and torch's complaints about a missing batch axis
        rows = observation[None], action_mask[None]
        with contextlib.suppress(Exception):
            return ask(opponent, *rows, lambda length: context(length=length)[None])[0]
        raise


@functools.cache
def _agent_factory() -> Any:
    """The agents depend on the games, never the reverse, so they plug in by an entry point."""
    for point in metadata.entry_points(group="rummy_env", name="make_agent"):
        return point.load()
    raise ImportError("opponents by name need the package installed: run pip install . in a clone")

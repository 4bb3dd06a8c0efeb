"""Checking the settings that the collector and the trainer share."""

import math
import numbers
import os
from collections.abc import Container, Iterable, Mapping
from typing import Any

from rummy_agents.reference import Named, as_text, is_object
from rummy_env._util.files import printable

MAX_SHARE = 10**6


def listed(tables: Any) -> list[Any]:
    if isinstance(tables, str | Mapping) or not isinstance(tables, Iterable):
        raise ValueError("tables must be a list, such as [{players = 3}, {players = 5}]")
    return list(tables)


def reference(value: Any, taken: Container[str] = ()) -> Any:
    """A class, a function or an object as text that stands for it; anything else as it is."""
    return as_text(value, taken) if is_object(value) or callable(value) else value


def opponent_shares(opponents: Any) -> dict[str, float]:
    """One agent, or a mapping from agents to their shares."""
    if isinstance(only := reference(opponents), str | os.PathLike):
        opponents = {only: 1.0}
    shares: dict[str, float] = {}
    for agent, share in mapping("opponents", opponents).items():
        name = checked("an opponent", reference(agent, shares), str)
        shares[name] = checked(f"the share of {printable(name)}", share, float, 0, MAX_SHARE)
    if not any(shares.values()):
        raise ValueError("opponents must give at least one agent a share above 0")
    return shares


def mapping(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(
            f"{name} must be a table of names and values, not {printable(repr(value))}"
        )
    return dict(value)


def checked(name: str, value: Any, kind: type, low: Any = None, high: Any = None) -> Any:
    """`value` as a `kind`. A whole number may be written as a float, such as 2e6."""
    if kind is str:
        wanted, fits = "text", isinstance(value, str | os.PathLike)
    elif kind is bool:
        wanted, fits = "true or false", isinstance(value, bool)
    else:
        wanted = f"a {'whole ' * (kind is int)}number from {low:,} to {high:,}"
        number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        fits = number and low <= value <= high and (kind is float or value == math.floor(value))
    if not fits:
        raise ValueError(f"{name} must be {wanted}, not {printable(repr(value))}")
    return value if isinstance(value, Named) else kind(value)

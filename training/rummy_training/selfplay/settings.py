"""The checked settings of a collector. The trainer shares those of `tables`."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

from rummy_agents.lineup import SELF
from rummy_agents.reference import MAX_SHARE, Mixture
from rummy_env._util.files import printable
from rummy_env.variant import resolve_options

__all__ = ["PAST", "SELF", "Plan", "Setup", "number", "setups_of"]

PAST = "past"


class Setup(NamedTuple):
    """One entry of the setting `tables`: a rule set, and who plays under it."""

    share: float
    """Of the games that are played side by side."""
    rules: dict[str, Any]
    opponents: Mixture | None
    """None for those of the run."""
    late_share: float


class Plan(NamedTuple):
    """The arguments of `SelfPlay` that all its collectors have in common."""

    variant: str
    setups: list[Setup]
    state: bool
    history: int
    memory_size: int
    reward: Callable[..., Any] | None
    win_weight: float
    late_stock: int
    mixed_tables: bool


def setups_of(variant: str, rules: Mapping[str, Any], tables: Any, late_share: Any) -> list[Setup]:
    """The entries of `tables`, filled in with the run's own rules and `late_share`."""
    if not (isinstance(tables, Sequence) and all(isinstance(x, Mapping) for x in tables)):
        raise ValueError("tables must be a list, such as [{players = 3}, {players = 5}]")
    setups = []
    for table in tables or [{}]:
        given = {**rules, **table}
        share = number("a table's share", given.pop("share", 1), MAX_SHARE)
        own = Mixture.parse(given.pop("opponents")) if "opponents" in given else None
        late = number("late_share", given.pop("late_share", late_share), 1)
        setups.append(Setup(share, resolve_options(variant, given), own, late))
    if not any(setup.share for setup in setups):
        raise ValueError("tables must give at least one table a share above 0")
    return setups


def number(name: str, value: Any, high: int) -> float:
    if isinstance(value, bool) or not (isinstance(value, Real) and 0 <= float(value) <= high):
        raise ValueError(
            f"{name} must be a number from 0 to {high:,}, not {printable(repr(value))}"
        )
    return float(value)

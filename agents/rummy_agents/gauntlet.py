"""What a game's gauntlet consists of. The registry says which gauntlet each game has."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from rummy_agents import registry
from rummy_env.variant import resolve_variant


class Row(NamedTuple):
    """One set of opponents and rule options. The opponents take turns to fill the other seats."""

    name: str
    opponents: tuple[Any, ...]
    options: Mapping[str, Any] = {}
    about: str = ""
    """A sentence on what the opponents do."""


class Suite(NamedTuple):
    """A game's gauntlet. Any change to the rows or their opponents' play is a new version."""

    version: int
    measure: str  # "score" or "win": which of the two tells players of this game apart
    deals: int  # for each row
    rows: tuple[Row, ...]


def suite(variant: str) -> Suite:
    if found := registry.find(variant, "gauntlet", "gauntlet"):
        return Suite(*found.value)
    having = registry.games_with("gauntlet", "gauntlet")
    raise ValueError(f"there is no gauntlet for {resolve_variant(variant)}, only for {having}")

"""What a game's gauntlet consists of. Each game's folder declares its own, as `GAUNTLET`."""

import importlib
import importlib.util
from collections.abc import Mapping
from typing import Any, NamedTuple

from rummy_env.variant import resolve_variant


class Row(NamedTuple):
    """One kind of table. The opponents take turns to fill the other seats."""

    name: str
    opponents: tuple[Any, ...]
    options: Mapping[str, Any] = {}


class Course(NamedTuple):
    """The rows and their opponents' play never change. Other ones are another version."""

    version: int
    measure: str  # "score" or "win": which of the two tells players of this game apart
    deals: int  # for each row
    rows: tuple[Row, ...]


def course(variant: str) -> Course:
    package = f"rummy_agents.{resolve_variant(variant)}"
    if not all(map(importlib.util.find_spec, (package, f"{package}.gauntlet"))):
        raise ValueError(f"there is no gauntlet for {resolve_variant(variant)}")
    found: Course = importlib.import_module(f"{package}.gauntlet").GAUNTLET
    return found

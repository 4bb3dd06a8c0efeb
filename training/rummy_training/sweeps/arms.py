"""A sweep's arms: their names and their own settings, from a table of them and from a grid."""

import math
from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np

from rummy_env._util.files import printable
from rummy_training.arena.schedule import MAX_ENTRANTS

Settings = dict[str, Any]

MAX_RUNS = MAX_ENTRANTS - 1  # all play in one tournament, against a field
MAX_NAME = 150
TABLES = ("network_options", "rules")  # a key such as rules.reward sets one of their entries


def expand(arms: Any, grid: Any) -> dict[str, Settings]:
    """Each arm at each point of the grid. Either may be None."""
    points = _points({} if grid is None else _table("grid", grid))
    named = {"": {}} if arms is None or arms == {} else _table("arms", arms)
    expanded: dict[str, Settings] = {}
    for (name, own), (place, point) in product(named.items(), points):
        if arms:
            name = _checked(name)
        full = ", ".join(filter(None, [name, place]))
        if full in expanded:
            raise ValueError(f"two arms are named {printable(full)!r}")
        if full:
            own = _table(f"the arm {printable(name)}", own)
            expanded[_checked(full)] = _nested([*own.items(), *point.items()])
    return expanded


def _points(grid: Settings) -> list[tuple[str, Settings]]:
    """Every combination of the grid's values, with its name."""
    for table in TABLES:  # as TOML reads a key with a dot
        if isinstance(grid.get(table), Mapping):
            grid |= {f"{table}.{key}": values for key, values in grid.pop(table).items()}
    for key, values in grid.items():
        if not isinstance(values, list | tuple | range | np.ndarray) or not len(values):
            raise ValueError(f"in a grid, {printable(key)} needs a list of values, such as [1, 2]")
    if math.prod(map(len, grid.values())) > MAX_RUNS:
        raise ValueError(f"the grid has more points than the limit of {MAX_RUNS} runs")
    lists = (x.tolist() if isinstance(x, np.ndarray) else x for x in grid.values())
    points = [dict(zip(grid, values, strict=True)) for values in product(*lists)]
    return [
        (", ".join(f"{str(key).rpartition('.')[2]}={_shown(x)}" for key, x in point.items()), point)
        for point in points
    ]


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, bool | float):
        return str(value).lower().removesuffix(".0")
    return getattr(value, "__name__", type(value).__name__) if callable(value) else str(value)


def _nested(pairs: list[tuple[Any, Any]]) -> Settings:
    settings: Settings = {}
    for key, value in pairs:
        table, _, entry = str(key).partition(".")
        if table in TABLES and entry:
            key, value = table, {**_table(table, settings.get(table, {})), entry: value}
        settings[key] = value
    return settings


def _checked(name: Any) -> str:
    if not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise ValueError(f"an arm's name must be one line of text, not {printable(repr(name))}")
    if len(name) > MAX_NAME:
        raise ValueError(f"the arm's name {printable(name, 40)} is over {MAX_NAME} characters long")
    return name.strip()


def _table(what: str, value: Any) -> Settings:
    if not isinstance(value, Mapping):
        shown = printable(repr(value), 60)
        raise ValueError(f"{what} must be a table of names and values, not {shown}")
    return dict(value)

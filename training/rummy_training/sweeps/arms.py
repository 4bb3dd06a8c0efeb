"""A sweep's arms: their names and their own settings, from a table of them and from a grid."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np

from rummy_env._util.files import printable
from rummy_env.variant import option_names
from rummy_training.arena.schedule import MAX_ENTRANTS
from rummy_training.settings import table

Flat = dict[str, Any]
"""Training settings, each under one key: an entry of a table has one such as `rules.players`."""

MAX_RUNS = MAX_ENTRANTS - 1  # All play in one tournament, against a field.
MAX_NAME = 150
TABLES = ("network_options", "rules")


def flat(settings: Mapping[str, Any]) -> Flat:
    """The settings that are given, however they were nested. One given twice is refused."""
    found: Flat = {}
    for key, value in _entries(settings):
        if key in found and found[key] != value:
            raise ValueError(f"{spoken(key)} is given twice, with different values")
        found[key] = value
    return found


def nested(settings: Flat) -> dict[str, Any]:
    """The settings as `train` takes them."""
    found: dict[str, Any] = {}
    for key, value in settings.items():
        name, _, entry = key.partition(".")
        if name in TABLES:
            found.setdefault(name, {})[entry] = value
        else:
            found[key] = value
    return found


def spoken(key: str) -> str:
    return printable(key.removeprefix("rules."))


def expand(arms: Mapping[Any, Any], grid: Mapping[str, Any], shared: Flat) -> dict[str, Flat]:
    """Each arm at each point of the grid. Either may be empty."""
    axes = _axes(grid)
    _check_none([key for key, values in axes.items() if any(x is None for x in values)], shared)
    size = max(len(arms), 1)
    for values in axes.values():
        size *= len(values)
    if size > MAX_RUNS:
        raise ValueError(f"the arms and the grid make more arms than the limit of {MAX_RUNS} runs")

    expanded: dict[str, Flat] = {}
    named = [(_checked(name), own) for name, own in arms.items()] or [("", {})]
    for name, settings in named:
        own = flat(table(f"the arm {name}", settings))
        _check_none([key for key, value in settings.items() if value is None], shared)
        for point in product(*axes.values()):
            place, varied = _point(dict(zip(axes, point, strict=True)))
            if both := own.keys() & varied.keys():
                raise ValueError(
                    f"the arm {name!r} and the grid both set {spoken(min(both))}: "
                    "give it in one of them"
                )
            if full_name := ", ".join(filter(None, [name, place])):
                if _checked(full_name) in expanded:
                    raise ValueError(f"two arms are named {full_name!r}")
                expanded[full_name] = own | varied
    return expanded


def _check_none(keys: list[str], shared: Flat) -> None:
    """None stands for a setting that is not given, so it cannot undo one that all arms share."""
    for key in shared.keys() & keys:
        raise ValueError(f"None cannot switch {spoken(key)} off: give it only to the arms with it")


def _entries(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    rule_names = option_names()
    for key, value in settings.items():
        if value is None:
            continue
        if key in TABLES:
            yield from ((f"{key}.{entry}", x) for entry, x in table(key, value).items())
        elif key == "reward" and (callable(value) or ":" in str(value)):
            yield "reward_function", value
        else:
            yield f"rules.{key}" if key in rule_names else str(key), value


def _axes(grid: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The values of each key of a grid. No more are read than it takes to see too many."""
    axes = dict(grid)
    for name in TABLES:  # as TOML reads a key with a dot
        if isinstance(axes.get(name), Mapping):
            axes |= flat({name: axes.pop(name)})
    for key, values in axes.items():
        is_list = isinstance(values, list | tuple | range)
        is_array = isinstance(values, np.ndarray) and values.ndim > 0
        first = values[: MAX_RUNS + 1] if is_list or is_array else []
        if not len(first):
            raise ValueError(f"in a grid, {spoken(key)} needs a list of values, such as [1, 2]")
        axes[key] = first.tolist() if isinstance(first, np.ndarray) else list(first)
    return axes


def _point(values: dict[str, Any]) -> tuple[str, Flat]:
    """The name and the settings of one combination."""
    parts = [f"{str(key).rpartition('.')[2]}={_shown(value)}" for key, value in values.items()]
    return ", ".join(parts), flat(values)


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, bool | float):
        return str(value).lower().removesuffix(".0")
    return getattr(value, "__name__", type(value).__name__) if callable(value) else str(value)


def _checked(name: Any) -> str:
    if not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise ValueError(f"an arm's name must be one line of text, not {printable(repr(name))}")
    if len(name) > MAX_NAME:
        raise ValueError(f"the arm's name {printable(name, 40)} is over {MAX_NAME} characters long")
    return name.strip()

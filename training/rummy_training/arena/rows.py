"""Finished games as columns of numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rows = dict[str, Array]  # one row a game

GAME_COLUMNS = {
    "game": "int64",
    "seed": "int64",
    "turns": "int32",
    "decisions": "int32",
    "rummy": "bool",
    "blocked": "bool",
    "truncated": "bool",
}
SEAT_COLUMNS = {"entrant": "int16", "score": "float64", "won": "bool", "opening_turn": "int32"}
COLUMNS = GAME_COLUMNS | SEAT_COLUMNS


@dataclass(frozen=True)
class Block:
    """The finished games of a block: all of them, unless an agent failed."""

    rows: Rows
    actions: Array  # of one game after another; rows["decisions"] has their lengths
    cost: Array  # for each entrant: its seconds, its decisions and its calls


def join(parts: Mapping[int, Rows], players: int) -> Rows:
    """The rows of numbered blocks as one, in the order of the numbers."""
    empty = {name: np.zeros(0, kind) for name, kind in GAME_COLUMNS.items()}
    empty |= {name: np.zeros((0, players), kind) for name, kind in SEAT_COLUMNS.items()}
    ordered = [empty, *(parts[number] for number in sorted(parts))]
    return {name: np.concatenate([part[name] for part in ordered]) for name in empty}

"""The finished games of one block, as columns of numbers and as a file."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rummy_env._util.files import printable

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
    "counted": "bool",
}
SEAT_COLUMNS = {
    "entrant": "int16",
    "score": "float64",
    "won": "bool",
    "opening_turn": "int32",
    "forfeit": "bool",
}
COLUMNS = GAME_COLUMNS | SEAT_COLUMNS
OUTCOMES = "accepted", "refused", "fallback"
MAX_BLOCK_BYTES = 2**31
_DAMAGE = ValueError, LookupError, TypeError, EOFError, MemoryError, RuntimeError
_ZIP_DAMAGE = zipfile.BadZipFile, zlib.error


class Incident(NamedTuple):
    """The failure by which a game was forfeited."""

    place: int
    role: int
    moves: int
    """How many were made before it."""
    kind: str
    message: str


class Exchange(NamedTuple):
    """One call of a language model."""

    place: int
    role: int
    seat: int
    prompt: str
    reply: str
    action: int
    outcome: str
    problem: str


@dataclass(frozen=True)
class Games:
    """The finished games of a block. Nothing in it depends on the rest of the schedule.

    In its `rows`, `game` is a place and `entrant` a role. `counted` is false for the games that
    were over when an agent stopped the block, because those are the short ones.
    """

    rows: Rows
    actions: Array
    """Of one game after another. `rows["decisions"]` has their lengths."""
    cost: Array
    """For each role, its seconds, its decisions and its calls."""
    replies: Array
    """For each role, how many of its exchanges had each of the `OUTCOMES`."""
    drew: bool = False
    """Whether agents drew random numbers, so that a larger batch would have gone otherwise."""
    incidents: list[Incident] = field(default_factory=list)
    exchanges: list[Exchange] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rows["game"])

    def __add__(self, later: "Games") -> "Games":
        return Games(
            join([self.rows, later.rows]),
            np.concatenate([self.actions, later.actions]),
            self.cost + later.cost,
            self.replies + later.replies,
            self.drew or later.drew,
            self.incidents + later.incidents,
            self.exchanges + later.exchanges,
        )

    def moves(self, row: int) -> list[int]:
        start = int(self.rows["decisions"][:row].sum())
        return list(self.actions[start : start + self.rows["decisions"][row]].tolist())

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {**vars(self), **self.rows}
        del arrays["rows"]
        for name in ("incidents", "exchanges"):
            arrays[name] = np.frombuffer(json.dumps(arrays[name]).encode(), np.uint8)
        buffer = io.BytesIO()
        np.savez_compressed(buffer, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], players: int, roles: int) -> Self:
        check_columns(arrays, COLUMNS, players)
        for name, kind in (("cost", float), ("replies", np.int64)):
            if arrays[name].shape != (roles, 3) or arrays[name].dtype != kind:
                raise ValueError(f"{name} has the wrong shape or type")
        return cls(
            {name: arrays[name] for name in COLUMNS},
            arrays["actions"],
            arrays["cost"],
            arrays["replies"],
            bool(arrays["drew"]),
            [Incident(*values) for values in json.loads(arrays["incidents"].tobytes())],
            [Exchange(*values) for values in json.loads(arrays["exchanges"].tobytes())],
        )


def join(parts: list[Rows]) -> Rows:
    return {name: np.concatenate([part[name] for part in parts]) for name in COLUMNS}


def no_rows(players: int) -> Rows:
    games = {name: np.zeros(0, kind) for name, kind in GAME_COLUMNS.items()}
    return games | {name: np.zeros((0, players), kind) for name, kind in SEAT_COLUMNS.items()}


def check_columns(arrays: Mapping[str, Array], names: Any, players: int) -> None:
    size = arrays["game"].size
    for name in names:
        shape = (size, players) if name in SEAT_COLUMNS else (size,)
        if arrays[name].shape != shape or arrays[name].dtype != COLUMNS[name]:
            raise ValueError(f"{name} has the wrong shape or type")
    if arrays["actions"].shape != (arrays["decisions"].sum(),):
        raise ValueError("actions has the wrong shape")


@contextmanager
def reading(path: Path) -> Iterator[dict[str, Array]]:
    """The arrays of a block's file. What is found wrong with them meanwhile names the file."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BLOCK_BYTES:
                raise ValueError(f"it is larger than the limit of {MAX_BLOCK_BYTES:,} bytes")
        with np.load(path, allow_pickle=False) as arrays:
            yield dict(arrays)
    except (*_DAMAGE, *_ZIP_DAMAGE) as error:
        raise ValueError(
            f"{printable(path)} is damaged ({printable(error)}): "
            "delete it, and resume to play its games again"
        ) from None

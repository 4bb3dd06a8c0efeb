"""Recorded games as arrays of decisions, for imitation and offline learning."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rummy_env.history import COLUMNS, checked_length
from rummy_env.kernels.jit import Array
from rummy_env.records import Record
from rummy_env.spaces import spec

__all__ = ["Decisions", "decisions"]

MAX_BYTES = 8 * 2**30


@dataclass(frozen=True, eq=False, repr=False)
class Decisions:
    """One row per decision, in the order of play. `decisions[rows]` selects rows, as in numpy."""

    observation: Array
    action_mask: Array
    history: Array
    """The seat's latest public events. It is empty unless `history` was given."""
    action: Array
    seat: Array
    reward: Array
    """The seat's reward at the end of the game, or NaN if the record is unfinished."""
    game: Array
    """The index of the record."""
    state: Any = None
    """With `state=True`, the game's `state()`, which shows the hidden cards. Otherwise None."""

    def __len__(self) -> int:
        return len(self.action)

    def __getitem__(self, rows: Any) -> "Decisions":
        columns = {name: x[rows] for name, x in vars(self).items() if x is not None}
        return Decisions(**columns)

    def __repr__(self) -> str:
        return f"<{self.action.size:,} decisions from {len(np.unique(self.game)):,} games>"


def decisions(
    records: Record | Iterable[Record], *, history: int = 0, state: bool = False
) -> Decisions:
    """Replay records, and collect each decision's observation, mask, action and final reward.

    The records must be of the same game, but their options can differ.
    """
    given = [records] if isinstance(records, Record) else list(records)
    if not given or not all(isinstance(record, Record) for record in given):
        raise ValueError("records must be a Record or a list of them; Record.load reads a file")
    if len(variants := sorted({record.variant for record in given})) > 1:
        raise ValueError(f"the records are of different games: {' and '.join(variants)}")
    spaces, length = spec(variants[0]), checked_length(history)
    sizes = [len(record.actions) for record in given]
    shapes = (
        (spaces.observation_size,),
        (spaces.num_actions,),
        (length, len(COLUMNS)),
        (spaces.state_size * bool(state),),
    )
    if (needed := sum(sizes) * sum(int(np.prod(shape)) for shape in shapes)) > MAX_BYTES:
        raise ValueError(
            f"{sum(sizes):,} decisions need {needed / 2**30:.1f} GiB, and the limit is "
            f"{MAX_BYTES // 2**30} GiB: convert fewer games at a time"
        )
    observations, masks, histories, states = (
        np.zeros((sum(sizes), *shape), np.int8) for shape in shapes
    )
    actions, seats = np.zeros((2, sum(sizes)), np.int64)
    rewards = np.zeros(sum(sizes), np.float32)

    start = 0
    for record, size in zip(given, sizes, strict=True):
        for row, game in enumerate(record.steps(), start):
            if row < start + size:
                observations[row], masks[row] = game.observation(), game.action_mask()
                if length:
                    histories[row] = game.public_history(length=length)
                if state:
                    states[row] = game.state()
        rows, start = slice(start, start + size), start + size
        seats[rows], actions[rows] = np.reshape(game.history, (size, 2)).T
        rewards[rows] = game.rewards[seats[rows]] if game.is_over else np.nan
    games = np.repeat(np.arange(len(given)), sizes)
    return Decisions(
        observations, masks, histories, actions, seats, rewards, games, states if state else None
    )

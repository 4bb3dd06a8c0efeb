"""A batch of decisions as a network gets it: a context for each, and any number of rows."""

from typing import Any, NamedTuple, Self

import numpy as np

from rummy_env.history import COLUMNS
from rummy_env.kernels.jit import Array, entry

NO_ACTION = -1
NO_HISTORY = np.zeros((0, 0, len(COLUMNS)), np.int8)


class Inputs(NamedTuple):
    context: Array
    """A row for each decision."""
    rows: Array
    """One for each legal action, in their order, and perhaps more that stand for no action."""
    actions: Array
    """The action of each row, or NO_ACTION."""
    counts: Array
    """The number of rows of each decision."""

    def take(self, decisions: Array) -> "Inputs":
        counts = self.counts[decisions]
        shifts = starts_of(self.counts)[decisions] - starts_of(counts)
        rows = np.repeat(shifts, counts) + np.arange(counts.sum())
        return Inputs(self.context[decisions], self.rows.take(rows, 0), self.actions[rows], counts)


class Moves(NamedTuple):
    """The legal actions of a batch, one after the other."""

    rows: Array
    """The row of each in its `Inputs`."""
    actions: Array
    owners: Array
    """The decision to which each belongs."""
    offsets: Array
    """Decision `i` has those from `offsets[i]` up to `offsets[i + 1]`."""
    kinds: Array
    prior: Array
    """The log-probability of choosing a legal kind of move evenly, and then one of that kind."""

    @classmethod
    def of(cls, inputs: Inputs, kind_of_action: Array) -> Self:
        rows = np.flatnonzero(inputs.actions != NO_ACTION)
        actions, size = inputs.actions[rows], len(inputs.counts)
        owners, offsets = np.empty_like(rows), np.empty(size + 1, np.int64)
        kinds, odds = kind_of_action[actions], np.empty(len(rows), np.float32)
        tally = np.zeros(kind_of_action.max() + 1, np.int64)
        _list_owners((inputs.counts, rows, kinds), tally, owners, offsets, odds)
        return cls(rows, actions, owners, offsets, kinds, -np.log(odds))

    @classmethod
    def of_masks(cls, masks: Array, kind_of_action: Array) -> Self:
        actions, offsets = legal_moves(masks)
        return cls.of(Inputs(masks, actions, actions, np.diff(offsets)), kind_of_action)


@entry
def _list_owners(given: Any, tally: Array, owners: Array, offsets: Array, odds: Array) -> None:
    """`odds` is 1 over each move's prior. `tally` is zeros to work in, one for each kind."""
    counts, rows, kinds = given
    offsets[0] = stop = last_row = 0
    for decision in range(len(counts)):
        start, legal_kinds = stop, 0
        last_row += counts[decision]
        while stop < len(rows) and rows[stop] < last_row:
            legal_kinds += tally[kinds[stop]] == 0
            tally[kinds[stop]] += 1
            stop += 1
        for move in range(start, stop):
            owners[move], odds[move] = decision, legal_kinds * tally[kinds[move]]
        for kind in range(len(tally)):
            tally[kind] = 0
        offsets[decision + 1] = stop


def legal_moves(masks: Array) -> tuple[Array, Array]:
    """The legal actions of a batch, one after the other, and the offset of each row's first."""
    places, width = np.flatnonzero(masks != 0), masks.shape[1]
    return places - places // width * width, places.searchsorted(width * np.arange(len(masks) + 1))


def columns(names: str, dtype: str = "f4") -> list[tuple[str, str]]:
    """A field of a numpy record for each word."""
    return [(name, dtype) for name in names.split()]


def starts_of(counts: Array) -> Array:
    starts: Array = np.cumsum(counts) - counts
    return starts

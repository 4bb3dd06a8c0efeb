"""A batch of decisions as a network gets it: a context for each, and any number of rows."""

from typing import NamedTuple, Self

import numpy as np

from rummy_env.history import COLUMNS
from rummy_env.kernels.jit import Array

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
        size, rows = len(inputs.counts), np.flatnonzero(inputs.actions != NO_ACTION)
        actions, owners = inputs.actions[rows], np.repeat(np.arange(size), inputs.counts)[rows]
        kinds, width = kind_of_action[actions], kind_of_action.max() + 1
        tally = np.bincount(owners * width + kinds, minlength=size * width).reshape(size, width)
        prior = -np.log(tally[owners, kinds] * np.count_nonzero(tally, axis=1)[owners], dtype="f4")
        return cls(
            rows, actions, owners, np.searchsorted(owners, np.arange(size + 1)), kinds, prior
        )

    @classmethod
    def of_masks(cls, masks: Array, kind_of_action: Array) -> Self:
        actions, offsets = legal_moves(masks)
        return cls.of(Inputs(masks, actions, actions, np.diff(offsets)), kind_of_action)


def legal_moves(masks: Array) -> tuple[Array, Array]:
    """The legal actions of a batch, one after the other, and the offset of each row's first."""
    rows, actions = np.divmod(np.flatnonzero(masks != 0), masks.shape[1])
    return actions, np.searchsorted(rows, np.arange(len(masks) + 1))


def columns(names: str, dtype: str = "f4") -> list[tuple[str, str]]:
    """A field of a numpy record for each word."""
    return [(name, dtype) for name in names.split()]


def starts_of(counts: Array) -> Array:
    starts: Array = np.cumsum(counts) - counts
    return starts

"""Decisions waiting to be learned from, each linked to the same seat's next one."""

from typing import NamedTuple

import numpy as np

from rummy_agents.inputs import Inputs
from rummy_env.kernels.jit import Array, entry

_OPEN, _END = -1, -2
_DECISION = np.dtype(
    [("place", "i8"), ("log_prob", "f4"), ("value", "f4"), ("reward", "f4"), ("next", "i8")]
)


class Samples(NamedTuple):
    """Decisions to learn from. `rows` says where each is in `inputs`."""

    inputs: Inputs
    rows: Array
    places: Array
    """Which of its legal actions was taken."""
    log_probs: Array
    values: Array
    advantages: Array


class Experience:
    """A decision is *settled* once its seat has decided again, or its game has ended."""

    def __init__(self, games: int, seats: int) -> None:
        self.settled = 0
        self._inputs, self._decisions = [_Pile() for _ in Inputs._fields], _Pile()
        self._carried: Inputs | None = None
        self._latest = np.full((games, seats), -1)

    def add(self, games: Array, seats: Array, inputs: Inputs, **columns: Array) -> None:
        """One decision in each of some games, with its place, log_prob and value."""
        new = np.zeros(len(games), _DECISION)
        for name, column in {**columns, "next": _OPEN}.items():
            new[name] = column
        before, rows = self._latest[games, seats], self._decisions.size + np.arange(len(games))
        self._decisions.extend(new)
        self._keep(inputs)
        self._decisions.items["next"][before[before >= 0]] = rows[before >= 0]
        self._latest[games, seats] = rows
        self.settled += int(np.count_nonzero(before >= 0))

    def end(self, games: Array, rewards: Array) -> None:
        """Pay each seat of games that are over. `rewards` has a column for every seat."""
        latest = self._latest[games]
        if (waiting := latest >= 0).any():
            self._decisions.items["next"][latest[waiting]] = _END
            self._decisions.items["reward"][latest[waiting]] = rewards[waiting]
        self._latest[games] = -1
        self.settled += int(np.count_nonzero(waiting))

    def take(self, count: int, gamma: float, gae_lambda: float) -> Samples:
        """The oldest `count` settled decisions, good until the next `add`. The others stay."""
        self._keep()
        decisions, inputs = self._decisions.items, Inputs(*(pile.items for pile in self._inputs))
        advantages = np.zeros(len(decisions), np.float32)
        _write_advantages(decisions, gamma, gae_lambda, advantages)
        rows = np.flatnonzero(decisions["next"] != _OPEN)[:count]
        places, log_probs, values = (decisions[x][rows] for x in ("place", "log_prob", "value"))
        samples = Samples(inputs, rows, places, log_probs, values, advantages[rows])

        # What stays is open, or newer than all that goes, so it links to nothing that goes.
        kept = np.delete(np.arange(len(decisions)), rows)
        self._carried = inputs.take(kept)
        for pile in (self._decisions, *self._inputs):
            pile.size = 0
        self._decisions.extend(decisions[kept])
        for links in (self._decisions.items["next"], self._latest):
            links[links >= 0] = np.searchsorted(kept, links[links >= 0])
        self.settled -= len(rows)
        return samples

    def _keep(self, inputs: Inputs | None = None) -> None:
        for part in filter(None, (self._carried, inputs)):
            for pile, column in zip(self._inputs, part, strict=True):
                pile.extend(column)
        self._carried = None


class _Pile:
    """An array that grows, and keeps its memory when emptied: fresh pages are slow."""

    def __init__(self) -> None:
        self.size, self._room = 0, np.empty(0)

    @property
    def items(self) -> Array:
        return self._room[: self.size]

    def extend(self, items: Array) -> None:
        start, stop = self.size, self.size + len(items)
        if stop >= len(self._room):
            old, self._room = self.items, np.empty((2 * stop, *items.shape[1:]), items.dtype)
            if start:
                self._room[:start] = old
        self._room[start:stop], self.size = items, stop


@entry
def _write_advantages(decisions: Array, gamma: float, gae_lambda: float, out: Array) -> None:
    """Generalised advantages along each seat's own decisions. An open one counts as its value."""
    for row in range(len(decisions) - 1, -1, -1):
        decision = decisions[row]
        if decision.next == _END:
            out[row] = decision.reward - decision.value
        elif decision.next != _OPEN:
            ahead = decisions[decision.next].value + gae_lambda * out[decision.next]
            out[row] = gamma * ahead - decision.value

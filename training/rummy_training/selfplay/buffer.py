"""Decisions that wait to be handed out, each linked to the same seat's next one."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from rummy_agents.networks.inputs import Inputs
from rummy_env.kernels.jit import Array
from rummy_training.selfplay.steps import NO_NEXT, Steps


class Buffer:
    """A decision is *settled* once its seat has decided again, or its game has ended."""

    def __init__(self, slots: int, seats: int) -> None:
        self.settled = self.finished = 0
        """The settled decisions, and those among them of games that ended and are still whole."""
        self._columns: dict[str, _Pile] = defaultdict(_Pile)
        self._extras: dict[str, Any] = {}
        self._latest = np.full((slots, seats), NO_NEXT)
        self._counts = np.zeros(slots, np.int64)  # The decisions of each slot's game.
        self._whole: list[Array] = []  # The numbers of the games that `finished` counts.
        self._cut = np.zeros(slots, bool)  # Some decisions of the slot's game are gone.

    def add(
        self, slots: Array, columns: Mapping[str, Array], extras: Mapping[str, Array | Inputs]
    ) -> None:
        """One decision in each of some games."""
        seats, size = columns["seat"], len(slots)
        blank = {"reward": np.zeros(size, np.float32), "done": np.zeros(size, bool)}
        for name, column in {**columns, **blank, "next": np.full(size, NO_NEXT)}.items():
            self._columns[name].extend(column)
        for name, extra in extras.items():
            if name not in self._extras:
                self._extras[name] = _RaggedPile() if isinstance(extra, Inputs) else _Pile()
            self._extras[name].extend(extra)
        links, before = self._columns["next"].items, self._latest[slots, seats]
        rows, waiting = len(links) - size + np.arange(size), before != NO_NEXT
        links[before[waiting]], self._latest[slots, seats] = rows[waiting], rows
        self._counts[slots] += 1
        self.settled += int(np.count_nonzero(waiting))

    def end(self, slots: Array, numbers: Array, rewards: Array) -> None:
        """Pay each seat of games that are over. `rewards` has a column for every seat."""
        latest, whole = self._latest[slots], ~self._cut[slots]
        if (waiting := latest != NO_NEXT).any():
            self._columns["done"].items[latest[waiting]] = True
            self._columns["reward"].items[latest[waiting]] = rewards[waiting]
        self._whole.append(numbers[whole])
        self.settled += int(np.count_nonzero(waiting))
        self.finished += int(self._counts[slots[whole]].sum())
        self._latest[slots], self._counts[slots], self._cut[slots] = NO_NEXT, 0, False

    def forget(self) -> None:
        """Drop every decision. The games in progress go on, but are no longer whole."""
        self._columns, self._extras, self._whole = defaultdict(_Pile), {}, []
        self.settled = self.finished = 0
        self._latest[:], self._cut = NO_NEXT, self._cut | (self._counts > 0)

    def take_oldest(self, count: int) -> Steps:
        """The oldest `count` settled decisions."""
        settled = self._columns["done"].items | (self._columns["next"].items != NO_NEXT)
        rows = np.flatnonzero(settled)[:count]
        self._cut |= self._counts > 0
        # What stays is not settled, or newer than all that goes, so it links to nothing that goes.
        return self._take(rows, np.delete(np.arange(len(settled)), rows))

    def take_games(self, playing: Array) -> Steps:
        """All decisions of the whole games that have ended. `playing` numbers the other games."""
        games = self._columns["game"].items
        taken, kept = np.isin(games, np.concatenate(self._whole)), np.isin(games, playing)
        return self._take(np.flatnonzero(taken), np.flatnonzero(kept))

    def _take(self, rows: Array, kept: Array) -> Steps:
        links = self._columns["next"].items
        places = np.full(len(links) + 1, NO_NEXT)  # The last entry maps NO_NEXT to itself.
        places[np.concatenate([rows, kept])] = np.arange(len(rows) + len(kept))
        links[:] = places[links]
        pending = self._steps(kept)
        steps = self._steps(rows, pending=pending)

        for name, pile in self._columns.items():
            pile.refill(getattr(pending, name))
        for name, pile in self._extras.items():
            pile.refill(pending.extras[name])
        self._latest = places[self._latest]
        for numbers in (self._columns["next"].items, self._latest):
            numbers[numbers != NO_NEXT] -= len(rows)
        self.settled = int(np.count_nonzero(pending.done | (pending.next != NO_NEXT)))
        self.finished, self._whole = 0, []
        return steps

    def _steps(self, rows: Array, **more: Any) -> Steps:
        columns: dict[str, Any] = {"state": None}
        columns |= {name: pile.take(rows) for name, pile in self._columns.items()}
        extras = {name: pile.take(rows) for name, pile in self._extras.items()}
        return Steps(**columns, extras=extras, **more)


class _Pile:
    """An array that grows, and keeps its memory when it shrinks: fresh pages are slow."""

    def __init__(self) -> None:
        self.size, self._room = 0, np.empty(0)

    @property
    def items(self) -> Array:
        return self._room[: self.size]

    def extend(self, items: Array) -> None:
        start, stop = self.size, self.size + len(items)
        is_longer_text = items.itemsize > self._room.itemsize
        if stop >= len(self._room) or is_longer_text:
            dtype = items.dtype if is_longer_text or not len(self._room) else self._room.dtype
            old, self._room = self.items, np.empty((2 * stop + 1, *items.shape[1:]), dtype)
            if start:
                self._room[:start] = old
        self._room[start:stop], self.size = items, stop

    def take(self, rows: Array) -> Array:
        return self.items.take(rows, axis=0)

    def refill(self, items: Array) -> None:
        self.size = 0
        self.extend(items)


class _RaggedPile:
    """The same for a network's encoded inputs, which have several rows for a decision."""

    def __init__(self) -> None:
        self._piles = [_Pile() for _ in Inputs._fields]

    def extend(self, inputs: Inputs) -> None:
        for pile, column in zip(self._piles, inputs, strict=True):
            pile.extend(column)

    def take(self, rows: Array) -> Inputs:
        return Inputs(*(pile.items for pile in self._piles)).take(rows)

    def refill(self, inputs: Inputs) -> None:
        for pile, column in zip(self._piles, inputs, strict=True):
            pile.refill(column)

"""The public history: one int8 row for each action, holding only what every seat saw."""

import functools
import math
import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rummy_env._util.checks import whole_number
from rummy_env.kernels import events
from rummy_env.kernels.bitboards import CARDS, NATURALS, RANKS, SUITS
from rummy_env.kernels.events import COLUMNS, KINDS, PLANES
from rummy_env.kernels.jit import Array
from rummy_env.kernels.resample import MOST_SEATS
from rummy_env.kernels.slices import QUICK, slices
from rummy_env.spaces import Spec

__all__ = ["COLUMNS", "KINDS", "PLANES", "history_planes"]

MAX_LENGTH, MAX_EVENTS = 100_000, 10**9
"""The most events kept of one game, and of a whole batch."""


def history_planes(history: ArrayLike, players: int) -> Array:
    """Summarise histories of shape (..., events, 8) as int8 counts by suit and rank.

    The result has the shape (..., 4 * players, 4, 13). A seat's four channels count how often it
    took each card from the discard pile, discarded it, declined it and drew instead, and laid it
    from its hand. Jokers are not counted.
    """
    given, players = np.asarray(history), whole_number("players", players, 1, MOST_SEATS)
    if given.ndim < 2 or given.shape[-1] != len(COLUMNS) or given.dtype.kind not in "iuf":
        raise ValueError(
            f"a history is an array of shape (..., events, {len(COLUMNS)}), "
            f"not {given.dtype} of shape {given.shape}"
        )
    with np.errstate(invalid="ignore"):
        rows = np.require(given, np.int8, ["C", "W", "E"])
    games = math.prod(given.shape[:-2])
    planes = np.zeros((games, players, len(PLANES), NATURALS), np.int8)
    exact = given.dtype == np.int8 or np.array_equal(rows, given)
    if not (
        exact and events.sum_events(rows.view(np.int64).reshape(games, rows.shape[-2]), planes)
    ):
        raise ValueError(f"this is not a history of a game of {players} players")
    return planes.reshape(*given.shape[:-2], players * len(PLANES), SUITS, RANKS)


def history_high(spaces: Spec, length: int) -> Array:
    """The largest value at each place of a history of that length, whatever the options."""
    seats, groups = spaces._rules.record["hands"].shape[0], spaces.action_groups
    row = [
        seats - 1,
        len(KINDS) - 1,
        *[CARDS] * 4,
        len(groups) - 1,
        max(g.size for g in groups) - 1,
    ]
    return np.tile(np.array(row, np.int8), (length, 1))


def checked_history(spaces: Spec, history: ArrayLike, players: int) -> Array:
    """One seat's history, if each row is padding or names a seat and an action of this game."""
    rows = np.asarray(history)
    if rows.ndim == 2 and rows.shape[1] == len(COLUMNS) and rows.dtype.kind in "iu":
        sizes = np.array([group.size for group in spaces.action_groups])
        inside = ((rows >= 0) & (rows <= history_high(spaces, 1))).all()
        inside = inside and (rows[:, events.SEAT] < players).all()
        if inside and (rows[:, events.PLACE] < sizes[rows[:, events.GROUP]]).all():
            return rows
    raise ValueError(f"this is not one seat's history of {spaces.env_id} with {players} players")


def checked_histories(spaces: Spec, history: ArrayLike, players: Array) -> Array:
    """A history for each of some games, of which `players` gives the sizes, as int8."""
    rows = np.asarray(history)
    if rows.ndim != 3 or len(rows) != len(players) or rows.shape[2] != len(COLUMNS):
        wanted = f"({len(players)}, events, {len(COLUMNS)})"
        raise ValueError(f"history must have the shape {wanted}, not {rows.shape}")
    checked_history(spaces, rows.reshape(-1, len(COLUMNS)), int(players.max()))
    return np.ascontiguousarray(rows, np.int8)


def checked_length(history: object, games: int = 1) -> int:
    length = whole_number("history", history, 0, MAX_LENGTH)
    if length * games > MAX_EVENTS:
        raise ValueError(f"a batch keeps at most {MAX_EVENTS:,} events, not {length * games:,}")
    return length


def fresh_keys(*shape: int) -> Array:
    """Keys from the system's entropy, which reveal nothing about any seed, slot or other key."""
    return np.frombuffer(os.urandom(8 * math.prod(shape)), np.int64).reshape(shape) & 2**63 - 1


@functools.cache
def action_events(spaces: Spec) -> Array:
    """The part of each action's event that does not depend on the position: its kind and cards."""
    rows = np.zeros((spaces.num_actions, len(COLUMNS)), np.int8)
    for number, group in enumerate(spaces.action_groups):
        for place in range(group.size):
            action = spaces.actions[group.start + place]
            cards = [card + 1 for card in action.cards]
            kind = KINDS.index(action.kind) if action.kind in KINDS[1:] else events.OTHER
            rows[group.start + place] = 0, kind, *[*cards, 0, 0, 0][:3], 0, number, place
    return rows.view(np.int64)[:, 0].copy()


def as_rows(packed: Array) -> Array:
    return packed.view(np.int8).reshape(*packed.shape, len(COLUMNS))


def turned(packed: Array, seat: int, players: int, length: int) -> Array:
    """The last rows of one game's events, padded in front, with seats counted from `seat`."""
    rows = np.zeros((1, length), np.int64)
    if len(packed):
        count, only, seats = np.array([[len(packed)], [0], [seat]], np.int64)
        events.read_events(packed[None], count, only, seats, players, rows)
    return as_rows(rows[0])


def steps_of(spaces: Spec, packed: Array) -> list[tuple[int, int]]:
    """The seat and action of each event."""
    rows, starts = as_rows(packed), np.array([group.start for group in spaces.action_groups])
    actions = starts[rows[:, events.GROUP]] + rows[:, events.PLACE]
    return list(zip(rows[:, events.SEAT].tolist(), actions.tolist(), strict=True))


class EventLog:
    """The last `length` events of each game of a batch, and its seats' keys."""

    def __init__(self, spaces: Spec, games: int, players: int, length: int) -> None:
        self.spec, self.players, self.length = spaces, players, length
        self.rings, self.counts = np.zeros((games, length), np.int64), np.zeros(games, np.int64)
        self.keys = fresh_keys(games, players)
        self.parents = np.zeros((games, players, 2), np.int64)  # Each is a key and a time.
        self.shown = np.zeros((games, players), bool)  # The key has been handed out.
        self.late = np.zeros(games, bool)  # The count leaves out the game's first events.

    def take_over(self, shorter: "EventLog | None") -> None:
        """Go on, in mid-game, from what a shorter log has kept."""
        self.late[:] = True
        if shorter is not None:
            for slot, count in enumerate(shorter.counts.tolist()):
                places = np.arange(max(count - shorter.length, 0), count) % shorter.length
                self.put(slot, shorter.rings[slot, places])
            self.late = shorter.late | (shorter.counts > shorter.length)
            self.keys, self.parents, self.shown = shorter.keys, shorter.parents, shorter.shown

    def lineage(self, slots: Any) -> Array:
        """The parents of copies: for each seat, the latest key that an agent may have seen."""
        now = np.stack(np.broadcast_arrays(self.keys[slots], self.counts[slots, None]), axis=-1)
        return np.where(self.shown[slots, :, None], now, self.parents[slots])

    def __getstate__(self) -> dict[str, Any]:
        """A copy has keys of its own, as that of a `Game` has."""
        keys, shown = fresh_keys(*self.keys.shape), np.zeros_like(self.shown)
        return {**vars(self), "keys": keys, "parents": self.lineage(slice(None)), "shown": shown}

    def begin(self, slots: Array) -> None:
        """These slots hold new games."""
        if len(slots):
            self.counts[slots], self.keys[slots] = 0, fresh_keys(len(slots), self.players)
            self.late[slots], self.shown[slots], self.parents[slots] = False, False, 0

    def add(self, games: Array, slots: Array, actions: Array) -> None:
        """Note legal actions that are about to be taken."""
        templates = action_events(self.spec)
        log = self.spec._entries.log_events
        for part in slices(len(slots), QUICK):
            log(games, slots[part], actions[part], templates, self.rings, self.counts)

    def read(self, slots: Array, seats: Array, length: int) -> Array:
        packed = np.empty((len(slots), length), np.int64)
        for part in slices(len(slots), 10**6 // max(length, 1)):
            asked = slots[part], seats[part], self.players
            events.read_events(self.rings, self.counts, *asked, packed[part])
        return as_rows(packed)

    def whole(self, slot: int) -> Array | None:
        """All events of a slot's game, unless the first have been dropped."""
        count = self.counts[slot]
        return None if self.late[slot] or count > self.length else self.rings[slot, :count].copy()

    def recall(self, histories: Array, observers: Array) -> None:
        """Give each slot the events of a history, whose seats count from its observer."""
        for slot, (history, observer) in enumerate(zip(histories, observers, strict=True)):
            rows = history[history[:, events.KIND] != events.PADDING]
            rows[:, events.SEAT] = (rows[:, events.SEAT] + observer) % self.players
            self.put(slot, rows.view(np.int64)[:, 0])

    def put(self, slot: int, packed: Array) -> None:
        """Give a slot the events of a game that is under way."""
        places = np.arange(len(packed))[-self.length :]
        self.rings[slot, places % self.length], self.counts[slot] = packed[places], len(packed)

"""What a recurrent network remembers of each seat that it has played."""

from collections import OrderedDict
from typing import NamedTuple

import numpy as np

from rummy_env import Context
from rummy_env.kernels.jit import Array

# No call announces a game's end, so the seats that have not moved for longest are dropped.
_LEAST_SEATS, _SEATS_A_ROW = 2**16, 64
_EARLIER_BYTES, _BYTES_A_DECISION = 2**27, 400


class _Decision(NamedTuple):
    time: int
    """The number of events in the game before it."""
    seen: int
    """A hash of its observation."""
    before: Array
    after: Array


class Memories:
    """By `context.key`, the network's state after the seat's last decision.

    A copy of a game starts with what was remembered of the original when the copy was made. For
    that the earlier states are kept too, as far as there is room.
    """

    def __init__(self, size: int) -> None:
        self._size, self._most_seats = size, _LEAST_SEATS
        self._last: OrderedDict[int, _Decision | None] = OrderedDict()
        self._earlier: OrderedDict[int, list[_Decision]] = OrderedDict()
        self._room = _EARLIER_BYTES // (_BYTES_A_DECISION + 8 * size)

    def recall(self, observations: Array, context: Context) -> Array:
        """The state before each decision, also if that decision has been made already."""
        self._most_seats = max(self._most_seats, _SEATS_A_ROW * len(observations))
        states = np.zeros((len(observations), self._size), np.float32)
        for row, key in enumerate(context.key.tolist()):
            if key not in self._last and context.parent is not None and context.parent[row]:
                self._set(key, self._inherited(context, row))
            if last := self._last.get(key):
                states[row] = last.before if last.seen == _hash(observations[row]) else last.after
        return states

    def store(self, observations: Array, context: Context, before: Array, after: Array) -> None:
        times = np.zeros(len(before), np.int64) if context.time is None else context.time
        for row, key in enumerate(context.key.tolist()):
            seen, last = _hash(observations[row]), self._last.get(key)
            if last and last.seen != seen:
                self._earlier.setdefault(key, []).append(last)
                self._earlier.move_to_end(key)
                self._room -= 1
            self._set(key, _Decision(int(times[row]), seen, before[row].copy(), after[row].copy()))
        while self._room < 0:
            self._room += len(self._earlier.popitem(last=False)[1])

    def forget(self, keys: Array) -> None:
        for key in keys.tolist():
            self._last.pop(key, None)
            self._room += len(self._earlier.pop(key, ()))

    def _set(self, key: int, decision: _Decision | None) -> None:
        self._last[key] = decision
        self._last.move_to_end(key)
        if len(self._last) > self._most_seats:
            self._last.popitem(last=False)

    def _inherited(self, context: Context, row: int) -> _Decision | None:
        assert context.parent is not None
        parent = int(context.parent[row])
        last = self._last.get(parent)
        if last is None or context.parent_time is None:
            return last
        known = [last, *reversed(self._earlier.get(parent, ()))]
        return next((x for x in known if x.time < context.parent_time[row]), None)


def _hash(observation: Array) -> int:
    return hash(observation.tobytes())

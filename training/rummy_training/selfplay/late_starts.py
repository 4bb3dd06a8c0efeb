"""Games that skip ahead to their endgame, which self-play seldom reaches by itself."""

import numpy as np

from rummy_env.kernels.jit import Array
from rummy_env.spaces import Spec

_BEGUN = 127
_LEAST_ROUNDS = 3  # A late game begins with so many left, whatever the stock.
_IDLE_KINDS = "draw", "end", "discard"


class LateStarts:
    """In a share of the games, everybody only draws and discards until the stock is small."""

    def __init__(self, spaces: Spec, shares: Array, most_stock: int) -> None:
        """`shares` is the chance of a late start in each slot."""
        if shares.any() and not {"stock_size", "rounds_left"} <= {x.name for x in spaces.fields}:
            raise ValueError(f"{spaces.variant} has no endgame to skip to: leave late_share at 0")
        self._spec, self._shares, self._most_stock = spaces, shares, most_stock
        self._begins_at = np.zeros(len(shares), np.int8)  # The size of the stock.
        self._idle = np.flatnonzero([action.kind in _IDLE_KINDS for action in spaces.actions])

    def begin(self, slots: Array, rng: np.random.Generator) -> None:
        """These slots hold new games."""
        if not self._shares.any():
            return
        late = rng.random(len(slots)) < self._shares[slots]
        stocks = rng.integers(self._most_stock + 1, size=len(slots))
        self._begins_at[slots] = np.where(late, stocks, _BEGUN)

    def skip_ahead(
        self, observations: Array, masks: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """The slots whose games have not begun yet, and an idle action for each."""
        if not self._shares.any():
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        seen = self._spec.view(observations)
        begun = (seen["stock_size"] <= self._begins_at) | (seen["rounds_left"] <= _LEAST_ROUNDS)
        self._begins_at[begun] = _BEGUN
        early = np.flatnonzero(self._begins_at != _BEGUN)
        luck = 1 + rng.random((len(early), len(self._idle)), np.float32)
        return early, self._idle[(masks[early][:, self._idle] * luck).argmax(axis=1)]

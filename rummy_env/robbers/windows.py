"""The short melds through each card. Every longer run splits into runs of three to five."""

import numpy as np

from rummy_env._core.boards import ACES, NATURALS, RANKS, SUITS, run_board, shifted

WINDOWS_OF_A_CARD = 16
SETS_OF_THREE = slice(3, 6)

HIGH_ACE = NATURALS
"""`HIGH_ACE + suit` is the ace of that suit, in a run that holds the king."""


def _runs(card: int, size: int) -> list[tuple[int, int]]:
    firsts = [shifted(card, -below) for below in range(size)]
    ends = [1 << first | 1 << shifted(first, size - 1) if size > 3 else 0 for first in firsts]
    return [(run_board(first, size), end) for first, end in zip(firsts, ends, strict=True)]


def _through(card: int) -> list[tuple[int, int]]:
    rank = ACES << card % RANKS
    others = [1 << (card + suit * RANKS) % NATURALS for suit in range(1, SUITS)]
    threes = [(rank ^ other, 0) for other in others]
    return [*_runs(card, 3), *threes, (rank, rank), *_runs(card, 4), *_runs(card, 5)]


def _with_high_ace(suit: int) -> list[tuple[int, int]]:
    """`J Q K A 2 3` is the one longer run that cannot split without parting king and ace."""
    ace = suit * RANKS
    shapes = [(size, below) for size in (3, 4, 5) for below in range(1, size)] + [(6, 3)]
    runs = [(run_board(shifted(ace, -below), size), 0) for size, below in shapes]
    return runs + [(0, -1)] * (WINDOWS_OF_A_CARD - len(runs))  # Padding that never qualifies.


_TABLE = np.array([*map(_through, range(NATURALS)), *map(_with_high_ace, range(SUITS))])

WINDOWS = np.ascontiguousarray(_TABLE[..., 0])
ENDS = np.ascontiguousarray(_TABLE[..., 1])
"""The cards without which a window would still be a meld. If one is not wanted, that meld will do."""

REACH = np.bitwise_or.reduce(WINDOWS, axis=1)
"""The cards that can share a window with a card."""

CLOSE = np.bitwise_or.reduce(WINDOWS[:, : SETS_OF_THREE.stop], axis=1)
"""The cards that can share a window of three with a card."""

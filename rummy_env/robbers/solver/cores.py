"""The ways in which the solver can place a card.

Every meld through a card has a *core* of three cards through it. The rest of the meld is the fourth
card of a set, or at most two cards at each end of a run: three more would be a run of their own.
"""

import numpy as np

from rummy_env.kernels.bitboards import (
    ACES,
    NATURALS,
    RANKS,
    other_suits,
    partners,
    run_of,
    step_from,
)

# Options 0 to 2 are the cores of runs, by the number of cards below; 3 to 5 are the cores of sets.
FIRST_SET, OVER, UNDER, WAIVE, OPTIONS = 3, 6, 7, 8, 16

# A node keeps its options in rows of bits, the first of which is for those to be tried first.
NO_JOKER, ONE_JOKER, TWO_JOKERS = OPTIONS, 2 * OPTIONS, 3 * OPTIONS


def _options(card: int) -> list[tuple[int, int, int, int]]:
    def at(*steps: int) -> int:
        return sum(1 << step_from(card, step) for step in steps)

    # No meld is reached twice: a run by its highest core through the card, a set by its first.
    runs = [
        (run_of(card, 3), at(-1, 3), at(4), at(-2)),
        (run_of(step_from(card, -1), 3), at(-2), 0, at(-3)),
        (run_of(step_from(card, -2), 3), at(-3), 0, at(-4)),
    ]
    fourths = [1 << other for other in other_suits(card)]
    sets = [(ACES << card % RANKS ^ fourth, fourths[0] & fourth, 0, 0) for fourth in fourths]
    return [*runs, *sets, (at(-1, 0), 0, 0, 0), (at(0, 1), 0, 0, 0), (0, at(0), 0, 0)]


_TABLE = np.array([_options(card) for card in range(NATURALS)])

WINDOW, FREES, PUTS_OVER, PUTS_UNDER = (np.ascontiguousarray(_TABLE[..., n]) for n in range(4))
"""By card and option: the cards used; the cards that need no place of their own any more, as they
can simply be added; and the cards that are then two above and two below a run."""

CLOSE = np.bitwise_or.reduce(WINDOW, axis=1)
"""The cards that can share a core with a card."""

REACH = np.array([CLOSE[card] | run_of(step_from(card, -4), 9) for card in range(NATURALS)])
"""The cards that could be helped by the same joker as a card."""

SPAN = np.bitwise_or.reduce(_TABLE, axis=2)
"""By card and option: the cards that could come to lie in the meld."""

NEAR = CLOSE[:, None] | np.vectorize(partners)(WINDOW)
"""By card and option: where the search had best go on."""

"""The state of a game of Robbers' Rummy."""

import numpy as np

from rummy_env.kernels.bitboards import BAG, GAPS, MAX_JOKERS, NATURALS
from rummy_env.kernels.piles import shared_fields
from rummy_env.robbers.actions import GROUPS
from rummy_env.robbers.solver.scratch import GUIDE

SEATS, MOST_POINTS = 9, 100
DECK_SIZE = 2 * NATURALS + MAX_JOKERS

GAME = np.dtype(
    [
        *shared_fields(SEATS, DECK_SIZE),
        ("hand_size", "i1"),
        ("discard_pile", "?"),
        ("table", BAG),  # The table can be rearranged freely, so only its cards matter.
        ("table_order", "i1", DECK_SIZE),  # The same cards in the order they came, for display.
        ("laid", BAG),  # Those of them that belong to the laying in progress.
        ("has_laid", "?"),  # At any time this turn.
        ("passes", "i1"),
        ("legal", "i8", len(GROUPS)),
        # What the solver has proved. Forgetting any of it costs time and changes nothing else.
        ("table_fits", "?"),  # The table's cards are known to lie in melds.
        ("guide", GUIDE),  # Melds that it lay in, or will when the laying is complete.
        ("gaps", GAPS),  # Where such a table has room.
        ("unplayable", "i8"),  # Cards that cannot be part of the laying in progress.
        ("last_playable", "i8", SEATS),  # What each seat could play when it last laid nothing,
        ("last_table_size", "i1", SEATS),  # on a table of this size,
        ("last_hand_size", "i1", SEATS),  # from a hand of this size.
    ]
)

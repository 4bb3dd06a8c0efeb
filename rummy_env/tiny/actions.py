"""The nine cards of Tiny Rummy, its six melds and its actions."""

import numpy as np

from rummy_env.cards import parse_cards
from rummy_env.kernels.layout import action_tables
from rummy_env.variant import Action, Deck, Group

CARDS = np.array(parse_cards("AC 2C 3C AD 2D 3D AH 2H 3H"))
DECK = Deck.of(CARDS)

_RUNS = CARDS.reshape(3, 3).tolist()
_MELDS = [*_RUNS, *zip(*_RUNS, strict=True)]
MELDS = np.array([sum(1 << card for card in meld) for meld in _MELDS])
"""The three runs and the three sets, as boards."""

DRAW_OR_TAKE, DISCARD, MELD = range(3)
DRAW, TAKE = 0, 1

GROUPS = (
    Group(
        "draw_or_take",
        [Action.of("draw"), Action.of("take")],
        "Draw from the stock, or take the top discard.",
    ),
    Group("discard", Action.for_each("discard", CARDS), "Discard a card and end the turn."),
    Group("meld", [Action.of("meld", *meld) for meld in _MELDS], "Go out with a run or a set."),
)
ACTIONS = [action for group in GROUPS for action in group.actions]
FIRST_ACTION, GROUP_OF = action_tables(GROUPS)

"""The actions of Robbers' Rummy."""

from rummy_env.kernels.bitboards import CARDS
from rummy_env.kernels.layout import Group, action_tables
from rummy_env.variant import Action

PLAY, TURN, DISCARD = range(3)
DRAW, END, TAKE = range(3)

GROUPS = (
    Group("play", Action.for_each("play", range(CARDS)), "Move a card from the hand to the table."),
    Group(
        "turn",
        [Action.of("draw"), Action.of("end"), Action.of("take")],
        "Draw from the stock; end the turn, or pass; lay the top discard (discard rule only).",
    ),
    Group(
        "discard",
        Action.for_each("discard", range(CARDS)),
        "Discard a card and end the turn (discard rule only).",
    ),
)

FIRST_ACTION, GROUP_OF = action_tables(GROUPS)

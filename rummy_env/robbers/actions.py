"""The actions of Robbers' Rummy."""

from rummy_env.cards import CARD_NAMES
from rummy_env.kernels.layout import Group, action_tables

PLAY, TURN, DISCARD = range(3)
DRAW, END, TAKE = range(3)

GROUPS = (
    Group("play", [f"play {c}" for c in CARD_NAMES], "Move a card from the hand to the table."),
    Group(
        "turn",
        ["draw", "end", "take"],
        "Draw from the stock; end the turn, or pass; lay the top discard (discard rule only).",
    ),
    Group(
        "discard",
        [f"discard {c}" for c in CARD_NAMES],
        "Discard a card and end the turn (discard rule only).",
    ),
)

FIRST_ACTION, GROUP_OF = action_tables(GROUPS)

"""The constants of the heuristic. Values are in points of score unless they say otherwise."""

from typing import NamedTuple

import numpy as np


class Style(NamedTuple):
    turn: float = 8.0
    """What it is worth to go out one turn sooner."""
    last_card: float = 2.5
    """Turns that any rest takes to get rid of..."""
    each_card: float = 0.9
    """...and more turns for each card in it."""
    drift: float = 0.3
    """The chance a turn that a hand changes in some way that its outs do not foresee."""
    joker_turns: float = 0.5
    """Turns saved by a joker that is still in the hand."""
    partner: float = 0.03
    """An unseen card that would make a pair with the rest."""
    near: float = 1.0
    """A card of the rest that lies one card short of a run."""
    swap: float = 8.0
    """A card that could be swapped for a joker, before the opening."""
    penalty: float = 0.05
    """A point of penalty that could not be laid off, even when nobody seems near going out..."""
    penalty_in_danger: float = 0.7
    """...and more in proportion to the danger."""
    opening: float = 2.0
    """How many draws' chance of opening is set against the penalty of melds not yet laid."""
    gift_add: float = 5.0
    """Discarding a card that the next player can add."""
    gift_swap: float = 12.0
    """Discarding one that it can swap."""
    gift_meld: float = 5.0
    """Discarding one that melds with two cards known to be in its hand."""
    gift_partner: float = 1.0
    """Discarding one that pairs with a card known to be there."""
    gift_pairs: float = 0.04
    """Each unseen pair that a discard would meld with."""
    take: float = 2.0
    """What taking must gain, beyond..."""
    draw: float = 1.0
    """...this share of the gain expected of a draw."""
    danger_closed: float = 0.006
    """The chance that an unopened player goes out in a turn, for each round played."""
    danger_open: float = 0.25
    """The same for an opened player with few cards, on a table with no room..."""
    danger_room: float = 0.3
    """...and more by the share of unseen cards that could be added."""
    danger_size: float = 0.3
    """How fast that falls with each card beyond three."""
    new_end: float = 0.4
    """Each unseen card that a laying lets the others add."""
    closed_end: float = 0.8
    """Each unseen card that it stops them from adding."""
    hold: float = 0.5
    """Keeping a meld or an addition in the hand, where its cards can still be regrouped."""
    hold_joker: float = 3.0
    """Keeping a joker off the table, for each unseen card that could be swapped for it, and one."""
    rummy: float = 0.3
    """The share of the others' penalties, times the chance of going out, lost by opening."""
    stay_closed: float = 2.0
    """What else is lost by opening."""


STYLE = np.dtype([(name, "f8") for name in Style._fields])
TUNED = np.array([Style()], STYLE)

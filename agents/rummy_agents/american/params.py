"""The constants of the heuristic. Costs and gains are in points of score."""

from typing import NamedTuple

import numpy as np


class Params(NamedTuple):
    # How many turns a hand is from going out.
    last_card: float = 4.4  # Any deadwood at all,
    each_card: float = 0.94  # each card in it,
    each_meld: float = 3.8  # and each further meld that it would take.
    drift: float = 0.35  # The chance a turn of a change that the outs do not foresee.
    joker: float = 0.35  # Saved by a joker that is still in the hand,
    swap: float = 1.1  # by a card that could be swapped for one,
    partner: float = 0.0079  # and by each unseen card that would pair with the deadwood.

    # What that is worth.
    win: float = 1100.0  # Being about to go out,
    horizon: float = 8.0  # and the turns in which that falls to 1 / e.
    take: float = 0.26  # Turns that taking must save,
    draw: float = 1.2  # beyond this multiple of what a draw is expected to save.

    # What a point of penalty costs.
    penalty: float = 0.15  # At any time,
    penalty_in_danger: float = 0.51  # and more in proportion to the danger.
    opening: float = 0.48  # The draws' chance of opening that is set against unlaid melds.

    # What a discard gives the next player.
    gift_add: float = 5.5  # It can be added,
    gift_swap: float = 37.0  # swapped,
    gift_meld: float = 8.0  # melded with two of that player's known cards,
    gift_partner: float = 2.2  # paired with one,
    gift_pairs: float = 0.026  # or melded with an unseen pair, for each.
    gift_in_danger: float = 6.1  # All that grows with the danger from that player.

    # The chance that another player goes out in a turn.
    danger_closed: float = 0.016  # Before opening, for each round played;
    danger_known: float = 1.8  # a card taken in sight of all counts as so many rounds.
    danger_open: float = 0.13  # After opening, with at most three cards,
    danger_size: float = 0.073  # falling with each card beyond them.
    danger_room: float = 3.1  # Either grows with the share of unseen cards that could be added.

    # Laying against holding back.
    new_end: float = 2.3  # The cost of each unseen card that the others could then add,
    closed_end: float = 1.1  # and the gain of each that they no longer could.
    hold: float = 1.5  # Cards in the hand can still be regrouped,
    hold_joker: float = 7.0  # and a joker there cannot be swapped, for each card that could.
    rummy: float = 0.15  # The share of the stakes, times the hope of going out, lost by opening.
    open_to_swap: float = 46.0  # The gain of opening, for each joker that can then be won.


PARAMS = np.dtype([(name, "f8") for name in Params._fields])
TUNED = np.array([Params()], PARAMS)

"""What a Robbers' player works out from an observation, with the engine's solver."""

import numpy as np

from rummy_env._core.boards import (
    BAG,
    DECK,
    JOKER,
    completers,
    kinds_in,
    partners,
    put,
    read_counts,
    size_of,
)
from rummy_env._core.jit import Struct, count, inlined, kernel
from rummy_env.robbers.actions import FIRST_ACTION, GROUP_OF, PLAY, TURN
from rummy_env.robbers.laying import ask, lay_most, naturals_laid, require
from rummy_env.robbers.opening import solve_worth
from rummy_env.robbers.solver import forget, solve
from rummy_env.robbers.windows import CLOSE
from rummy_env.robbers.work import MAX_JOKERS, assign, fill, subtract

READING = np.dtype(
    [
        ("hand", BAG),
        ("table", BAG),
        ("laid", BAG),
        ("whole", BAG),  # Scratch.
        ("unseen_once", "i8"),
        ("unseen_twice", "i8"),
        ("playable", "i8"),
        ("discardable", "i8"),
        ("turn_moves", "i8"),
        ("points", "i8"),  # What the laying must be worth.
        ("most", "i8"),  # The most cards that can be laid, or -1 until it is needed,
        ("best_laying", "i8"),  # the kinds of card in such a laying,
        ("left_over", "i8"),  # and those that it leaves in the hand.
    ]
)


@kernel
def read(reading: Struct, seen: Struct, work: Struct) -> None:
    """Fill in the cards. The caller then notes the legal actions with `allow`."""
    forget(work)
    work.focus = 0
    read_counts(reading.hand, seen.hand)
    read_counts(reading.table, seen.table)
    read_counts(reading.laid, seen.laid)
    read_counts(reading.whole, seen.discards)
    unseen = work.question.may
    unseen.once = unseen.twice = DECK
    for bag in (reading.hand, reading.table, reading.whole):
        subtract(work, unseen, unseen, bag.once)
        subtract(work, unseen, unseen, bag.twice)
    reading.unseen_once, reading.unseen_twice = unseen.once, unseen.twice
    # The solver has room for the jokers of one game, whatever the observation claims.
    reading.hand.jokers = min(reading.hand.jokers, MAX_JOKERS - reading.table.jokers)
    reading.points = 0 if seen.opened[0] else seen.opening_points
    reading.most = -1
    reading.playable = reading.turn_moves = reading.discardable = 0


@inlined
def allow(reading: Struct, action: int) -> None:
    """Note a legal action."""
    group = GROUP_OF[action]
    bit = 1 << action - FIRST_ACTION[group]
    if group == PLAY:
        reading.playable |= bit
    elif group == TURN:
        reading.turn_moves |= bit
    else:
        reading.discardable |= bit


@inlined
def _table_with(reading: Struct, card: int) -> None:
    table, whole = reading.table, reading.whole
    whole.once, whole.twice, whole.jokers = table.once, table.twice, table.jokers
    put(whole, card)


@kernel
def fits_alone(reading: Struct, card: int, work: Struct) -> bool:
    """Whether the table is valid with this one card more."""
    _table_with(reading, card)
    work.focus = CLOSE[card] if card != JOKER else 0
    ask(work, reading.whole, reading.hand, 0)
    return solve(work, work.question)


@kernel
def whole_hand_fits(reading: Struct, work: Struct) -> bool:
    hand, whole, at = reading.hand, reading.whole, work.question
    if reading.playable != kinds_in(hand):
        return False
    ask(work, reading.table, hand, -1)
    assign(at.must, at.may)
    at.must_jokers = at.may_jokers
    laid = reading.laid
    whole.once, whole.twice = laid.once | hand.once, laid.twice | hand.twice | laid.once & hand.once
    whole.jokers = min(laid.jokers, reading.table.jokers) + hand.jokers
    return solve_worth(work, at, whole, reading.points)


@kernel
def _fits_all_but(work: Struct, table: Struct, hand: Struct, kinds: int, kept: int) -> bool:
    """Whether the table takes the hand's cards of these kinds, but for `kept` natural ones."""
    at = work.question
    ask(work, table, hand, kinds)
    assign(at.must, at.may)
    fill(at.waivable, hand, kinds & DECK)
    at.must_jokers, at.slack = at.may_jokers, kept
    return solve(work, at)


@kernel
def goes_out_with(reading: Struct, top_discard: int, work: Struct) -> bool:
    """Whether the table takes the top discard and all of the hand but a card to discard."""
    _table_with(reading, top_discard)
    return _fits_all_but(work, reading.whole, reading.hand, -1, 1)


@inlined
def stuck_cards(reading: Struct) -> int:
    """How many cards of the hand are part of no laying."""
    hand, stuck = reading.hand, ~reading.playable
    jokers = int(hand.jokers) * (stuck >> JOKER & 1)
    return count(hand.once & stuck) + count(hand.twice & stuck) + jokers


@kernel
def can_get_down_to(reading: Struct, cards: int, work: Struct) -> bool:
    """Whether some laying leaves at most so many cards. It is quicker than finding the best."""
    work.focus = reading.hand.once & reading.playable
    kept = cards - stuck_cards(reading)
    return _fits_all_but(work, reading.table, reading.hand, reading.playable, kept)


@kernel
def find_best_laying(reading: Struct, work: Struct) -> None:
    """The laying with the most cards. The mask sees to it that an opening is worth enough."""
    if reading.most >= 0:
        return
    hand = reading.hand
    reading.most = reading.best_laying = 0
    reading.left_over = kinds_in(hand)
    most = lay_most(work, reading.table, hand, reading.playable) if reading.playable else 0
    if most > 0:
        once, twice = naturals_laid(work, hand, reading.playable)
        jokers = most - count(once) - count(twice)
        reading.most, reading.best_laying = most, once | (jokers > 0) << JOKER
        reading.left_over = (
            hand.once & ~once | hand.twice & ~twice | (jokers < hand.jokers) << JOKER
        )


@kernel
def companions(reading: Struct, card: int, work: Struct) -> tuple[int, int]:
    """How many more cards a short laying with this card takes, and the laying's naturals."""
    hand, own = reading.hand, 1 << card & DECK
    if fits_alone(reading, card, work):
        return 0, own
    for kinds in (reading.playable & DECK | 1 << card, reading.playable):  # Jokers are dear.
        ask(work, reading.table, hand, kinds)
        require(work, card)
        if solve(work, work.question):
            once, twice = naturals_laid(work, hand, kinds)
            jokers = work.question.may_jokers - reading.table.jokers - work.left.may_jokers
            return max(count(once) + count(twice) + 3 * max(jokers, 0) - 1, 1), once
    return size_of(hand), own


@inlined
def unseen_among(reading: Struct, cards: int) -> int:
    return count(cards & reading.unseen_once) + count(cards & reading.unseen_twice)


@kernel
def help_given(reading: Struct, cards: int) -> tuple[int, int]:
    """The unseen cards for which these, once on the table, newly make a meld, or half of one."""
    before = reading.table.once
    after = before | cards
    melds = completers(after) & ~completers(before)
    return unseen_among(reading, melds), unseen_among(reading, partners(after) & ~partners(before))


@kernel
def outs(reading: Struct, card: int) -> int:
    """The unseen cards that would give this card a meld with one of the hand or the table."""
    cards = (reading.hand.once | reading.table.once) & CLOSE[card]
    return unseen_among(reading, completers(cards) & ~completers(cards ^ 1 << card))

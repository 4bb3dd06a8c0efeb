"""What a Robbers' player works out from an observation, with the engine's solver."""

import numpy as np

from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Struct, inlined, kernel, popcount
from rummy_env.robbers.actions import FIRST_ACTION, GROUP_OF, PLAY, TURN
from rummy_env.robbers.mask import points_required
from rummy_env.robbers.solver.answers import forget, solve, solve_worth
from rummy_env.robbers.solver.cores import CLOSE
from rummy_env.robbers.solver.laying import ask, lay_most, naturals_laid, require
from rummy_env.robbers.solver.scratch import assign, fill, subtract

ANALYSIS = np.dtype(
    [
        ("hand", bits.BAG),
        ("table", bits.BAG),
        ("laid", bits.BAG),
        ("whole", bits.BAG),  # Scratch.
        ("unseen_once", "i8"),
        ("unseen_twice", "i8"),
        ("playable", "i8"),
        ("discardable", "i8"),
        ("turn_moves", "i8"),
        ("points", "i8"),  # What the laying must be worth.
        ("share", "f8"),  # For the features: the part of the unseen cards that a rival holds,
        ("stuck_outs", "i8"),  # and the cards that would free a stuck one.
        ("most", "i8"),  # The most cards that can be laid, or -1 until it is needed,
        ("best_laying", "i8"),  # the kinds of card in such a laying,
        ("left_over", "i8"),  # and those that it leaves in the hand.
    ]
)


@kernel
def read(analysis: Struct, seen: Struct, work: Struct) -> None:
    """Fill in the cards. The caller then notes the legal actions with `allow`."""
    forget(work)
    work.focus = 0
    bits.read_counts(analysis.hand, seen.hand)
    bits.read_counts(analysis.table, seen.table)
    bits.read_counts(analysis.laid, seen.laid)
    bits.read_counts(analysis.whole, seen.discards)
    unseen = work.question.may
    unseen.once = unseen.twice = bits.DECK
    for bag in (analysis.hand, analysis.table, analysis.whole):
        subtract(work, unseen, unseen, bag.once)
        subtract(work, unseen, unseen, bag.twice)
    analysis.unseen_once, analysis.unseen_twice = unseen.once, unseen.twice
    # The solver has room for the jokers of one game, whatever the observation claims.
    analysis.hand.jokers = min(analysis.hand.jokers, bits.MAX_JOKERS - analysis.table.jokers)
    analysis.points = points_required(seen, 0)
    analysis.most = -1
    analysis.playable = analysis.turn_moves = analysis.discardable = 0


@inlined
def allow(analysis: Struct, action: int) -> None:
    """Note a legal action."""
    group = GROUP_OF[action]
    bit = 1 << action - FIRST_ACTION[group]
    if group == PLAY:
        analysis.playable |= bit
    elif group == TURN:
        analysis.turn_moves |= bit
    else:
        analysis.discardable |= bit


@inlined
def _table_with(analysis: Struct, card: int) -> None:
    bits.copy_bag(analysis.whole, analysis.table)
    bits.put(analysis.whole, card)


@kernel
def fits_alone(analysis: Struct, card: int, work: Struct) -> bool:
    """Whether the table is valid with this one card more."""
    _table_with(analysis, card)
    work.focus = CLOSE[card] if card != bits.JOKER else 0
    ask(work, analysis.whole, analysis.hand, 0)
    return solve(work, work.question)


@kernel
def whole_hand_fits(analysis: Struct, work: Struct) -> bool:
    hand, whole, at = analysis.hand, analysis.whole, work.question
    if analysis.playable != bits.kinds_in(hand):
        return False
    ask(work, analysis.table, hand, -1)
    assign(at.must, at.may)
    at.must_jokers = at.may_jokers
    laid = analysis.laid
    whole.once, whole.twice = laid.once | hand.once, laid.twice | hand.twice | laid.once & hand.once
    whole.jokers = min(laid.jokers, analysis.table.jokers) + hand.jokers
    return solve_worth(work, at, whole, analysis.points)


@kernel
def _fits_all_but(work: Struct, table: Struct, hand: Struct, kinds: int, kept: int) -> bool:
    """Whether the table takes the hand's cards of these kinds, but for `kept` natural ones."""
    at = work.question
    ask(work, table, hand, kinds)
    assign(at.must, at.may)
    fill(at.waivable, hand, kinds & bits.DECK)
    at.must_jokers, at.slack = at.may_jokers, kept
    return solve(work, at)


@kernel
def goes_out_with(analysis: Struct, top_discard: int, work: Struct) -> bool:
    """Whether the table takes the top discard and all of the hand but a card to discard."""
    _table_with(analysis, top_discard)
    return _fits_all_but(work, analysis.whole, analysis.hand, -1, 1)


@inlined
def stuck_cards(analysis: Struct) -> int:
    """How many cards of the hand are part of no laying."""
    hand, stuck = analysis.hand, ~analysis.playable
    jokers = int(hand.jokers) * (stuck >> bits.JOKER & 1)
    return popcount(hand.once & stuck) + popcount(hand.twice & stuck) + jokers


@kernel
def can_get_down_to(analysis: Struct, cards: int, work: Struct) -> bool:
    """Whether some laying leaves at most so many cards. It is quicker than finding the best."""
    work.focus = analysis.hand.once & analysis.playable
    kept = cards - stuck_cards(analysis)
    return _fits_all_but(work, analysis.table, analysis.hand, analysis.playable, kept)


@kernel
def find_best_laying(analysis: Struct, work: Struct) -> None:
    """The laying with the most cards. The mask sees to it that an opening is worth enough."""
    if analysis.most >= 0:
        return
    hand = analysis.hand
    analysis.most = analysis.best_laying = 0
    analysis.left_over = bits.kinds_in(hand)
    most = lay_most(work, analysis.table, hand, analysis.playable) if analysis.playable else 0
    if most > 0:
        once, twice = naturals_laid(work, hand, analysis.playable)
        jokers = most - popcount(once) - popcount(twice)
        analysis.most, analysis.best_laying = most, once | (jokers > 0) << bits.JOKER
        analysis.left_over = (
            hand.once & ~once | hand.twice & ~twice | (jokers < hand.jokers) << bits.JOKER
        )


@kernel
def companions(analysis: Struct, card: int, work: Struct) -> tuple[int, int]:
    """How many more cards a short laying with this card takes, and the laying's naturals."""
    hand, own = analysis.hand, 1 << card & bits.DECK
    if fits_alone(analysis, card, work):
        return 0, own
    for kinds in (analysis.playable & bits.DECK | 1 << card, analysis.playable):  # Jokers are dear.
        ask(work, analysis.table, hand, kinds)
        require(work, card)
        if solve(work, work.question):
            once, twice = naturals_laid(work, hand, kinds)
            jokers = work.question.may_jokers - analysis.table.jokers - work.left.may_jokers
            return max(popcount(once) + popcount(twice) + 3 * max(jokers, 0) - 1, 1), once
    return bits.size_of(hand), own


@inlined
def unseen_among(analysis: Struct, cards: int) -> int:
    return popcount(cards & analysis.unseen_once) + popcount(cards & analysis.unseen_twice)


@kernel
def help_given(analysis: Struct, cards: int) -> tuple[int, int]:
    """The unseen cards for which these, once on the table, newly make a meld, or half of one."""
    before = analysis.table.once
    after = before | cards
    melds = bits.completers(after) & ~bits.completers(before)
    halves = bits.partners(after) & ~bits.partners(before)
    return unseen_among(analysis, melds), unseen_among(analysis, halves)


@kernel
def outs(analysis: Struct, card: int) -> int:
    """The unseen cards that would give this card a meld with one of the hand or the table."""
    cards = (analysis.hand.once | analysis.table.once) & CLOSE[card]
    return unseen_among(analysis, bits.completers(cards) & ~bits.completers(cards ^ 1 << card))

"""Rule 2: which cards can be part of a laying, and how many at most."""

from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Struct, inlined, kernel, lsb, popcount
from rummy_env.robbers.solver.answers import solve, solve_worth
from rummy_env.robbers.solver.cores import CLOSE
from rummy_env.robbers.solver.guide import follow_answer
from rummy_env.robbers.solver.scratch import add, assign, fill
from rummy_env.robbers.solver.solution import is_set


@kernel
def ask(work: Struct, table: Struct, hand: Struct, kinds: int) -> None:
    """Make the question whether the table fits, with any of the hand's cards of these kinds."""
    at = work.question
    fill(at.must, table, bits.DECK)
    add(work, at.may, at.must, hand.once & kinds)
    at.may.twice |= hand.twice & kinds
    at.must_jokers = table.jokers
    at.may_jokers = table.jokers + (hand.jokers if kinds >> bits.JOKER & 1 else 0)
    for copies in (at.waivable, at.over, at.under):
        copies.once = copies.twice = 0
    at.slack = 0


@inlined
def require(work: Struct, card: int) -> None:
    if card == bits.JOKER:
        work.question.must_jokers += 1
    else:
        add(work, work.question.must, work.question.must, 1 << card)


@kernel
def _find_gaps(work: Struct, gaps: Struct) -> bool:
    """Note the cards that the last solution's melds could take, and say if it can take any."""
    above = below = sets = 0
    for index in range(work.meld_count):
        meld = work.melds[index]
        run, three = meld * (not is_set(meld)), is_set(meld) & (popcount(meld) == 3)
        above, below = above | bits.up(run) & ~run, below | bits.down(run) & ~run
        sets |= (bits.ranks_of(meld) * bits.ACES & ~meld | work.wilds[index]) * three
    gaps.above, gaps.below, gaps.sets = above, below, sets
    if work.spare_jokers and not gaps.above:
        gaps.sets = 0  # A further card might take the spare jokers' only place.
        return False
    return True


@kernel
def table_fits(work: Struct, table: Struct, focus: int, gaps: Struct) -> bool:
    """Whether the table's cards lie in melds as they are. If so, note those melds' gaps."""
    ask(work, table, table, 0)
    work.focus = focus
    if not solve(work, work.question):
        return False
    _find_gaps(work, gaps)
    if work.hurried:
        follow_answer(work)
    return True


@kernel
def easily_laid(held: int, jokers: int, gaps: Struct) -> int:
    """Cards that a table in order takes at sight: new melds, and additions to its melds."""
    above, below = held & gaps.above, held & gaps.below
    laid = above | below | held & (bits.up(above) | bits.down(below) | gaps.sets)
    laid |= bits.meldable(held, jokers)
    if jokers:
        laid |= held & (bits.up(gaps.above) | bits.down(gaps.below))
        laid |= (laid | gaps.above | gaps.sets != 0) << bits.JOKER
    return int(laid)


@kernel
def _proven_playable(work: Struct, hand: Struct, kinds: int) -> int:
    """The kinds of the hand that the last solution lays, or could lay besides."""
    playable = (
        naturals_laid(work, hand, kinds)[0] | (work.left.may_jokers < hand.jokers) << bits.JOKER
    )
    if _find_gaps(work, work.gaps):
        playable |= easily_laid(work.left.may.once, work.left.may_jokers, work.gaps)
    return int(playable & kinds)


@kernel
def playable_cards(
    work: Struct, table: Struct, hand: Struct, laid: Struct, points: int, kinds: int, proven: int
) -> int:
    """The cards that can join the table, alone or with more of the hand.

    Only `kinds` need be considered, and those in `proven` are known to be playable.
    """
    at = work.question
    if work.hurried:
        jokers = table.jokers + hand.jokers
        kinds &= bits.meldable(table.once | hand.once, jokers) | 1 << bits.JOKER
    undecided = kinds & ~proven
    while undecided:
        card = lsb(undecided)
        ask(work, table, hand, kinds)
        work.focus = CLOSE[card] if card != bits.JOKER else 0
        if _fits_with(work, at, laid, points, card):
            proven |= 1 << card | _proven_playable(work, hand, kinds)
            if (
                work.hurried
                and not points
                and table.once & ~work.guide.whole.once | table.twice & ~work.guide.whole.twice
            ):
                follow_answer(work)
        else:
            kinds ^= 1 << card  # No laying holds it, so it can be of no help to the other cards.
        undecided &= kinds & ~proven
    return proven & kinds


@inlined
def _fits_with(work: Struct, at: Struct, laid: Struct, points: int, card: int) -> bool:
    with_card = work.laying
    bits.copy_bag(with_card, laid)
    bits.put(with_card, card)
    require(work, card)
    return solve_worth(work, at, with_card, points)


@kernel
def lay_most(work: Struct, table: Struct, hand: Struct, playable: int) -> int:
    """The most cards of the hand that can join the table, with the answer in `work`; or -1.

    A joker can always replace a card of the hand, so the best laying uses as many as can be used.
    """
    at = work.question
    work.focus = hand.once & playable
    cards = popcount(hand.once & playable) + popcount(hand.twice & playable)
    for jokers in range(hand.jokers if playable >> bits.JOKER & 1 else 0, -1, -1):
        ask(work, table, hand, playable)
        assign(at.must, at.may)
        fill(at.waivable, hand, playable)
        at.must_jokers = at.may_jokers = table.jokers + jokers
        for kept in range(cards + 1):
            at.slack = kept
            if solve(work, at):
                return int(cards - kept + jokers)
    return -1


@inlined
def naturals_laid(work: Struct, hand: Struct, kinds: int) -> tuple[int, int]:
    """The natural cards that the last solution lays, when `kinds` of the hand were offered."""
    left, once, twice = work.left.may, hand.once & kinds, hand.twice & kinds
    return once & ~left.once | twice & ~left.twice, twice & ~left.once

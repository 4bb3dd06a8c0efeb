"""The solver's questions as `model`'s integer program, and its answers as melds."""

from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Struct, inlined, kernel, lsb, popcount
from rummy_env.robbers.solver import model
from rummy_env.robbers.solver.branching import branch_and_bound
from rummy_env.robbers.solver.solution import is_set

ANY_NUMBER = 2 * bits.NATURALS + bits.MAX_JOKERS


@inlined
def _copies(once: int, twice: int, card: int) -> int:
    return (once >> card & 1) + (twice >> card & 1)


@inlined
def _pose(lp: Struct, at: Struct, jokers: int, most_kept: int) -> None:
    """Any joker is the player's, and each card that is waived loses 1."""
    for column in range(model.COLUMNS):
        lp.low[column] = lp.high[column] = lp.loss[column] = 0
    for row in range(model.LANES):
        lp.totals[row] = 0
    for column in range(model.MELDS):
        lp.high[column] = model.MOST_COPIES * (
            popcount(model.PLUS[column] & ~at.may.once) <= jokers
        )
    for card in range(bits.NATURALS):
        lp.totals[card] = copies = _copies(at.may.once, at.may.twice, card)
        copies += _copies(at.waivable.once, at.waivable.twice, card)
        lp.high[model.KEEP + card] = max(copies - _copies(at.must.once, at.must.twice, card), 0)
        lp.loss[model.KEEP + card] = at.waivable.once >> card & 1
        lp.high[model.OWN_JOKER + card] = jokers
    for suit in range(bits.SUITS):
        lp.high[model.SLACK + model.HIGH_PLACES + suit] = 2 + jokers
        lp.high[model.SLACK + model.OWN_ACES + suit] = lp.totals[model.OWN_ACES + suit] = 2
    lp.totals[model.OWN_JOKERS], lp.high[model.KEEP_JOKER] = jokers, max(jokers - at.must_jokers, 0)
    lp.totals[model.KEPT] = lp.high[model.SLACK + model.KEPT] = most_kept
    lp.allowed = at.slack


@inlined
def _value(lp: Struct, at: Struct, laid: Struct, jokers: int, points: int) -> None:
    """Tell the player's cards from the table's, and let them lose all but `points`."""
    on_table = min(max(at.must_jokers - laid.jokers, 0), jokers)
    own = jokers - on_table
    lp.totals[model.TABLE_JOKERS], lp.totals[model.OWN_JOKERS] = on_table, own
    lp.allowed = own * bits.HIGH_ACE_VALUE - points
    for column in range(model.COLUMNS):
        lp.loss[column] = model.LOSS[column]
    for card in range(bits.NATURALS):
        copies = _copies(laid.once, laid.twice, card) + lp.high[model.KEEP + card]
        lp.allowed += copies * bits.FACE_VALUES[card]
        lp.high[model.TABLE_JOKER + card], lp.high[model.OWN_JOKER + card] = on_table, own
        if bits.ACES >> card & 1:
            suit = card // bits.RANKS
            lp.high[model.HIGH_ACE + suit] = lp.totals[model.OWN_ACES + suit] = copies
            lp.high[model.HIGH_JOKER + suit] = own


@inlined
def _read(work: Struct, at: Struct) -> None:
    """Hand the natural cards out to the melds: first to those in which an ace is high."""
    lp, left = work.program, work.left
    for column in range(model.COLUMNS):
        lp.amount[column] = int(lp.amount[column] + 0.5)
    left.may.once = left.may.twice = work.meld_count = work.spare_jokers = 0
    left.may_jokers = int(lp.amount[model.KEEP_JOKER])
    once, twice = at.may.once, at.may.twice
    for card in range(bits.NATURALS):
        for _ in range(int(lp.amount[model.KEEP + card])):
            once, twice = bits.without(once, twice, 1 << card)
            left.may.once, left.may.twice = bits.together(left.may.once, left.may.twice, 1 << card)

    for turn in range(2 * model.MELDS):
        column = turn % model.MELDS
        is_high = model.MINUS[column] != 0
        for _ in range(int(lp.amount[column]) if is_high == (turn == column) else 0):
            meld = model.PLUS[column]
            wild, claimed = meld & ~once, model.HIGH_JOKER + lsb(meld) // bits.RANKS
            if is_high and lp.amount[claimed] > 0:
                lp.amount[claimed] -= 1
                wild |= meld & bits.ACES
            once, twice = bits.without(once, twice, meld ^ wild)
            if wild == meld and is_set(meld):  # Jokers alone are read as a run.
                meld = wild = bits.run_of(bits.RANKS + 1 - popcount(meld), popcount(meld))
            work.melds[work.meld_count], work.wilds[work.meld_count] = meld, wild
            work.meld_count += 1


@kernel
def solve_program(work: Struct, at: Struct, laid: Struct, points: int, most_kept: int) -> bool:
    """Answer as `solve_worth` does, with at most so many cards kept."""
    jokers = min(max(at.may_jokers, 0), bits.MAX_JOKERS)
    _pose(work.program, at, jokers, most_kept)
    if points:
        _value(work.program, at, laid, jokers, points)
    if not branch_and_bound(work.program):
        return False
    _read(work, at)
    return True

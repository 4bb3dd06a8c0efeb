"""Rule 6, Danyliuk's opening: can a laying be worth enough, in the arrangement best for the player?

The solver is told to place the whole hand, and may waive cards for as many points as the laying has
to spare, with aces at 1 and jokers at 0. The search here raises those: it pins a joker of the
player's to a meaning, or makes an ace high by giving it a core with its king. Best meanings first.
"""

import numpy as np

from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Struct, inlined, kernel, popcount
from rummy_env.robbers.solver.cores import OPTIONS
from rummy_env.robbers.solver.nogoods import forget_nogoods
from rummy_env.robbers.solver.scratch import NO, YES, add, assign, copy_position, fill, subtract
from rummy_env.robbers.solver.search import search

_NO_CORE, _UNTESTED = -1, 1000
_BONUS = bits.HIGH_ACE_VALUE - 1

# A meaning is a card, a core of its king or none, and what a joker gains by it.
# The first few are for natural aces.
_HIGH_ACES = [
    (suit * bits.RANKS, below, bits.HIGH_ACE_VALUE)
    for suit in range(bits.SUITS)
    for below in (0, 1)
]
_PLAIN = sorted(
    ((c, _NO_CORE, bits.FACE_VALUES[c]) for c in range(bits.NATURALS)), key=lambda m: -m[2]
)
_CARD, _CORE, _WORTH = np.array([*_HIGH_ACES, *_HIGH_ACES, *_PLAIN, (0, _NO_CORE, 0)]).T.copy()
_FOR_JOKERS = len(_HIGH_ACES)


@inlined
def _hope(plan: Struct) -> int:
    """The most that the meanings from `plan.meaning` onwards can gain."""
    at = plan.at
    hope = int((plan.laid_jokers + plan.hand_jokers) * _WORTH[plan.meaning])
    if plan.meaning < _FOR_JOKERS:
        aces = bits.ACES >> _CARD[plan.meaning] << _CARD[plan.meaning]
        aces &= bits.DECK if at.may_jokers else bits.up(at.may.once)
        for copies in (plan.aces, at.waivable):
            hope += _BONUS * (popcount(copies.once & aces) + popcount(copies.twice & aces))
    return hope


@inlined
def _raise_ace(work: Struct, plan: Struct, ace: int) -> bool:
    copies = plan.aces if plan.aces.once & ace else plan.at.waivable
    found = copies.once & ace != 0
    subtract(work, copies, copies, ace)
    plan.at.slack += _BONUS
    return bool(found)


@inlined
def _pin_joker(work: Struct, plan: Struct, card: int) -> bool:
    at = plan.at
    if plan.laid_jokers:
        plan.laid_jokers -= 1
        at.must_jokers -= 1
    elif plan.hand_jokers:
        plan.hand_jokers -= 1
    else:
        return False
    at.may_jokers -= 1
    at.slack += _WORTH[plan.meaning]
    work.pinned[plan.pin_count] = card
    work.pin_count = plan.pin_count = plan.pin_count + 1
    add(work, at.must, at.must, 1 << card)
    add(work, at.may, at.may, 1 << card)
    forget_nogoods(work)  # They may speak of other pins.
    return True


@inlined
def _give_meaning(work: Struct, depth: int) -> bool:
    """Make the next plan: this one, with its current meaning given to one more ace or joker."""
    work.plans[depth + 1] = work.plans[depth]
    plan = work.plans[depth + 1]
    plan.hope = _UNTESTED
    card, core = _CARD[plan.meaning], _CORE[plan.meaning]
    if core != _NO_CORE:
        work.cores[plan.core_count] = (card + bits.KING) * OPTIONS + core
        plan.core_count += 1
    if plan.meaning < _FOR_JOKERS:
        return _raise_ace(work, plan, 1 << card)
    return _pin_joker(work, plan, card)


@inlined
def _first_plan(work: Struct, at: Struct, laid: Struct, points: int) -> None:
    plan = work.plans[0]
    copy_position(plan.at, at)
    held = plan.at.waivable
    held.once = at.may.once & ~at.must.once | at.may.twice & ~at.must.twice
    held.twice = at.may.twice & ~at.must.once
    assign(plan.at.must, at.may)
    plan.at.slack = -points
    for board in (held.once, held.twice, laid.once, laid.twice):
        plan.at.slack += bits.face_value(board)
    fill(plan.aces, laid, bits.ACES)
    plan.laid_jokers, plan.hand_jokers = laid.jokers, at.may_jokers - at.must_jokers
    plan.pin_count = plan.core_count = plan.meaning = 0
    plan.hope = _UNTESTED


@inlined
def _search_meanings(work: Struct) -> int:
    depth = 0
    while depth >= 0:
        plan = work.plans[depth]
        work.pin_count, work.core_count = plan.pin_count, plan.core_count
        hope = _hope(plan)
        if hope < plan.hope:
            is_new = plan.hope == _UNTESTED
            plan.hope = hope
            plan.at.slack += hope
            found = search(work, plan.at)
            plan.at.slack -= hope
            if found == NO:
                depth -= 1
                continue
            if found == YES and hope:
                found = search(work, plan.at) if is_new else NO
            if found != NO:
                return found
        deeper = _give_meaning(work, depth)
        plan.meaning += 1
        depth += deeper
    return NO


@kernel
def search_worth(work: Struct, at: Struct, laid: Struct, points: int) -> int:
    """Like `search`, where the cards `laid` and the optional ones melded must be worth `points`."""
    _first_plan(work, at, laid, points)
    work.by_value = True
    found = _search_meanings(work)
    work.by_value = work.pin_count = work.core_count = 0
    return found

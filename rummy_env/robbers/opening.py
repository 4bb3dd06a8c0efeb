"""Rule 6, Danyliuk's opening: can a laying be worth enough, in the arrangement best for the player?

The solver counts natural cards at face value and aces at 1. What remains is the worth of the
player's jokers and high aces. Each is given a *pin*: it leaves the position and a fixed meaning,
which the solver must then place, comes in. The search here runs over pins, best meanings first.
"""

import numpy as np

from rummy_env._core.boards import (
    ACES,
    FACE_VALUES,
    HIGH_ACE_VALUE,
    KINGS,
    NATURALS,
    RANKS,
    SUITS,
    face_value,
    without,
)
from rummy_env._core.jit import Struct, count, inlined, kernel
from rummy_env.robbers.solver import copy_position, optional_cards, solve
from rummy_env.robbers.windows import HIGH_ACE

_HIGH_ACES = [HIGH_ACE + suit for suit in range(SUITS)]
_BY_VALUE = sorted(range(NATURALS), key=lambda card: -FACE_VALUES[card])

# The first four meanings are for natural aces, the rest for jokers. The last entry ends the list.
_MEANINGS = np.array([*_HIGH_ACES, *_HIGH_ACES, *_BY_VALUE])
_JOKER_WORTH = np.array([HIGH_ACE_VALUE] * 2 * SUITS + [*FACE_VALUES[_BY_VALUE], 0])
_UNTESTED = 1000


@inlined
def _hope(plan: Struct) -> int:
    """The most that pins from `plan.meaning` onwards can gain."""
    at = plan.at
    hope = int((plan.laid_jokers + plan.hand_jokers) * _JOKER_WORTH[plan.meaning])
    if plan.meaning < SUITS:
        aces = ACES >> plan.meaning * RANKS << plan.meaning * RANKS
        if at.may_jokers == 0:
            aces &= (at.may_once & KINGS) >> RANKS - 1
        once, twice = optional_cards(at)
        held = count(once & aces) + count(twice & aces)
        laid = count(plan.aces_once & aces) + count(plan.aces_twice & aces)
        hope += (HIGH_ACE_VALUE - 1) * (held + laid)
    return hope


@inlined
def _pin_ace(plan: Struct, ace: int) -> bool:
    at = plan.at
    if plan.aces_once & ace:
        plan.aces_once, plan.aces_twice = without(plan.aces_once, plan.aces_twice, ace)
        at.must_once, at.must_twice = without(at.must_once, at.must_twice, ace)
        at.points -= HIGH_ACE_VALUE - 1  # A laid ace has been counted as 1.
    elif optional_cards(at)[0] & ace:
        at.points -= HIGH_ACE_VALUE
    else:
        return False
    at.may_once, at.may_twice = without(at.may_once, at.may_twice, ace)
    return True


@inlined
def _pin_joker(plan: Struct, value: int) -> bool:
    if plan.laid_jokers:
        plan.laid_jokers -= 1
        plan.at.must_jokers -= 1
    elif plan.hand_jokers:
        plan.hand_jokers -= 1
    else:
        return False
    plan.at.may_jokers -= 1
    plan.at.points -= value
    return True


@inlined
def _pin(work: Struct, depth: int) -> bool:
    """Make the next plan: this one with one more pin, of its current meaning."""
    work.plans[depth + 1] = work.plans[depth]
    plan = work.plans[depth + 1]
    plan.at.pins |= 1 << depth
    plan.hope = _UNTESTED
    work.pinned[depth] = _MEANINGS[plan.meaning]
    work.pin_era += 1
    if plan.meaning < SUITS:
        return _pin_ace(plan, 1 << plan.meaning * RANKS)
    return _pin_joker(plan, _JOKER_WORTH[plan.meaning])


@kernel
def solve_worth(work: Struct, at: Struct, laid: Struct, points: int) -> bool:
    """Like `solve`, where the cards `laid` and the optional ones melded must be worth `points`."""
    points -= face_value(laid.once) + face_value(laid.twice)
    plan = work.plans[0]
    copy_position(plan.at, at)
    plan.at.points = points
    plan.aces_once, plan.aces_twice = laid.once & ACES, laid.twice & ACES
    plan.laid_jokers, plan.hand_jokers = laid.jokers, at.may_jokers - at.must_jokers
    plan.meaning, plan.hope = 0, _UNTESTED
    work.by_value = True

    depth = 0
    while depth >= 0:
        plan = work.plans[depth]
        hope = _hope(plan) if plan.at.points > 0 else 0
        if hope < plan.hope:
            is_new = plan.hope == _UNTESTED
            plan.hope = hope
            plan.at.points -= hope
            possible = solve(work, plan.at)
            plan.at.points += hope
            if not possible:
                depth -= 1
                continue
            if hope == 0 or (is_new and solve(work, plan.at)):
                return True
        deeper = _pin(work, depth)
        plan.meaning += 1
        depth += deeper
    return False

"""What the solver has learned from its failures.

A failure depends on few cards: those that were to be placed (`stuck`) and those that ran out
(`wanting`). It holds for every position that is no better off in these, whatever else it contains.

A *tie* is a failure for want of a joker. While it holds, the last joker is tied to the stuck cards,
and need not be tried anywhere else.
"""

from rummy_env.kernels.bitboards import DECK, MAX_JOKERS
from rummy_env.kernels.jit import Struct, inlined, kernel
from rummy_env.robbers.solver import cores
from rummy_env.robbers.solver.scratch import NOGOODS_OF_A_CARD

_PIN_FLAGS = ~DECK


@inlined
def _barred(to: Struct, copies: Struct, cards: int) -> None:
    to.once, to.twice = cards & ~copies.once, (cards | _PIN_FLAGS) & ~copies.twice


@inlined
def _meet(one: Struct, other: Struct) -> int:
    return int(one.once & other.once | one.twice & other.twice)


@inlined
def _note(nogood: Struct, at: Struct, stuck: int, wanting: int) -> None:
    limits = nogood.limits
    nogood.stuck, nogood.wanting = stuck, wanting
    limits.must.once, limits.must.twice = at.must.once & stuck, at.must.twice & (stuck | _PIN_FLAGS)
    _barred(limits.may, at.may, wanting)
    _barred(limits.over, at.over, stuck)
    _barred(limits.under, at.under, stuck)
    _barred(limits.waivable, at.waivable, stuck if at.slack else 0)
    limits.may_jokers, limits.slack = at.may_jokers, at.slack


@inlined
def _holds(limits: Struct, at: Struct, jokers: int) -> bool:
    """Whether a failure holds for this position with so many jokers."""
    easier = limits.must.once & ~at.must.once | limits.must.twice & ~at.must.twice
    if easier | _meet(limits.may, at.may) | (jokers > limits.may_jokers):
        return False
    easier = _meet(limits.over, at.over) | _meet(limits.under, at.under)
    return bool(easier | _meet(limits.waivable, at.waivable) == 0 and at.slack <= limits.slack)


@inlined
def remember(work: Struct, node: Struct) -> None:
    """Note that every option of the node has failed."""
    nogood = work.nogoods[node.card, work.nogood_counts[node.card] % NOGOODS_OF_A_CARD]
    work.nogood_counts[node.card] += 1
    _note(nogood, node.at, node.stuck, node.wanting)


@inlined
def recall(work: Struct, node: Struct) -> bool:
    """Whether a recent failure to place the node's card dooms the node. If so, copy its reasons."""
    newest = work.nogood_counts[node.card] - 1
    for index in range(newest, max(newest - NOGOODS_OF_A_CARD, -1), -1):
        nogood = work.nogoods[node.card, index & NOGOODS_OF_A_CARD - 1]
        if _holds(nogood.limits, node.at, node.at.may_jokers):
            work.effort += newest - index
            node.stuck, node.wanting = nogood.stuck, nogood.wanting
            return True
    work.effort += min(newest + 1, NOGOODS_OF_A_CARD)
    return False


@inlined
def tie_joker(work: Struct, after: Struct, stuck: int, wanting: int) -> None:
    """Note that the position fails for want of a joker that has just been used."""
    _note(work.ties[min(after.may_jokers, MAX_JOKERS - 1)], after, stuck, wanting)


@inlined
def save_joker(work: Struct, node: Struct) -> None:
    """Drop the options that would take a joker away from the cards that it is tied to."""
    fewer = node.at.may_jokers - 1
    tie = work.ties[min(fewer, MAX_JOKERS - 1)]
    if _holds(tie.limits, node.at, fewer):
        apart = 0
        for option in range(cores.WAIVE):
            apart |= (cores.SPAN[node.card, option] & tie.stuck == 0) << option
        useless = node.options & (apart << cores.ONE_JOKER | apart << cores.TWO_JOKERS)
        if useless:
            node.options ^= useless
            node.stuck |= tie.stuck
            node.wanting |= tie.wanting


@kernel
def forget_nogoods(work: Struct) -> None:
    for card in range(len(work.nogood_counts)):
        work.nogood_counts[card] = 0
    for jokers in range(len(work.ties)):
        work.ties[jokers].limits.may_jokers = -1

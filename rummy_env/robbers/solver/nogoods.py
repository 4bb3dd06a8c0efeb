"""What the solver has learned from its failures.

A failure depends on few cards: those that were to be placed (`stuck`) and those that ran out
(`wanting`). It holds for every position that is no better off in these, whatever else it contains.
"""

from rummy_env.kernels.bitboards import DECK
from rummy_env.kernels.jit import Struct, inlined, kernel
from rummy_env.robbers.solver.scratch import NOGOODS_OF_A_CARD

_PIN_FLAGS = ~DECK


@inlined
def _barred(to: Struct, copies: Struct, cards: int) -> None:
    to.once, to.twice = cards & ~copies.once, (cards | _PIN_FLAGS) & ~copies.twice


@inlined
def _meet(one: Struct, other: Struct) -> int:
    return int(one.once & other.once | one.twice & other.twice)


@kernel
def remember(work: Struct, node: Struct) -> None:
    """Note that every option of the node has failed."""
    nogood = work.nogoods[node.card, work.nogood_counts[node.card] % NOGOODS_OF_A_CARD]
    work.nogood_counts[node.card] += 1
    at, limits, stuck = node.at, nogood.limits, node.stuck
    nogood.stuck, nogood.wanting = stuck, node.wanting
    limits.must.once, limits.must.twice = at.must.once & stuck, at.must.twice & (stuck | _PIN_FLAGS)
    _barred(limits.may, at.may, node.wanting)
    _barred(limits.over, at.over, stuck)
    _barred(limits.under, at.under, stuck)
    _barred(limits.waivable, at.waivable, stuck if at.slack else 0)
    limits.may_jokers, limits.slack = at.may_jokers, at.slack


@kernel
def recall(work: Struct, node: Struct) -> bool:
    """Whether a recent failure to place the node's card dooms the node. If so, copy its reasons."""
    at, newest = node.at, work.nogood_counts[node.card] - 1
    for index in range(newest, max(newest - NOGOODS_OF_A_CARD, -1), -1):
        nogood = work.nogoods[node.card, index % NOGOODS_OF_A_CARD]
        limits = nogood.limits
        easier = limits.must.once & ~at.must.once | limits.must.twice & ~at.must.twice
        if easier | _meet(limits.may, at.may) | (at.may_jokers > limits.may_jokers):
            continue
        easier = _meet(limits.over, at.over) | _meet(limits.under, at.under)
        if easier | _meet(limits.waivable, at.waivable) == 0 and at.slack <= limits.slack:
            node.stuck, node.wanting = nogood.stuck, nogood.wanting
            return True
    return False


@kernel
def forget_nogoods(work: Struct) -> None:
    for card in range(len(work.nogood_counts)):
        work.nogood_counts[card] = 0

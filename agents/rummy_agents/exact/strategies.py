"""Best responses and CFR+ in sequence form.

A *strategy* holds both seats' probabilities, one for each sequence of a `Tree`. A *plan* holds
their products along each seat's own choices (the realization plan).
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rummy_agents.exact.tree import Tree
from rummy_env.kernels.jit import Array, entry

_CHECK_EVERY = 20
_TREMBLE = 1e-9


class Responses(NamedTuple):
    value: float
    """What seat 0 expects when both seats follow the strategy."""
    values: tuple[float, float]
    """What each seat expects when it alone switches to its best response."""
    strategy: Array
    """Both best responses."""


def best_responses(tree: Tree, strategy: Array) -> Responses:
    plan, best = _plan(tree, strategy), np.zeros(len(strategy))
    payoffs = [_payoffs(tree, plan, seat) for seat in range(2)]
    value = float((plan * payoffs[0]).sum())
    for seat in range(2):
        _respond(tree.starts, tree.parents, tree.seats, seat, payoffs[seat], best)
    return Responses(value, (float(payoffs[0][0]), float(payoffs[1][0])), best)


def mixed(tree: Tree, strategies: Iterable[Array], chances: Iterable[float]) -> Array:
    """The one strategy that plays as if one of these were drawn for a whole game."""
    plans = (chance * _plan(tree, x) for x, chance in zip(strategies, chances, strict=True))
    return _normalized(tree, sum(plans, np.zeros(tree.starts[-1])))


def cfr_plus(tree: Tree, nash_conv: float) -> Array:
    """A strategy whose NashConv is below the given one.

    This is CFR+ with alternating updates. Iteration `t` has the weight `t * t` in the average.

    Each seat reckons with a tiny chance that the other moves at random. Otherwise it would be
    indifferent in the states that only a mistake leads to, and would not punish it.
    """
    regrets, total = np.zeros((2, tree.starts[-1]))
    strategy = _normalized(tree, regrets)
    plan, iteration = _plan(tree, strategy), 0
    mistakes = _TREMBLE * plan
    while True:
        iteration += 1
        for seat in range(2):
            payoffs = _payoffs(tree, plan + mistakes, seat)
            _update(tree.starts, tree.parents, tree.seats, seat, payoffs, regrets, strategy)
            plan = _plan(tree, strategy)
        total += iteration**2 * plan
        if iteration % _CHECK_EVERY == 0:
            average = _normalized(tree, total + _TREMBLE * strategy)  # Also where it never goes.
            if sum(best_responses(tree, average).values) < nash_conv:
                return average


def _normalized(tree: Tree, weights: Array) -> Array:
    """Each state's weights as probabilities; equal ones where all are 0."""
    sizes, strategy = np.diff(tree.starts), np.ones(len(weights))
    sums = np.repeat(np.add.reduceat(weights, tree.starts[:-1]), sizes)
    strategy[1:] = np.repeat(1 / sizes, sizes)
    np.divide(weights[1:], sums, out=strategy[1:], where=sums > 0)
    return strategy


def _plan(tree: Tree, strategy: Array) -> Array:
    plan = np.ones(len(strategy))
    _multiply_out(tree.starts, tree.parents, strategy, plan)
    return plan


def _payoffs(tree: Tree, plan: Array, seat: int) -> Array:
    """What each of a seat's sequences earns at the leaves that follow it directly."""
    payoffs = np.zeros(len(plan))
    _sum_leaves(tree.leaves, tree.payoffs, plan, seat, payoffs)
    return payoffs


@entry
def _multiply_out(starts: Array, parents: Array, strategy: Array, plan: Array) -> None:
    for state in range(len(parents)):
        for sequence in range(starts[state], starts[state + 1]):
            plan[sequence] = plan[parents[state]] * strategy[sequence]


@entry
def _sum_leaves(leaves: Array, values: Array, plan: Array, seat: int, payoffs: Array) -> None:
    sign = 1 - 2 * seat
    for leaf in range(len(values)):
        payoffs[leaves[leaf, seat]] += sign * values[leaf] * plan[leaves[leaf, 1 - seat]]


@entry
def _respond(
    starts: Array, parents: Array, seats: Array, seat: int, payoffs: Array, best: Array
) -> None:
    """From the last state back, pass the best action's payoff on. Sequence 0 gets the total."""
    for state in range(len(parents) - 1, -1, -1):
        if seats[state] == seat:
            choice = starts[state]
            for sequence in range(choice + 1, starts[state + 1]):
                if payoffs[sequence] > payoffs[choice]:
                    choice = sequence
            best[choice] = 1
            payoffs[parents[state]] += payoffs[choice]


@entry
def _update(
    starts: Array,
    parents: Array,
    seats: Array,
    seat: int,
    payoffs: Array,
    regrets: Array,
    strategy: Array,
) -> None:
    """Add a seat's counterfactual regrets, floor them at 0, and play in proportion to them."""
    for state in range(len(parents) - 1, -1, -1):
        if seats[state] == seat:
            first, stop, value, total = starts[state], starts[state + 1], 0.0, 0.0
            for sequence in range(first, stop):
                value += strategy[sequence] * payoffs[sequence]
            payoffs[parents[state]] += value
            for sequence in range(first, stop):
                regrets[sequence] = max(regrets[sequence] + payoffs[sequence] - value, 0.0)
                total += regrets[sequence]
            for sequence in range(first, stop):
                strategy[sequence] = regrets[sequence] / total if total else 1 / (stop - first)

"""The dual simplex method, for `model`'s program in fractions.

It works in floating point, but is only believed when it can show prices that rule the question out.
Those are checked against the program's own whole numbers, with a margin far above rounding.
"""

import numpy as np

from rummy_env.kernels.jit import Array, Struct, each, inlined, kernel
from rummy_env.robbers.solver.model import COLUMNS, LANES, MINUS, PLUS, ROWS, SLACK

_TINY, _PROOF = 1e-7, 1e-5
_MOST_STEPS, _OLD = 1000, 2000

# Most losses are equal. Small differences keep the method from going round in circles.
_NUDGE = 1e-6 * (1 + np.arange(COLUMNS) * 0.618034 % 1) * (np.arange(COLUMNS) < SLACK)


@inlined
def _worth(prices: Array, column: int) -> float:
    worth = 0.0
    for row in each(PLUS[column]):
        worth += prices[row]
    for row in each(MINUS[column]):
        worth -= prices[row]
    return worth


@kernel
def take(totals: Array, column: int, amount: float) -> None:
    """Subtract an amount of a column."""
    for row in each(PLUS[column]):
        totals[row] -= amount
    for row in each(MINUS[column]):
        totals[row] += amount


@kernel
def _rules_out(lp: Struct, prices: Array, weight: float) -> bool:
    """Whether all amounts that give the totals lose too much; with a weight of 0, none do."""
    least = -weight * lp.allowed
    for row in range(ROWS):
        least += prices[row] * lp.totals[row]
    for column in range(COLUMNS):
        margin = weight * lp.loss[column] - _worth(prices, column)
        least += margin * (lp.low[column] if margin > 0 else lp.high[column])
    return bool(least > _PROOF)


@kernel
def _in_terms_of_basis(lp: Struct) -> None:
    """Set `change` to the amounts of the basic columns that give `ray`."""
    for place in range(LANES):
        lp.change[place] = 0
    for row in range(ROWS):
        times = lp.ray[row]
        if times:
            for place in range(LANES):
                lp.change[place] += times * lp.inverse[row, place]


@kernel
def _start(lp: Struct) -> float:
    """Go on from the last basis, with the bounds and losses as they now are. Return the loss."""
    if not 0 < lp.age < _OLD:
        lp.age = 1
        for column in range(COLUMNS):
            lp.is_basic[column] = column >= SLACK
        for row in range(LANES):
            lp.basis[row], lp.norms[row] = SLACK + row, 1
            for place in range(LANES):
                lp.inverse[row, place] = row == place
    for row in range(LANES):
        lp.prices[row], lp.ray[row] = 0, lp.totals[row]
    for place in range(ROWS):
        loss = lp.loss[lp.basis[place]] + _NUDGE[lp.basis[place]]
        for row in range(ROWS):
            lp.prices[row] += loss * lp.inverse[row, place]

    for column in range(COLUMNS):
        lp.amount[column] = 0
        if lp.high[column] and not lp.is_basic[column]:
            lp.margin[column] = lp.loss[column] + _NUDGE[column] - _worth(lp.prices, column)
            lp.amount[column] = lp.high[column] if lp.margin[column] < -1e-9 else lp.low[column]
            if lp.amount[column]:
                take(lp.ray, column, lp.amount[column])
    _in_terms_of_basis(lp)
    for place in range(ROWS):
        lp.amount[lp.basis[place]] = lp.change[place]
    loss = 0.0
    for column in range(COLUMNS):
        loss += lp.amount[column] * lp.loss[column]
    return loss


@inlined
def _furthest_out(lp: Struct) -> tuple[int, float]:
    """The place in the basis that is furthest out of its bounds, and by how much."""
    worst, most, by = 0, 0.0, 0.0
    for place in range(ROWS):
        column = lp.basis[place]
        over, under = lp.amount[column] - lp.high[column], lp.amount[column] - lp.low[column]
        excess = over if over > _TINY else under if under < -_TINY else 0.0
        if excess * excess > most * abs(lp.norms[place]):
            worst, most, by = place, excess * excess / abs(lp.norms[place]), excess
    return worst, by


@inlined
def _first_to_pay(lp: Struct) -> tuple[int, float]:
    """The column whose margin is first used up as the prices move, or -1; and the distance."""
    first, nearest = -1, np.inf
    for column in range(COLUMNS):
        lp.slope[column] = 0
        if lp.low[column] < lp.high[column] and not lp.is_basic[column]:
            lp.slope[column] = slope = _worth(lp.ray, column)
            shrinks = slope if lp.amount[column] == lp.low[column] else -slope
            if shrinks > _TINY and lp.margin[column] / slope < nearest:
                first, nearest = column, lp.margin[column] / slope
    return first, nearest


@inlined
def _exchange(lp: Struct, out: int, column: int, excess: float) -> None:
    """Put the column into the basis, in the place `out`."""
    for row in range(LANES):
        lp.ray[row] = 0
    take(lp.ray, column, -1.0)
    _in_terms_of_basis(lp)
    pivot, old = lp.change[out], lp.basis[out]
    for place in range(ROWS):
        lp.amount[lp.basis[place]] -= excess / pivot * lp.change[place]
    lp.amount[column] += excess / pivot
    lp.amount[old] = lp.high[old] if excess > 0 else lp.low[old]
    lp.basis[out], lp.is_basic[old], lp.is_basic[column] = column, False, True

    lp.change[out] -= 1
    for row in range(ROWS):
        times = lp.inverse[row, out] / pivot
        if abs(times) > 1e-12:
            for place in range(LANES):
                before = lp.inverse[row, place]
                lp.inverse[row, place] = after = before - times * lp.change[place]
                lp.norms[place] += after * after - before * before


@kernel
def relax(lp: Struct) -> bool:
    """Find the amounts in fractions that lose least. False is a proof that none will do."""
    loss = _start(lp)
    for _ in range(_MOST_STEPS):
        lp.steps += 1
        if loss > lp.allowed + 0.01 and _rules_out(lp, lp.prices, 1.0):
            return False
        out, excess = _furthest_out(lp)
        if excess == 0:
            return True
        sign = 1.0 if excess > 0 else -1.0
        for row in range(ROWS):
            lp.ray[row] = sign * lp.inverse[row, out]
        column, distance = _first_to_pay(lp)
        if column < 0:
            if _rules_out(lp, lp.ray, 0.0):
                return False
            break
        for other in range(COLUMNS):
            lp.margin[other] -= distance * lp.slope[other]
        for row in range(ROWS):
            lp.prices[row] += distance * lp.ray[row]
        lp.margin[lp.basis[out]] = -distance * sign
        loss += distance * abs(excess)
        _exchange(lp, out, column, excess)
        lp.age += 1
    lp.age = 0  # Rounding has led it astray. Nothing is proved, and the next call begins afresh.
    return True

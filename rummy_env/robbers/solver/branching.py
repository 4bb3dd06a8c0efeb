"""Whole amounts for `model`'s program, by branch and bound.

In fractions the program is seldom much easier than in whole cards, so few branches are needed. An
unlucky choice of branches is cut short by starting again with the columns that ended most of them.
"""

from rummy_env.kernels.jit import Struct, inlined, kernel
from rummy_env.robbers.solver.model import COLUMNS, ROWS, RUNS, SLACK
from rummy_env.robbers.solver.simplex import relax, take

_FIRST_BUDGET = 16


@inlined
def _rounds_well(lp: Struct) -> bool:
    """Whether the nearest whole amounts are an answer. This sum has no rounding errors."""
    loss = 0.0
    for row in range(ROWS):
        lp.ray[row] = lp.totals[row]
    for column in range(COLUMNS):
        amount = int(lp.amount[column] + 0.5)
        if not lp.low[column] <= amount <= lp.high[column]:
            return False
        if amount:
            take(lp.ray, column, float(amount))
            loss += amount * lp.loss[column]
    wrong = loss > lp.allowed
    for row in range(ROWS):
        wrong |= lp.ray[row] != 0
    return not wrong


@inlined
def _most_in_doubt(lp: Struct, attempt: int) -> int:
    """A column that is not yet fixed, or -1. Runs come last: one is easily replaced by others."""
    best, most = -1, -1.0
    for column in range(COLUMNS):
        if lp.low[column] < lp.high[column]:
            doubt = abs(lp.amount[column] - int(lp.amount[column] + 0.5)) * lp.blame[column]
            doubt *= (10 if RUNS <= column < SLACK else 1) * (8 + column * attempt % 13)
            if best < 0 or doubt > most:
                best, most = column, doubt
    return best


@kernel
def branch_and_bound(lp: Struct) -> bool:
    """Whether the question has an answer. If so, it is `amount`, rounded."""
    for column in range(COLUMNS):
        lp.blame[column] = 1
    depth = attempt = nodes = 0
    while True:
        column = -1
        if relax(lp):
            if _rounds_well(lp):
                return True
            column = _most_in_doubt(lp, attempt)
        nodes += 1
        restart = column >= 0 and nodes > _FIRST_BUDGET << attempt
        if column >= 0 and not restart:  # First try more of the column.
            choice = lp.choices[depth]
            choice.column, choice.is_second = column, False
            choice.low, choice.high = lp.low[column], lp.high[column]
            more = float(int(lp.amount[column]) + 1)
            lp.low[column] = min(max(more, choice.low + 1), choice.high)
            depth += 1
            continue

        if depth and not restart:
            lp.blame[lp.choices[depth - 1].column] += 1
        while depth and (restart or lp.choices[depth - 1].is_second):
            depth -= 1
            choice = lp.choices[depth]
            lp.low[choice.column], lp.high[choice.column] = choice.low, choice.high
        if restart:
            attempt, nodes = attempt + 1, 0
        elif depth == 0:
            return False
        else:  # Then try less.
            choice = lp.choices[depth - 1]
            choice.is_second, less = True, lp.low[choice.column] - 1
            lp.low[choice.column], lp.high[choice.column] = choice.low, less

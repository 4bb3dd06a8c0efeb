"""Who answers a question: the search while it is quick, and the integer program after that.

The search is a hundred times quicker on ordinary tables, and can take minutes on rare ones. The
program takes about the same time on all. Both are exact, but of several answers they may give
different ones, and the built-in agents play by those of the search. So the search has patience for
10 ms, counted in work so that no clock has a say, unless the caller will take any answer.
"""

from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Struct, inlined, kernel
from rummy_env.robbers.solver.guide import drop_guide
from rummy_env.robbers.solver.nogoods import forget_nogoods
from rummy_env.robbers.solver.opening import search_worth
from rummy_env.robbers.solver.program import ANY_NUMBER, solve_program
from rummy_env.robbers.solver.scratch import EFFORT_OF_A_NODE, UNDECIDED
from rummy_env.robbers.solver.search import search

_PATIENCE = 240_000 * EFFORT_OF_A_NODE  # For all questions until the next `forget`.
_FIRST_TRIES, _LATER_TRIES = 4_000 * EFFORT_OF_A_NODE, 300 * EFFORT_OF_A_NODE


@kernel
def forget(work: Struct) -> None:
    """Begin afresh, so that the answers found do not depend on earlier questions."""
    forget_nogoods(work)
    work.by_value = work.pin_count = work.core_count = work.hurried = work.program.age = 0
    work.limit = work.effort + _PATIENCE
    for card in range(bits.NATURALS):
        work.blame[card] = 0
    drop_guide(work.guide)


@inlined
def hurry(work: Struct) -> None:
    """Begin afresh, for a caller who will take any answer."""
    forget(work)
    work.hurried, work.limit = True, work.effort + _FIRST_TRIES


@kernel
def solve_worth(work: Struct, at: Struct, laid: Struct, points: int) -> bool:
    """Like `solve`, where the cards `laid` and the optional ones melded must be worth `points`."""
    work.limit = 0 if work.program_only else max(work.limit, work.effort + _LATER_TRIES)
    if points and bits.face_value(laid.once) + bits.face_value(laid.twice) >= points:
        points = 0
    found = search_worth(work, at, laid, points) if points else search(work, at)
    if found != UNDECIDED:
        return bool(found)
    work.hurried = True
    return solve_program(work, at, laid, points, ANY_NUMBER)


@inlined
def solve(work: Struct, at: Struct) -> bool:
    """Whether the position can be melded. If so, the answer's fields of `work` say how."""
    return solve_worth(work, at, work.laying, 0)

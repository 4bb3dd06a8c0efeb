"""Ways to reach the half of the Robbers' solver that ordinary play seldom needs."""

import contextlib
import sys
from pathlib import Path

from rummy_env.kernels.jit import thread_scratch
from rummy_env.robbers.solver.scratch import WORK

from . import judge_robbers
from .watching import View

sys.path.append(str(Path(__file__).parents[2]))

from benchmarks import hard_cases

HARD_CASES = hard_cases.known_cases()


def simplex_steps():
    return int(thread_scratch(WORK)["program"]["steps"][0])


@contextlib.contextmanager
def program_only():
    """Within this, the engine's integer program answers every question."""
    thread_scratch(WORK)["program_only"] = True
    try:
        yield
    finally:
        thread_scratch(WORK)["program_only"] = False


def judge_hard_case(case, tally):
    """The best play, and the mask at each decision of a case from the search for slow inputs."""
    turn = None
    for game in hard_cases.positions(case, lambda call: call()):
        if turn is None:
            turn = judge_robbers.Turn.begin(game, View.of(game))
            judge_robbers.compare_best_play(game, View.of(game), tally, turn.points)
        else:
            turn = turn.then(game.action_name(game.history[-1][1]))
        if not case.kind.startswith("best"):
            judge_robbers.compare_mask(game, turn, tally)
    tally["slow inputs"] += 1

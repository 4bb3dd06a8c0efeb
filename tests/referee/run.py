"""Judge a seeded mix of played and built games until enough has been compared."""

import random
from collections import Counter

import rummy_agents

from . import judge_double, judge_robbers, positions, solver_routes

DOUBLE, ROBBERS = "Double Rummy turns", "Robbers' decisions"

# (how the game begins, who plays it, turns judged, share of the count)
DOUBLE_MIX = [
    (positions.double_deal, "random", 200, 0.35),
    (positions.double_deal, "greedy", 200, 0.15),
    (positions.double_deal, "heuristic", 200, 0.35),
    (positions.built_double, "random", 1, 0.15),
]
ROBBERS_MIX = [
    (positions.small_robbers, "random", 1, 0.37),
    (positions.robbers_deal, "random", 400, 0.25),
    (positions.robbers_deal, "heuristic", 400, 0.3),
    (positions.large_robbers, "random", 1, 0.08),
]


def player(name, game, rng):
    """A function from a game to its next action."""
    if name == "random":
        return lambda game: rng.choice(game.legal_actions())
    agent = rummy_agents.make(name, game.variant, seed=rng.getrandbits(32), **game.options)
    return lambda game: agent.act(game.observation(), game.action_mask())


def judge_mix(mix, judge, unit, count, seed, report):
    tally = Counter()
    for begin, name, turns, share in mix:
        rng = random.Random(f"{seed} {begin.__name__} {name}")
        target = tally[unit] + share * count
        while tally[unit] < target:
            game = begin(rng)
            judge(game, player(name, game, rng), tally, turns=turns)
        report(f"{begin.__name__}, {name} play: {tally[unit]:,} {unit} so far")
    return tally


def run_double(turns, seed=0, report=print):
    return judge_mix(DOUBLE_MIX, judge_double.judge_game, DOUBLE, turns, seed, report)


def run_robbers(decisions, seed=0, report=print):
    return judge_mix(ROBBERS_MIX, judge_robbers.judge_game, ROBBERS, decisions, seed, report)


def run_program(decisions, seed=0, report=print):
    """Robbers' once more, with the engine's search left out."""
    with solver_routes.program_only():
        tally = run_robbers(decisions, f"{seed} program", report)
    return Counter({f"{name}, by the program alone": count for name, count in tally.items()})


def run_hard_cases(cases=solver_routes.HARD_CASES):
    tally = Counter()
    for case in cases:
        solver_routes.judge_hard_case(case, tally)
    return tally

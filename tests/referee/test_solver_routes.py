"""The Robbers' solver has a search, a hurried search and an integer program. All must agree."""

import random

import numpy as np
import pytest

from referee import positions
from referee.run import ROBBERS, run_hard_cases, run_program
from referee.solver_routes import HARD_CASES, hard_cases, program_only, simplex_steps
from rummy_env import BatchEnv, Game


@pytest.mark.slow
def test_the_program_alone_agrees_with_the_referee():
    before = simplex_steps()
    tally = run_program(150, seed=1)
    assert tally[f"{ROBBERS}, by the program alone"] >= 150
    assert tally["best_play openings, by the program alone"]
    assert simplex_steps() > before + 1000


@pytest.mark.parametrize("seed", range(6))
def test_the_search_and_the_program_give_the_same_masks(seed):
    options = positions.robbers_deal(random.Random(seed)).options | {"max_rounds": 30}
    quick, slow = (BatchEnv("robbers", 8, seed=seed, **options) for _ in range(2))
    masks, rng = quick.reset().action_mask, np.random.default_rng(seed)
    slow.reset()
    for _ in range(120):
        actions = (masks * (1 + rng.random(masks.shape))).argmax(axis=1)
        masks = quick.step(actions).action_mask
        with program_only():
            assert np.array_equal(slow.step(actions).action_mask, masks)


def test_another_games_guide_changes_no_mask():
    rng, games = random.Random(0), [Game("robbers", seed=seed, jokers=4) for seed in range(12)]
    for _ in range(70):
        for game in (game for game in games if not game.is_over):
            action, misled = rng.choice(game.legal_actions()), game.clone()
            misled._games["guide"] = rng.choice(games)._games["guide"]
            for each in (game, misled):
                each.step(action)
            assert misled.legal_actions() == game.legal_actions()


@pytest.mark.parametrize("kind", hard_cases.KINDS)
def test_a_slow_input_of_each_kind_agrees_with_the_referee(kind):
    case = next(case for case in reversed(HARD_CASES) if case.kind == kind)
    before = simplex_steps()
    hard_cases.make_calls(case, lambda call: call())
    assert simplex_steps() > before
    assert run_hard_cases([case])["slow inputs"] == 1

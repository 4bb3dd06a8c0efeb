"""The kernels, compiled afresh with numba's bounds checking, over ordinary and extreme games."""

import os
import random
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from referee import positions
from referee.melds import full_deck
from referee.solver_routes import program_only
from rummy_env import BatchEnv, best_play


@pytest.mark.slow
def test_no_kernel_reads_or_writes_outside_an_array(tmp_path):
    paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    settings = {
        "NUMBA_BOUNDSCHECK": "1",
        "NUMBA_CACHE_DIR": str(tmp_path),
        "PYTHONPATH": os.pathsep.join(paths),
    }
    run = subprocess.run(
        [sys.executable, __file__], env=os.environ | settings, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr


def exercise_game(game, rng):
    for _ in range(150):
        if game.is_over:
            break
        seat = rng.randrange(game.players)
        game.resample_hidden(seat, 0).observation(seat)
        game.state()
        game.step(rng.choice(game.legal_actions()))
    return game.table, game.rewards


def exercise_batch(variant, options):
    batch, rng = BatchEnv(variant, 8, seed=0, **options), np.random.default_rng(0)
    masks = batch.reset().action_mask
    for _ in range(600):
        masks = batch.step((masks * (1 + rng.random(masks.shape))).argmax(axis=1)).action_mask
    return batch.state(), batch.observe([batch.players - 1] * 8), batch.outcomes()


def main():
    with pytest.raises(IndexError):
        numba.njit(lambda array: array[1])(np.zeros(1))
    rng = random.Random(0)
    for _ in range(15):
        for deal in (positions.double_deal, positions.robbers_deal):
            game = deal(rng)
            exercise_batch(game.variant, game.options)
        for build in (positions.built_double, positions.small_robbers, positions.large_robbers):
            exercise_game(build(rng), rng)
    with program_only():
        for build in (positions.small_robbers, positions.large_robbers) * 5:
            exercise_game(build(rng), rng)
        assert len(best_play(table="", hand=" ".join(full_deck(6))).cards) == 110
    assert len(best_play(table="", hand=" ".join(full_deck(6))).cards) == 110


if __name__ == "__main__":
    main()

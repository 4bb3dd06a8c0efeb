"""`BatchEnv.step` into the arrays of its last step, against new arrays."""

import statistics
from collections.abc import Iterator
from time import perf_counter

import numpy as np

from benchmarks.figures import TITLES, Figure, rounded
from benchmarks.players import pick_rows
from rummy_env import BatchEnv


def against_new_arrays(quick: bool) -> Iterator[Figure]:
    """Two batches play the same games. They take turns at each step, and in going first."""
    for games, steps in ((64, 200), (1024, 20)) if quick else ((64, 4000), (16_384, 200)):
        for variant, title in TITLES.items():
            batches = [BatchEnv(variant, games, seed=0) for _ in range(2)]
            latest = [batch.reset() for batch in batches]
            rng, took = np.random.default_rng(0), np.zeros((steps, 2))
            for step in range(steps):
                chances = rng.random(games)
                for reuse in (step % 2, 1 - step % 2):
                    actions = pick_rows(latest[reuse].action_mask, chances)
                    out = latest[reuse] if reuse else None
                    start = perf_counter()
                    latest[reuse] = batches[reuse].step(actions, out=out)
                    took[step, reuse] = perf_counter() - start
            new, reused = games / took.mean(axis=0)
            measured = f"{rounded(reused)} against {rounded(new)} decisions/s"
            ratio = statistics.median(took[:, 0] / took[:, 1])
            yield Figure(f"`out=` against new arrays, {title}, {games:,} games", measured, ratio)

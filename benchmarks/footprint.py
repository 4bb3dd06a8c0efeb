"""What the engine costs apart from play: the time to start, and memory."""

import gc
import os
import statistics
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Iterator
from time import perf_counter

import numpy as np

from benchmarks.figures import TITLES, Figure, rounded
from benchmarks.players import pick_rows
from rummy_env import BatchEnv

FIRST_STEP = """
import rummy_env
batch = rummy_env.BatchEnv({variant!r}, 8, seed=0)
batch.step(batch.reset().action_mask.argmax(axis=1))
"""


def seconds_of(program: str, environment: dict[str, str]) -> float:
    """From starting Python to its exit."""
    command, start = [sys.executable, "-c", program], perf_counter()
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - start


def _first_step(variant: str, cache: str | None) -> float:
    """With numba's cache in the folder given."""
    environment = {**os.environ, **({"NUMBA_CACHE_DIR": cache} if cache else {})}
    return seconds_of(FIRST_STEP.format(variant=variant), environment)


def start(quick: bool) -> Iterator[Figure]:
    for variant, title in TITLES.items():
        measure = f"import to first step, {title}"
        with tempfile.TemporaryDirectory() as empty:
            cache = None if quick else empty
            first = _first_step(variant, cache)
            if not quick:
                yield Figure(measure, "first ever, compiling", first, "s")
            later = statistics.median(_first_step(variant, cache) for _ in range(1 if quick else 5))
        yield Figure(measure, "compiled code cached", later, "s")


def _bytes_a_game(variant: str, games: int, steps: int) -> float:
    """What a batch holds after `steps` steps, once the arrays that it returned are dropped."""
    rng = np.random.default_rng(0)
    tracemalloc.start()
    batch = BatchEnv(variant, games, seed=0)
    out = batch.reset()
    for _ in range(steps):
        out = batch.step(pick_rows(out.action_mask, rng.random(games)))
    del out
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held / games


def memory(quick: bool) -> Iterator[Figure]:
    few, many, long = (1_000, 10_000, 100) if quick else (1_000, 100_000, 2_000)
    for variant, title in TITLES.items():
        out = (warm_up := BatchEnv(variant, 1)).reset()
        warm_up.step(pick_rows(out.action_mask, np.zeros(1)))
        early, late, large = (
            _bytes_a_game(variant, games, steps)
            for games, steps in ((few, 5), (few, long), (many, 5))
        )
        measured = (
            f"{rounded(early)} B in {few:,} games, {rounded(late)} B after {long:,} steps, "
            f"{rounded(large)} B in {many:,} games"
        )
        most = max(early, late, large) / 1000
        yield Figure(f"memory a game, {title}", measured, most, "KB")

"""The vector envs side by side: python -m benchmarks.vector (needs the `train` extra)."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import gymnasium
import numpy as np

from benchmarks.contenders import Contender, race
from benchmarks.figures import HEADER, TITLES, Figure, machine, rounded
from benchmarks.players import pick_rows
from rummy_training.vec_env import SeatVecEnv

SLOTS, LEAD_IN = 512, 100


def _moves(masks: Callable[[], Any], step: Callable[[Any], int], lead_in: int) -> Contender:
    """Random learners. `step` plays their actions, and tells how many were not ignored."""
    rng = np.random.default_rng(0)
    while True:
        legal = np.array(masks(), np.int8)
        actions = pick_rows(legal, rng.random(len(legal)))
        start = perf_counter()
        result = step(actions), perf_counter() - start
        if (lead_in := lead_in - 1) < 0:
            yield result


def sb3(variant: str) -> Contender:
    env = SeatVecEnv(variant, SLOTS, seed=0)
    env.reset()
    return _moves(env.action_masks, lambda actions: len(env.step(actions)[1]), LEAD_IN)


def gym(variant: str, mode: str, slots: int) -> Contender:
    env: Any = gymnasium.make_vec(f"rummy/{variant}-v0", slots, mode)
    env.reset(seed=0)

    def step(actions: Any) -> int:
        _, _, terminated, truncated, _ = env.step(actions)
        return slots - int(np.count_nonzero(terminated | truncated))

    return _moves(lambda: env.call("action_masks"), step, LEAD_IN)


if __name__ == "__main__":
    print(HEADER)
    for variant, title in TITLES.items():
        field = {
            "`SeatVecEnv`": sb3(variant),
            "`make_vec`": gym(variant, "vector_entry_point", SLOTS),
            "`SyncVectorEnv`": gym(variant, "sync", 16),
        }
        rates = race(field, 7, 0.3)
        for name, rate in rates.items():
            ratio = rate / rates["`SeatVecEnv`"]
            print(Figure(f"{name}, {title}", f"{rounded(rate)} steps/s", ratio).row())
    print(f"\n{machine()}")

"""The vector envs side by side: python -m benchmarks.vector (needs the `train` extra)."""

import itertools
from time import perf_counter

import numpy as np

from benchmarks.contenders import Contender, race, vector
from benchmarks.figures import HEADER, TITLES, Figure, machine, rounded
from benchmarks.players import pick_rows
from rummy_training.vec_env import SeatVecEnv

SLOTS, LEAD_IN = 512, 100


def sb3(variant: str) -> Contender:
    env, rng = SeatVecEnv(variant, SLOTS, seed=0), np.random.default_rng(0)
    env.reset()
    for step in itertools.count():
        actions = pick_rows(env.action_masks().view(np.int8), rng.random(SLOTS))
        start = perf_counter()
        env.step(actions)
        if step >= LEAD_IN:
            yield SLOTS, perf_counter() - start


if __name__ == "__main__":
    print(HEADER)
    for variant, title in TITLES.items():
        field = {
            "`SeatVecEnv`": sb3(variant),
            "`make_vec`": vector(variant, SLOTS, LEAD_IN),
            "`make_vec`, same-step": vector(variant, SLOTS, LEAD_IN, autoreset_mode="SameStep"),
            "`SyncVectorEnv`": vector(variant, 16, LEAD_IN, vectorization_mode="sync"),
        }
        rates = race(field, 7, 0.3)
        for name, rate in rates.items():
            ratio = rate / rates["`SeatVecEnv`"]
            print(Figure(f"{name}, {title}", f"{rounded(rate)} steps/s", ratio).row())
    print(f"\n{machine()}")

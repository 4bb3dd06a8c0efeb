"""Compile the kernels into numba's cache, on two cores, before the test workers start.

numba's cache has no lock, so jobs that run together never compile one function for different games.
"""

from concurrent.futures import ProcessPoolExecutor

import rummy_agents
from rummy_agents.features import encode
from rummy_env import BatchEnv, Game, best_play, find_melds
from rummy_env.rules import VARIANTS


def single_games():
    for variant in VARIANTS:
        game = Game(variant, seed=0).resample_hidden(0, seed=0)
        game.observation(1), game.state(), game.scores


def batches_and_solvers():
    for variant in VARIANTS:
        batch = BatchEnv(variant, 1, seed=0)
        batch.step(batch.reset().action_mask.argmax(axis=1))
    best_play(table="", hand="5C 6C 7C"), find_melds(["5C 6C 7C"])


def agents(variant):
    out = BatchEnv(variant, 2, seed=0).reset()
    encode(variant, out.observation, out.action_mask)
    for name in ("random", "greedy", "heuristic"):
        rummy_agents.make(name, variant).act(out.observation, out.action_mask)


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:
        for job in [pool.submit(single_games), pool.submit(batches_and_solvers)]:
            job.result()
        list(pool.map(agents, VARIANTS))

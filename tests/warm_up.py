"""Compile the kernels into numba's cache, one process a game, before the test workers start."""

from concurrent.futures import ProcessPoolExecutor

import rummy_agents
from rummy_env import BatchEnv, Game
from rummy_env.rules import VARIANTS


def play(variant):
    game, batch = Game(variant, seed=0), BatchEnv(variant, 2, seed=0)
    out = batch.reset()
    for name in ("random", "greedy", "heuristic"):
        agent = rummy_agents.make(name, variant)
        game.step(agent.act(game.observation(), game.action_mask()))
        out = batch.step(agent.act(out.observation, out.action_mask))


if __name__ == "__main__":
    with ProcessPoolExecutor(len(VARIANTS)) as pool:
        list(pool.map(play, VARIANTS))

"""Compile the kernels into numba's cache, one game a core, before the test workers start.

The tests then also show that code cached by different processes works together in one.
"""

from concurrent.futures import ProcessPoolExecutor

import numpy as np

import rummy_agents
from rummy_agents.cards.encoder import Encoder
from rummy_agents.features import encode
from rummy_env import BatchEnv, Game, best_play, find_melds, history_planes
from rummy_env.rules import VARIANTS


def engine(variant):
    game = Game.from_position(variant, ["2C", "3C", "4C", "5C"]).resample_hidden(0, seed=0)
    game.observation(1), game.state(), game.scores
    batch = BatchEnv(variant, 1, seed=0, history=1)
    batch.step(batch.reset().action_mask.argmax(axis=1))
    history_planes(batch.public_history(), batch.players)
    if variant == "robbers":
        best_play(table="", hand="5C 6C 7C"), find_melds(["5C 6C 7C"])


def agents(variant):
    game = Game(variant, seed=0)
    seen = game.observation(), game.action_mask()
    encode(variant, *seen), Encoder(variant)(*(part[None] for part in seen))
    for name in ("random", "greedy", "heuristic", "search"):
        agent = rummy_agents.make(name, variant)
        action = agent.act(*seen)
    agent._play_out(seen[0], np.array([action]), np.array([0]))
    rummy_agents.rollout(BatchEnv.from_games([game]), rummy_agents.make("heuristic", variant))


def warm_up(variant):
    engine(variant)
    agents(variant)


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(warm_up, VARIANTS))

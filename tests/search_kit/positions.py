import numpy as np

import rummy_agents
from rummy_env import Game

TABLES = [
    ("american", {}),
    ("american", {"players": 8, "opening_points": 0, "reward": "win"}),
    ("american", {"players": 2, "short_table": True, "single_meld_opening": True}),
    ("robbers", {}),
    ("robbers", {"players": 6, "discard_pile": True, "opening_points": 40, "jokers": 6}),
]


def played(variant, seed, agent="heuristic", noise=0.0, steps=10_000, **options):
    """Yield one game after each of its actions, of which a share is random."""
    game, rng = Game(variant, seed=seed, **options), np.random.default_rng(seed)
    agents = [rummy_agents.make(name, variant, seed) for name in (agent, "random")]
    while not game.is_over and len(game.history) < steps:
        game.step(agents[rng.random() < noise].act(game.observation(), game.action_mask()))
        yield game


def after(variant, seed, steps, *arguments, **options):
    *_, game = played(variant, seed, *arguments, steps=steps, **options)
    return game


def asked(game):
    return game.observation(), game.action_mask(), game.context()

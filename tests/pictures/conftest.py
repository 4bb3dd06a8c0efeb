import numpy as np
import pytest

from rummy_env import Game


@pytest.fixture(scope="session")
def played():
    """Makes a game after some random legal actions, by default all of them."""

    def play(variant, actions=10**6, seed=1, **options):
        game, rng = Game(variant, seed=seed, **options), np.random.default_rng(seed)
        while not game.is_over and len(game.history) < actions:
            game.step(rng.choice(game.legal_actions()))
        return game

    return play

"""The contenders of other libraries."""

import random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.contenders import Contender, game_after_game
from benchmarks.players import pick
from rummy_env.extras import extra

with extra("bench"):
    import pyspiel
    from open_spiel.python.observation import make_observation
    from rlcard import make as make_rlcard


def open_spiel(*, observer: bool) -> Contender:
    """Gin rummy by the state's own methods, or by the quicker reusable observer."""
    game = pyspiel.load_game("gin_rummy")
    watcher = make_observation(game)
    size, chance = game.num_distinct_actions(), random.Random(0).random

    def plain(state: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        observation = np.asarray(state.observation_tensor(), np.float32)
        return observation, np.asarray(state.legal_actions_mask(), np.int8)

    def watched(state: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        watcher.set_from(state, state.current_player())
        return watcher.tensor.copy(), _mask(size, state.legal_actions())

    def play_one() -> int:
        state, decisions, look = game.new_initial_state(), 0, watched if observer else plain
        while not state.is_terminal():
            if state.is_chance_node():
                cards = state.legal_actions()  # all are equally likely
                state.apply_action(cards[int(chance() * len(cards))])
            else:
                _, mask = look(state)
                state.apply_action(pick(mask, chance()))
                decisions += 1
        return decisions

    return game_after_game(play_one)


def rlcard() -> Contender:
    game = make_rlcard("gin-rummy", config={"seed": 0})
    chance = random.Random(0).random

    def play_one() -> int:
        (state, _), decisions = game.reset(), 0
        while not game.is_over():
            mask = _mask(game.num_actions, list(state["legal_actions"]))
            state, _ = game.step(pick(mask, chance()))
            decisions += 1
        return decisions

    return game_after_game(play_one)


def _mask(size: int, legal: list[int]) -> NDArray[np.int8]:
    mask = np.zeros(size, np.int8)
    mask[legal] = 1
    return mask

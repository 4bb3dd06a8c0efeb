"""Endless play through each interface, ours and the peers'.

A contender is a generator. Each item is one stretch of play: its decisions and its seconds.
A decision includes making the numpy observation and mask.
"""

import random
import statistics
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

import rummy_agents
from benchmarks.players import pick, pick_rows
from rummy_env import BatchEnv, env
from rummy_env.extras import require

Contender = Iterator[tuple[int, float]]


def race(contenders: dict[str, Contender], rounds: int, seconds: float) -> dict[str, float]:
    """Median decisions a second. They take turns, so that a change of load meets them all."""
    rates: dict[str, list[float]] = {name: [] for name in contenders}
    for contender in contenders.values():
        next(contender)  # loads or compiles its code
    for _ in range(rounds):
        for name, contender in contenders.items():
            decisions, spent, stop = 0, 0.0, perf_counter() + seconds
            while not decisions or perf_counter() < stop:
                more, took = next(contender)
                decisions, spent = decisions + more, spent + took
            rates[name].append(decisions / spent)
    return {name: statistics.median(values) for name, values in rates.items()}


def _game_after_game(play_one: Callable[[], int]) -> Contender:
    while True:
        start = perf_counter()
        yield play_one(), perf_counter() - start


def open_spiel(*, observer: bool) -> Contender:
    """Gin rummy by the state's own methods, or by the quicker reusable observer."""
    game = require("pyspiel", "bench").load_game("gin_rummy")
    watcher = require("open_spiel.python.observation", "bench").make_observation(game)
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

    return _game_after_game(play_one)


def rlcard() -> Contender:
    game = require("rlcard", "bench").make("gin-rummy", config={"seed": 0})
    chance = random.Random(0).random

    def play_one() -> int:
        (state, _), decisions = game.reset(), 0
        while not game.is_over():
            mask = _mask(game.num_actions, list(state["legal_actions"]))
            state, _ = game.step(pick(mask, chance()))
            decisions += 1
        return decisions

    return _game_after_game(play_one)


def _mask(size: int, legal: list[int]) -> NDArray[np.int8]:
    mask = np.zeros(size, np.int8)
    mask[legal] = 1
    return mask


def aec(variant: str) -> Contender:
    """PettingZoo's usual loop."""
    table, chance = env(variant), random.Random(0).random
    table.reset(seed=0)

    def play_one() -> int:
        table.reset()
        for _ in table.agent_iter():
            seen: Any
            seen, _, terminated, truncated, _ = table.last()
            table.step(None if terminated or truncated else pick(seen["action_mask"], chance()))
        return len(table.game.history)

    return _game_after_game(play_one)


def batch(
    variant: str,
    games: int,
    lead_in: int,
    *,
    agent: str | None = None,
    threads: int = 1,
    time_choice: bool = True,
) -> Contender:
    """A `BatchEnv` played at random or by an agent, after `lead_in` steps that spread the games."""
    table, rng = BatchEnv(variant, games, seed=0, threads=threads), np.random.default_rng(0)
    player = rummy_agents.make(agent, variant) if agent else None

    def choose(out: Any) -> Any:
        if player:
            return player.act(out.observation, out.action_mask)
        return pick_rows(out.action_mask, rng.random(games))

    out = table.reset()
    for _ in range(lead_in):
        out = table.step(choose(out))
    while True:
        start = perf_counter()
        actions = choose(out)
        if not time_choice:
            start = perf_counter()
        out = table.step(actions)
        yield games, perf_counter() - start

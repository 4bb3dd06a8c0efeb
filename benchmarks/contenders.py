"""Endless play through each of our interfaces, by nothing that a release lacks.

A contender is a generator. Each item is one stretch of play: its decisions and its seconds.
A decision includes making the numpy observation and mask.
"""

import itertools
import random
import statistics
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

import gymnasium
import numpy as np

import rummy_agents
from benchmarks.players import pick, pick_rows
from rummy_env import BatchEnv, env

Contender = Iterator[tuple[int, float]]

_TURNS_A_ROUND = 10  # A shared machine's speed can halve from one second to the next.


def race(contenders: dict[str, Contender], rounds: int, seconds: float) -> dict[str, float]:
    """Median decisions a second. They take turns, so that a change of load meets them all."""
    rates: dict[str, list[float]] = {name: [] for name in contenders}
    for contender in contenders.values():
        next(contender)  # loads or compiles its code
    for _ in range(rounds):
        totals = {name: np.zeros(2) for name in contenders}
        for _ in range(_TURNS_A_ROUND):
            for name, contender in contenders.items():
                totals[name] += stretch(contender, seconds / _TURNS_A_ROUND)
        for name, (decisions, spent) in totals.items():
            rates[name].append(float(decisions / spent))
    return {name: statistics.median(values) for name, values in rates.items()}


def stretch(contender: Contender, seconds: float) -> tuple[int, float]:
    """Play for so long; return the decisions, and the seconds that count."""
    decisions, spent, stop = 0, 0.0, perf_counter() + seconds
    while not decisions or perf_counter() < stop:
        more, took = next(contender)
        decisions, spent = decisions + more, spent + took
    return decisions, spent


def game_after_game(play_one: Callable[[], int]) -> Contender:
    while True:
        start = perf_counter()
        yield play_one(), perf_counter() - start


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

    return game_after_game(play_one)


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


def seat(variant: str) -> Contender:
    """A random learner in Gymnasium's env. Only its decisions count."""
    table: Any = gymnasium.make(f"rummy/{variant}-v0", observation_dtype="float32")
    chance = random.Random(0).random
    table.reset(seed=0)

    def play_one() -> int:
        info, decisions = table.reset()[1], 0
        while "score" not in info:
            info, decisions = table.step(pick(info["action_mask"], chance()))[4], decisions + 1
        return decisions

    return game_after_game(play_one)


def vector(variant: str, slots: int, lead_in: int, **arguments: Any) -> Contender:
    """Random learners in `make_vec`. The steps that only start an episode do not count."""
    table = gymnasium.make_vec(
        f"rummy/{variant}-v0", slots, observation_dtype="float32", **arguments
    )
    infos, rng = table.reset(seed=0)[1], np.random.default_rng(0)
    wastes_a_step = arguments.get("autoreset_mode") != "SameStep"
    for step in itertools.count():
        actions = pick_rows(infos["action_mask"], rng.random(slots))
        start = perf_counter()
        _, _, terminated, truncated, infos = table.step(actions)
        took = perf_counter() - start
        wasted = np.count_nonzero(terminated | truncated) if wastes_a_step else 0
        if step >= lead_in:
            yield slots - int(wasted), took

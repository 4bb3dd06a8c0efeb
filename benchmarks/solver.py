"""The Robbers' solver: `best_play` against rummikub-solver, and the slowest decision."""

import gc
import itertools
import random
import statistics
from array import array
from collections.abc import Iterator
from time import perf_counter
from typing import Any

import numpy as np

import rummy_agents
from benchmarks.figures import Figure, rounded
from benchmarks.players import pick
from rummy_env import Card, Game, best_play, spec
from rummy_env.extras import extra

Position = tuple[list[Card], list[Card]]

STYLES = ("random", "hoarding", "heuristic")


def _greedy_positions() -> Iterator[Position]:
    """Table and hand at the start of every turn of `greedy` self-play."""
    agent = rummy_agents.make("greedy", "robbers")
    for seed in itertools.count():
        game, turn = Game("robbers", seed=seed), -1
        while not game.is_over:
            if game.turn > turn:
                turn = game.turn
                table = [card for meld in game.table for card in meld.cards]
                yield table, game.hand(game.current_player)
            game.step(agent.act(game.observation(), game.action_mask()))


def against_rummikub(quick: bool) -> Iterator[Figure]:
    with extra("bench"):
        from rummikub_solver import RuleSet
    rules = RuleSet()

    def ours(table: list[Card], hand: list[Card]) -> float:
        start = perf_counter()
        best_play(table=table, hand=hand).melds  # noqa: B018 (the peer arranges its table too)
        return perf_counter() - start

    def theirs(table: list[Card], hand: list[Card]) -> float:
        state = rules.new_game()  # its tiles are numbered as our cards are
        state.initial = False
        state.add_table(*(rules.tiles[card] for card in table))
        state.add_rack(*(rules.tiles[card] for card in hand))
        start = perf_counter()
        rules.solve(state)
        return perf_counter() - start

    def fits_rummikub(position: Position) -> bool:
        """Rummikub's runs do not pass the king, so it cannot arrange some of our tables."""
        state = rules.new_game()
        state.add_table(*(rules.tiles[card] for card in position[0]))
        return not position[0] or rules.arrange_table(state) is not None

    wanted = 20 if quick else 500
    first, *positions = itertools.islice(filter(fits_rummikub, _greedy_positions()), wanted + 1)
    medians = []
    for solve in (ours, theirs):
        solve(*first)  # loads or compiles its code
        medians.append(statistics.median(solve(*position) for position in positions))
    us, them = medians
    measured = f"{rounded(us * 1e6)} µs against {rounded(them * 1e3)} ms"
    yield Figure("`best_play` against rummikub-solver, median", measured, them / us)


def _random_options(rng: random.Random) -> dict[str, Any]:
    """Any table size, jokers and hand size that leave a stock, with or without an opening."""
    while True:
        players, jokers, hand_size = rng.randint(2, 9), rng.randint(2, 6), rng.randint(11, 13)
        if players * hand_size + 1 < 104 + jokers:
            points = rng.choice([0, 40, rng.randint(1, 100)])
            return dict(players=players, jokers=jokers, hand_size=hand_size, opening_points=points)


def _timed_game(style: str, seed: int, options: dict[str, Any]) -> Iterator[float]:
    """The seconds that the engine takes to reach each decision of one game, the deal included."""
    rng = random.Random(seed)
    agent = rummy_agents.make("heuristic", "robbers", **options) if style == "heuristic" else None
    # A hoarder lays nothing until the stock is down to this, then plays its large hand at random.
    stock_left = rng.choice([0, rng.randrange(40)]) if style == "hoarding" else None
    laying = np.array([action.kind == "play" for action in spec("robbers").actions])
    start = perf_counter()
    game = Game("robbers", seed=seed, **options)
    while not game.is_over:
        observation, mask = game.observation(), game.action_mask()
        yield perf_counter() - start
        if stock_left is not None and len(game.stock) > stock_left and mask[~laying].any():
            mask = mask * ~laying
        action = agent.act(observation, mask) if agent else pick(mask, rng.random())
        start = perf_counter()
        game.step(action)


def slowest(quick: bool) -> Iterator[Figure]:
    share = (6_000 if quick else 1_000_000) // (2 * len(STYLES)) + 1
    rng, seeds = random.Random(0), itertools.count()
    times, worst = array("d"), (0.0, "")
    for style, discard_pile in itertools.product(STYLES, (False, True)):
        goal = len(times) + share
        warm_up = {"discard_pile": discard_pile, "opening_points": 40, "max_rounds": 5}
        list(_timed_game(style, next(seeds), warm_up))
        gc.collect()
        gc.freeze()  # a full collection of the peers' objects is no cost of the engine's
        while len(times) < goal:
            seed, options = next(seeds), _random_options(rng) | {"discard_pile": discard_pile}
            game = list(_timed_game(style, seed, options))
            times.extend(game)
            settings = ", ".join(f"{key}={value}" for key, value in options.items())
            worst = max(worst, (max(game), f"{style} play, `seed={seed}, {settings}`"))
        gc.unfreeze()
    median, rare = np.quantile(times, [0.5, 0.9999])
    measured = f"median {rounded(median * 1e6)} µs, 99.99% within {rounded(rare * 1e3)} ms"
    yield Figure(
        f"slowest of {len(times):,} Robbers' decisions",
        f"{measured}; slowest in {worst[1]}",
        worst[0] * 1e3,
        "ms",
    )

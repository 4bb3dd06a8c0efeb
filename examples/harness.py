"""What the four reference algorithms share: a network, an evaluation and a command line.

An algorithm is a generator `train(network, variant, steps, seed, **options)` that trains the
network in place, and yields the samples so far after each update. `options` go to `SelfPlay`.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from typing import Any

import loky
import torch
from threadpoolctl import threadpool_limits
from torch import nn

import rummy_env
from rummy_training import Cards, Planes, evaluate, exploitability, is_solvable, save_network

Algorithm = Callable[..., Iterator[int]]


def new_network(variant: str, seed: int) -> nn.Module:
    torch.manual_seed(seed)
    spec = rummy_env.spec(variant)
    return Planes(spec, width=32) if is_solvable(variant) else Cards(spec, width=32)


def measure(network: nn.Module, variant: str, games: int) -> dict[str, float]:
    if is_solvable(variant):
        mixed, pure = (exploitability(network, variant, likeliest=x) for x in (False, True))
        return {"nash_conv": mixed.nash_conv, "nash_conv_likeliest": pure.nash_conv}
    result = evaluate(network, variant, "greedy", games=games, seed=2, workers=1)
    return {"win_rate": result.win_rate, "score": result.mean_score}


def run(
    train: Algorithm,
    network: nn.Module,
    variant: str,
    steps: int,
    seed: int = 0,
    *,
    points: int = 10,
    games: int = 400,
    **settings: Any,
) -> Iterator[dict[str, float]]:
    """Train, and measure the network at the start and `points` more times."""
    yield {"samples": 0, "seconds": 0, **measure(network, variant, games)}
    updates = train(network, variant, steps, seed, **settings)
    samples, seconds = 0, 0.0
    for point in range(1, points + 1):
        began = time.perf_counter()
        with threadpool_limits(1):
            while samples < steps * point // points:
                samples = next(updates)
        seconds += time.perf_counter() - began
        yield {"samples": samples, "seconds": seconds, **measure(network, variant, games)}


def main(train: Algorithm, description: str | None) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("variant", nargs="?", default="american")
    parser.add_argument("--steps", type=int, default=600_000, help="samples to learn from")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--actors",
        type=int,
        default=min(loky.cpu_count() - 1, 2),
        help="processes that play while this one learns (default: one a spare core, at most 2)",
    )
    parser.add_argument("--out", help="save the network to this checkpoint file")
    given = parser.parse_args()
    network = new_network(given.variant, given.seed)
    actors = {"actors": given.actors, "ahead": given.actors > 0}
    for row in run(train, network, given.variant, given.steps, given.seed, **actors):
        print(", ".join(f"{name} {round(x, 3):,}" for name, x in row.items()), flush=True)
    if given.out:
        save_network(network, given.out, given.variant)

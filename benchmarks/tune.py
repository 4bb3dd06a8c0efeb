"""Tune the constants of Double Rummy's heuristic by self-play: `python -m benchmarks.tune`.

Every seat of a deal nudges all the constants at random, and the deal is played again with the
opposite nudges. The difference in each seat's result estimates the gradient.
"""

import argparse

import numpy as np
from tqdm import trange

from rummy_agents.american.hand_eval import SCRATCH
from rummy_agents.american.params import PARAMS, Params
from rummy_agents.american.playouts import play_deals
from rummy_env.american.state import GAME
from rummy_env.kernels.jit import Array

PLAYERS, DEALS = 4, 2000
NUDGE, RATE = 0.35, 0.12  # Both in logarithms of the constants.
WIN_BONUS = 200
EAGER_SHARE = 0.15
"""The share of seats that lay all they can, so that the heuristic meets such players too."""


def results(seeds: Array, constants: Array) -> Array:
    """Each seat's score, with a bonus for the winner. `constants` is (deals, seats, constants)."""
    games, scores = np.zeros(len(seeds), GAME), np.zeros((len(seeds), PLAYERS))
    games["seed"], games["players"], games["jokers"] = seeds, PLAYERS, 2
    games["opening_points"], games["max_rounds"] = 40, 100
    play_deals(games, np.zeros(1, SCRATCH), constants.view(PARAMS)[..., 0], scores)
    return scores + WIN_BONUS * (scores > 0)


def gradient(logs: Array, rng: np.random.Generator) -> Array:
    """For each constant, the gain from raising it, in standard errors."""
    seeds = rng.integers(2**63, size=DEALS)
    signs = rng.choice([-1.0, 1.0], (DEALS, PLAYERS, len(logs)))
    eager = rng.random((DEALS, PLAYERS)) < EAGER_SHARE
    signs[eager] = 0
    both = np.exp([logs + NUDGE * signs, logs - NUDGE * signs])
    both[:, eager, Params._fields.index("hold")] = -1000
    gains = (results(seeds, both[0]) - results(seeds, both[1]))[..., None] * signs
    return np.asarray(gains.sum(axis=(0, 1)) / np.sqrt((gains**2).sum(axis=(0, 1))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=150, help=f"of {2 * DEALS} games each")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng, logs = np.random.default_rng(args.seed), np.log(Params())
    for step in trange(args.steps, disable=None):
        logs += RATE * (1 - step / args.steps) * gradient(logs, rng)
    for name, old, new in zip(Params._fields, Params(), np.exp(logs), strict=True):
        print(f"{name:18} {old:8.3g} -> {new:.3g}")


if __name__ == "__main__":
    main()

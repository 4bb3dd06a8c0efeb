"""Each game's own random generator, and the chain of seeds."""

from typing import Any

import numpy as np

from rummy_env.kernels.jit import Array, Struct, entry, inlined, kernel

SEED_LIMIT = 2**63


@inlined
def _mixed(bits: Any) -> Any:
    """The output function of SplitMix64."""
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@inlined
def following_seed(seed: int) -> Any:
    return np.int64(_mixed(~np.uint64(seed)) >> np.uint64(1))


@entry
def next_seeds(seeds: Array) -> None:
    for row in range(len(seeds)):
        seeds[row] = following_seed(seeds[row])


@inlined
def seed_rng(game: Struct, seed: int) -> None:
    game.rng_state = _mixed(np.uint64(seed))


@inlined
def random_below(game: Struct, limit: int) -> Any:
    game.rng_state += np.uint64(0x9E3779B97F4A7C15)
    bits = _mixed(np.uint64(game.rng_state)) >> np.uint64(8)
    return np.int64(bits * np.uint64(limit) >> np.uint64(56))


@kernel
def shuffle(game: Struct, cards: Array, size: int) -> None:
    for last in range(size - 1, 0, -1):
        other = random_below(game, last + 1)
        cards[last], cards[other] = cards[other], cards[last]

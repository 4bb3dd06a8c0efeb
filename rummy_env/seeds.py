"""How one seed stands for many games."""

from typing import Any

import numpy as np

from rummy_env._util.checks import check_range, integers, resolve_seed, whole_number
from rummy_env.kernels.jit import Array
from rummy_env.kernels.rng import SEED_LIMIT

__all__ = ["game_seeds"]

MAX_GAMES = 100_000_000


def game_seeds(seed: int | None, count: int) -> Array:
    """The seeds of the `count` games that one seed stands for, as `BatchEnv` deals them.

    The first is `seed` itself, and the others count up from its hash. So different seeds share no
    games, and a larger `count` only adds games at the end. Without a seed, a random one is used.
    """
    return slot_seeds(resolve_seed(seed), np.arange(whole_number("count", count, 0, MAX_GAMES)))


def slot_seeds(seed: Any, slots: Array) -> Array:
    """The seeds of these slots' games, from one seed or from one for each."""
    if np.ndim(seed) > 0:
        seeds = integers("seed", seed, len(slots))
        check_range("seed", seeds, SEED_LIMIT)
        return seeds
    first = resolve_seed(seed)
    hashed = int(np.random.SeedSequence(first).generate_state(1, np.uint64)[0]) >> 1
    return np.where(slots == 0, first, (slots + hashed) & (SEED_LIMIT - 1))

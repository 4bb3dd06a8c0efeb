"""Checking the numbers, names and seeds that users give."""

import difflib
import secrets
from collections.abc import Iterable

import numpy as np

from rummy_env._util.files import printable
from rummy_env.kernels.rng import SEED_LIMIT, next_seeds


def suggestion(word: object, choices: Iterable[str]) -> str:
    """The end of a message that refuses `word`: the nearest choice, or all of them."""
    choices = list(choices)
    near = difflib.get_close_matches(str(word)[:100].lower(), choices, n=1)
    return f"did you mean {near[0]!r}?" if near else f"choose from {', '.join(choices)}"


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    if isinstance(value, int | np.integer) and not isinstance(value, bool) and low <= value <= high:
        return int(value)
    shown = printable(value if isinstance(value, np.integer) else repr(value), 40)
    raise ValueError(f"{name} must be a whole number from {low} to {high}, not {shown}")


def resolve_seed(seed: object) -> int:
    """A checked seed, or a fresh one for None."""
    return secrets.randbits(63) if seed is None else whole_number("seed", seed, 0, SEED_LIMIT - 1)


def next_seed(seed: int) -> int:
    """The seed of the game that an environment deals after the game of `seed`."""
    seeds = np.array([resolve_seed(seed)], np.int64)
    next_seeds(seeds)
    return int(seeds[0])

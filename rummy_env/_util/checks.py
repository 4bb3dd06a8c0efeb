"""Checking the numbers, names and seeds that users give."""

import difflib
import secrets
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from rummy_env._util.files import printable
from rummy_env.kernels.jit import Array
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


def integers(name: str, values: ArrayLike, size: int) -> Array:
    """An int64 copy of `size` whole numbers, so that nothing changes between check and use."""
    array = np.asarray(values)
    if array.shape != (size,) or (size and array.dtype.kind not in "iu"):
        raise ValueError(
            f"{name} must be {size} integers, one per game, "
            f"not {array.dtype} of shape {array.shape}"
        )
    return np.array(array, np.int64)


def check_range(name: str, values: Array, limit: int) -> None:
    if len(values) and (values.min() < 0 or int(values.max()) >= limit):
        wrong = values.min() if values.min() < 0 else values.max()
        raise ValueError(f"{name} must be from 0 to {limit - 1}, not {wrong}")


def resolve_seed(seed: object) -> int:
    """A checked seed, or a fresh one for None."""
    return secrets.randbits(63) if seed is None else whole_number("seed", seed, 0, SEED_LIMIT - 1)


def next_seed(seed: int) -> int:
    """The seed of the game that an environment deals after the game of `seed`."""
    seeds = np.array([resolve_seed(seed)], np.int64)
    next_seeds(seeds)
    return int(seeds[0])

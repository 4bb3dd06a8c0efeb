"""Observations as int8 or float32, and conversions that lose nothing."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rummy_env._util.files import printable
from rummy_env.kernels.jit import Array


def checked_dtype(observation_dtype: Any) -> Any:
    for dtype in (np.dtype(np.int8), np.dtype(np.float32)):
        if observation_dtype in (dtype.name, dtype.type) or observation_dtype is dtype:
            return dtype
    shown = printable(repr(observation_dtype), 40)
    raise ValueError(f"observation_dtype must be 'int8' or 'float32', not {shown}")


def as_int8(values: ArrayLike, rule: str) -> Array:
    """`values` as int8 if that changes none of them; else a ValueError that begins with `rule`."""
    given = np.asarray(values)
    if given.dtype == np.int8:
        return given
    if given.dtype.kind not in "biufO" or isinstance(values, dict):
        raise ValueError(f"{rule}; got {printable(repr(values), 40)}")
    try:
        with np.errstate(invalid="ignore"):
            converted = given.astype(np.int8)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{rule}; got {printable(repr(values), 40)}") from None
    if given.dtype != bool and (changed := converted != given).any():
        raise ValueError(f"{rule}; got the value {printable(given[changed][0], 40)}")
    return converted


def as_observation(values: ArrayLike) -> Array:
    rule = "an observation holds small whole numbers, as the env gave them, not scaled or shifted"
    return as_int8(values, rule)


def as_mask(values: ArrayLike) -> Array:
    rule = (
        "a mask holds 1 for a legal action and 0 for the others (of an additive one, pass `== 0`)"
    )
    mask = as_int8(values, rule)
    if mask.size and mask.view(np.uint8).max() > 1:
        raise ValueError(f"{rule}; got the value {mask[mask.view(np.uint8) > 1][0]}")
    return mask

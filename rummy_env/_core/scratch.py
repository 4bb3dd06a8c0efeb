"""Scratch space for the kernels, which never allocate."""

import threading
from typing import Any

import numpy as np

from rummy_env._core.jit import Array


class _Arrays(threading.local):
    def __init__(self) -> None:
        self.by_type: dict[int, Array] = {}


_arrays = _Arrays()


def scratch(dtype: np.dtype[Any]) -> Array:
    """The calling thread's own one-element array of a module-level `dtype`."""
    try:
        return _arrays.by_type[id(dtype)]
    except KeyError:
        return _arrays.by_type.setdefault(id(dtype), np.zeros(1, dtype))

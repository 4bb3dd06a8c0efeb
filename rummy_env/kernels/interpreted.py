"""Records and arrays as kernels see them, for running a kernel as plain Python.

numpy would compute with an `int8` field in eight bits, where numba widens it. These give Python's
own numbers instead, and cut a number to size when it is stored.
"""

from collections.abc import Callable
from typing import Any

import numpy as np


def _wrapped(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_wrapped, value))
    if isinstance(value, np.ndarray | np.void):
        return Items(value) if isinstance(value, np.ndarray) else Fields(value)
    return value.item() if isinstance(value, np.generic) else value


class Items:
    """An array."""

    raw: Any

    def __init__(self, raw: Any) -> None:
        self.__dict__.update(raw=raw, shape=raw.shape)

    def __len__(self) -> int:
        return len(self.raw)

    def __getitem__(self, index: Any) -> Any:
        return _wrapped(self.raw[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        kind = self.raw[index].dtype
        self.raw[index] = value.raw if isinstance(value, Items) else np.array(value).astype(kind)


class Fields(Items):
    """A record."""

    __getattr__, __setattr__ = Items.__getitem__, Items.__setitem__


def interpreted(entry: Callable[..., Any]) -> Callable[..., Any]:
    """The entry as `NUMBA_DISABLE_JIT=1` runs it. The random generator overflows on purpose."""
    return np.errstate(over="ignore")(lambda *arguments: entry(*_wrapped(arguments)))

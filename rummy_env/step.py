"""The arrays into which a batch writes a step: new ones, or the caller's."""

import functools
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from rummy_env.kernels.jit import Array
from rummy_env.spaces import Spec

BOOL, INT8, INT64, FLOAT32 = map(np.dtype, (bool, np.int8, np.int64, np.float32))


class BatchStep(NamedTuple):
    """The result of a step, with one row per game."""

    observation: Array
    """The observation of the seat to move. After an automatic reset, it belongs to the new game."""
    action_mask: Array
    player: Array
    """The seat to move."""
    rewards: Array
    """Every seat's reward, of shape (games, players). It is zero until a game ends."""
    terminated: Array
    truncated: Array


class Layout:
    """The shape and dtype of each array of a step of `rows` games."""

    def __init__(self, rows: int, spaces: Spec, players: int, dtype: np.dtype[Any]) -> None:
        self.arrays = [
            ((rows, spaces.observation_size), dtype),
            ((rows, spaces.num_actions), INT8),
            ((rows,), INT64),
            ((rows, players), FLOAT32),
            ((rows,), BOOL),
            ((rows,), BOOL),
        ]
        boolean_mask = list(self.arrays)
        boolean_mask[1] = (rows, spaces.num_actions), BOOL
        self._accepted = self.arrays, boolean_mask

    def new(self) -> BatchStep:
        return BatchStep._make(starmap(np.empty, self.arrays))

    def checked(self, out: BatchStep) -> BatchStep:
        """Kernels check no bounds, so this must. It takes less time than `new`."""
        if not isinstance(out, BatchStep):
            raise ValueError(f"out must be a BatchStep, not a {type(out).__name__}")
        try:
            fits = [(x.shape, x.dtype) for x in out if x.flags.carray] in self._accepted
        except AttributeError:
            fits = False
        if not fits:
            raise ValueError(self._why_unfit(out))
        if np.may_share_memory(out.terminated, out.truncated):
            raise ValueError("out.terminated and out.truncated must be separate arrays")
        return out

    def _why_unfit(self, out: BatchStep) -> str:
        for name, array, *accepted in zip(out._fields, out, *self._accepted, strict=True):
            if not isinstance(array, np.ndarray):
                found = f"a {type(array).__name__} (of a torch tensor, pass tensor.numpy())"
            elif (array.shape, array.dtype) not in accepted:
                found = f"{array.dtype} of shape {array.shape}"
                if name == "observation":
                    found += " (the batch's observation_dtype can be int8 or float32)"
            elif not array.flags.writeable:
                found = "a read-only one"
            elif not array.flags.carray:
                found = "one with gaps between its values"
            else:
                continue
            shape, dtype = accepted[0]
            return f"out.{name} must be a contiguous {dtype} array of shape {shape}, not {found}"
        raise AssertionError("every array fits")


layout_of = functools.lru_cache(maxsize=1024)(Layout)

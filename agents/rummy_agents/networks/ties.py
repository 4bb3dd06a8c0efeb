"""Breaking ties by the order of the actions, and never by rounding.

A network rates moves alike that differ only in their suit. The last bits of its outputs depend on
the other rows of the batch and on the processor, so scores this close count as equal.
"""

import numpy as np

from rummy_env.kernels.jit import Array

TIE = 1e-4
"""In logits. Rounding moves those of the shipped networks by up to 2e-5."""


def leveled(logits: Array, offsets: Array) -> Array:
    """Ragged logits in which those that tie with their decision's highest equal it."""
    highest = np.repeat(np.maximum.reduceat(logits, offsets[:-1]), np.diff(offsets))
    return np.where(logits > highest - TIE, highest, logits)


def likeliest(chances: Array) -> Array:
    """Each row's most probable action; the first of those that tie."""
    return np.asarray((chances >= chances.max(axis=1, keepdims=True) * (1 - TIE)).argmax(axis=1))


def ranked(chances: Array) -> Array:
    """Each row's actions from the most probable on; those that tie in their own order."""
    order = np.argsort(-chances, axis=-1, kind="stable")
    falling = np.take_along_axis(chances, order, -1)
    drops = falling[..., 1:] < falling[..., :-1] * (1 - TIE)
    ranks = np.concatenate([np.zeros_like(order[..., :1]), drops.cumsum(axis=-1)], axis=-1)
    return np.take_along_axis(order, np.lexsort((order, ranks)), -1)

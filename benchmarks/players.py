"""The random player that every contender is given, so that choosing costs them all the same."""

import numpy as np
from numba import njit
from numpy.typing import NDArray


@njit(cache=True)
def pick(mask: NDArray[np.int8], chance: float) -> int:
    """The legal action that lies at the fraction `chance` of the way through the legal ones."""
    legal = np.int16(0)
    for action in range(len(mask)):
        legal = np.int16(legal + mask[action])
    skip = int(chance * legal)
    # Masks are mostly zero, so pass over eight entries at a time where possible.
    words = mask[: len(mask) // 8 * 8].view(np.int64)
    for word in range(len(words) + 1):
        if word == len(words) or words[word]:
            for action in range(8 * word, min(8 * word + 8, len(mask))):
                skip -= mask[action]
                if skip < 0:
                    return action
    raise ValueError("no action is legal")


@njit(cache=True)
def pick_rows(masks: NDArray[np.int8], chances: NDArray[np.float64]) -> NDArray[np.int64]:
    actions = np.empty(len(masks), np.int64)
    for row in range(len(masks)):
        actions[row] = pick(masks[row], chances[row])
    return actions

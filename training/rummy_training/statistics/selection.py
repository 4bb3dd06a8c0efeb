"""Choosing one of a run's snapshots, without choosing its luck."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from rummy_training.statistics.means import Mean


def best_snapshot(by_deal: Sequence[ArrayLike]) -> int:
    """The index of the last snapshot, unless an earlier one is clearly better.

    Each snapshot, oldest first, has a mean result for each of the same deals. The leads over the
    last one are paired by deal, and their intervals hold for all snapshots together. Of the clear
    leads, the largest wins.
    """
    results = np.asarray(by_deal, float)
    last, deals = len(results) - 1, results.shape[1]
    if last == 0:
        return 0
    swing = 2 * np.sqrt(np.square(results).mean())  # between a good deal and a bad one
    leads = Mean.over_deals((results[:last] - results[last]).T, swing / deals)
    low, _ = leads.ends(claims=last)
    return int(np.where(low > 0, leads.value, 0).argmax()) if (low > 0).any() else last

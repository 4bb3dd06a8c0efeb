"""Head to head: each entrant's results beside each other one's, at the tables that they shared."""

from typing import Any

import numpy as np

from rummy_training.arena.rows import Array
from rummy_training.statistics.intervals import Sample, margin, padded, ratio, score_swing, wilson


def matchups(sample: Sample) -> dict[str, Array]:
    """Columns with a row for each pair (i, j) of entrants, at `i * size + j`."""
    wins, scores, entrant = sample.wins, sample.rows["score"], sample.entrant
    sums: list[Any] = [0] * 4
    for shift in range(1, sample.schedule.players):
        other, its_wins, its_scores = (np.roll(x, shift, axis=1) for x in (entrant, wins, scores))
        apart = 1.0 * (entrant != other)
        for place, values in enumerate([1, scores - its_scores, wins, wins + its_wins]):
            sums[place] += sample.by_deal(
                entrant * sample.size + other, values * apart, sample.size**2
            )
    seats, gaps, own_wins, both_wins = sums
    lead, error, deals = _ratio_over_deals(gaps, seats)
    reach = padded(margin(error, deals), deals * sample.schedule.players, score_swing(sample))
    share, error, decided = _ratio_over_deals(own_wins, both_wins)
    low, high = wilson(share, error, decided)
    return {
        "deals": deals,
        "score_lead": lead,
        "score_low": lead - reach,
        "score_high": lead + reach,
        "win_share": share,
        "win_low": np.where(decided == 1, 0, low),
        "win_high": np.where(decided == 1, 1, high),
    }


def _ratio_over_deals(top: Any, bottom: Any) -> tuple[Array, Array, Array]:
    """The ratio of two columns' totals, its standard error by the delta method, and its deals."""
    total, deals = bottom.sum(axis=0), (bottom > 0).sum(axis=0)
    value = ratio(top.sum(axis=0), total)
    tt, tb, bb = ((a * b).sum(axis=0) for a, b in ((top, top), (top, bottom), (bottom, bottom)))
    misfit = np.maximum(tt - 2 * value * tb + value**2 * bb, 0)
    return value, ratio(np.sqrt(misfit * ratio(deals, deals - 1)), total), deals

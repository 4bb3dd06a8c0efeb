"""Bradley-Terry ratings on the Elo scale, and the head-to-head counts that they are fitted to.

A game's winner beats each other seat, and the losers are not ranked among themselves: in Robbers'
the strongest play holds the most cards when it loses. If a seat wins in proportion to its
strength, then whenever one of two seats wins, the odds between them are those of Bradley-Terry,
whoever else is at the table. So the ratings do not depend on which opponents an entrant drew.
"""

from typing import Any

import numpy as np

from rummy_training.statistics.estimate import MISS, Estimate
from rummy_training.statistics.means import Mean, ratio
from rummy_training.statistics.measures import Array
from rummy_training.statistics.sample import Sample

ELO = 400 / np.log(10)
PRIOR_WINS = 0.5  # one drawn game for everybody keeps the rating of a hopeless entrant finite
_SLOPE = 4 * ELO  # of the rating against the share of wins, at even odds


class Ratings:
    """Each player's `rating` with its interval from `low` to `high`, by a bootstrap over deals."""

    def __init__(self, sample: Sample) -> None:
        self._sample, size = sample, sample.size
        pairs, prior = _wins_by_pair(sample)
        beats = pairs.sum(axis=0).reshape(size, size)  # [i, j]: the wins of i at tables with j
        strength = fit((beats + prior)[None], np.zeros(size))[0]
        chunks = (totals.reshape(-1, size, size) for (totals,) in sample.resample(pairs))
        resampled = np.concatenate([fit(chunk + prior, strength) for chunk in chunks])

        played = sample.deals_played > 0
        anchor = played & (np.arange(size) >= size - (sample.schedule.field or size))
        self.rating, self._resampled = (_elo(x, anchor, played) for x in (strength, resampled))
        means = _mean(self.rating, self._resampled, sample.deals_played, sample.games)
        reach = means.widened(sample.widening).margin()
        # Resampling cannot produce a win or a loss that never happened, so it understates these.
        never_won, never_lost = beats.sum(axis=1) == 0, beats.sum(axis=0) == 0
        unseen_wins = -np.log(MISS / 2)
        reach = reach + (never_won | never_lost) * ELO * np.log1p(unseen_wins / PRIOR_WINS)
        self.low = np.where(never_won & played, -np.inf, self.rating - reach)
        self.high = np.where(never_lost & played, np.inf, self.rating + reach)
        if sample.schedule.field == 1 and played[-1]:
            self.low[-1] = self.high[-1] = 0  # the anchor

    def lead(self, player: int, other: int) -> Estimate:
        """One player's rating minus another's."""
        pair, value = [player, other], float(self.rating[player] - self.rating[other])
        # A rating without a bound leaves the difference without one, and widens its other side.
        if np.isinf([self.low[pair], self.high[pair]]).any():
            low, high = self.low[player] - self.high[other], self.high[player] - self.low[other]
            return Estimate(value, float(low), float(high))
        gaps = self._resampled[:, [player]] - self._resampled[:, [other]]
        deals, games = self._sample.deals_played[pair].min(), self._sample.games[pair].min()
        return (
            _mean(np.array([value]), gaps, deals, games)[0]
            .widened(self._sample.widening)
            .estimate()
        )


def _wins_by_pair(sample: Sample) -> tuple[Any, Array]:
    """The wins of i at tables with j, by deal and at `i * size + j`, and the prior's wins."""
    size, wins, shifts = sample.size, sample.values["win"], range(1, sample.schedule.players)
    met = np.zeros((size, size), bool)
    pairs: Any = 0
    for shift in shifts:
        other = np.roll(sample.entrant, shift, axis=1)
        met[sample.entrant, other] = True
        beaten = wins * (sample.entrant != other) / len(shifts)
        pairs += sample.sums(sample.entrant * size + other, beaten, size * size)
    np.fill_diagonal(met, False)
    rivals = np.maximum(met.sum(axis=1), 1)
    return pairs, PRIOR_WINS * met / np.minimum.outer(rivals, rivals)


def _mean(value: Array, resampled: Array, deals: Any, games: Any) -> Mean:
    spread = np.ma.masked_invalid(resampled).std(axis=0).filled(np.nan)
    error = spread * np.sqrt(ratio(deals, deals - 1))
    return Mean(value, error, deals, _SLOPE / np.maximum(games, 1))


def fit(beats: Array, start: Array) -> Array:
    """Maximum-likelihood log strengths for a stack of win matrices, by Newton's method."""
    strength = np.tile(start, (len(beats), 1))
    games = beats + beats.transpose(0, 2, 1)
    identity = np.eye(len(start))
    for _ in range(200):
        chance = 1 / (1 + np.exp(strength[:, None, :] - strength[:, :, None]))
        slope = (beats - games * chance).sum(axis=2)
        bend = games * chance * (1 - chance)
        # Only differences of strength matter; the small ridge settles their common level.
        curvature = identity * (bend.sum(axis=2)[:, :, None] + 1e-6) - bend
        step = np.linalg.solve(curvature, slope[:, :, None])[:, :, 0]
        strength += step / np.maximum(np.ptp(step, axis=1, keepdims=True), 1)
        if np.ptp(step, axis=1).max() < 1e-6:
            break
    return strength


def _elo(strength: Array, anchor: Array, played: Array) -> Array:
    """Elo points above the anchors' mean strength, which a hopeless entrant hardly moves."""
    mean = ratio(np.exp(strength)[..., anchor].sum(axis=-1, keepdims=True), anchor.sum())
    return np.where(played, ELO * (strength - np.log(mean)), np.nan)

"""Bradley-Terry ratings on the Elo scale, and the head-to-head counts that they are fitted to.

A game's winner beats each other seat, and the losers are not ranked among themselves: in Robbers'
the strongest play holds the most cards when it loses. If a seat wins in proportion to its
strength, then whenever one of two seats wins, the odds between them are those of Bradley-Terry,
whoever else is at the table. So the ratings do not depend on which opponents an entrant drew.
"""

from dataclasses import dataclass

import numpy as np

from rummy_training.arena.rows import Array
from rummy_training.statistics.intervals import UNSEEN_WINS, Sample, margin, ratio

ELO = 400 / np.log(10)
PRIOR_WINS = 0.5  # one drawn game for everybody keeps the rating of a hopeless entrant finite


@dataclass(frozen=True)
class Ratings:
    rating: Array
    low: Array
    high: Array
    first: Array  # the share of resamples in which the entrant is rated highest
    resampled: Array
    beats: Array  # [i, j]: the wins of i at tables with j


def rate(sample: Sample) -> Ratings:
    size = sample.size
    others = [np.roll(sample.entrant, shift, axis=1) for shift in range(1, sample.schedule.players)]
    met = np.zeros((size, size), bool)
    pairs = sample.by_deal(sample.entrant, np.zeros_like(sample.wins), size * size)
    for other in others:
        met[sample.entrant, other] = True
        wins = sample.wins * (sample.entrant != other) / len(others)
        pairs = pairs + sample.by_deal(sample.entrant * size + other, wins, size * size)
    np.fill_diagonal(met, False)
    rivals = np.maximum(met.sum(axis=1), 1)
    prior = PRIOR_WINS * met / np.minimum.outer(rivals, rivals)
    beats = pairs.sum(axis=0).reshape(size, size)

    played = sample.deals_played > 0
    anchor = played & (np.arange(size) >= size - (sample.schedule.field or size))
    strength = fit((beats + prior)[None], np.zeros(size))[0]
    chunks = (totals.reshape(-1, size, size) for (totals,) in sample.resample(pairs))
    resampled = np.concatenate([fit(chunk + prior, strength) for chunk in chunks])
    rating, resampled = (_elo(x, anchor, played) for x in (strength, resampled))

    reach = margin(sample.standard_error(resampled), sample.deals_played)
    # Resampling cannot produce a win or a loss that never happened, so it understates these.
    never_won, never_lost = beats.sum(axis=1) == 0, beats.sum(axis=0) == 0
    reach = reach + (never_won | never_lost) * ELO * np.log1p(UNSEEN_WINS / PRIOR_WINS)
    low = np.where(never_won & played, -np.inf, rating - reach)
    high = np.where(never_lost & played, np.inf, rating + reach)
    if sample.schedule.field == 1 and played[-1]:
        low[-1] = high[-1] = 0  # the anchor
    return Ratings(rating, low, high, sample.share_first(resampled), resampled, beats)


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

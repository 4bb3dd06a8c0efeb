"""Head to head: each player's results beside each other one's, at the tables that they shared."""

from dataclasses import replace
from typing import Any

import numpy as np

from rummy_training.statistics.means import Mean
from rummy_training.statistics.sample import Sample


def matchups(sample: Sample) -> dict[str, Mean]:
    """By measure, a mean for each pair (i, j) of players, at `i * size + j`.

    For the score it is i's lead over j. For wins it is i's share of the games that one of the two
    won.
    """
    wins, scores, entrant = sample.values["win"], sample.values["score"], sample.entrant
    sums: list[Any] = [0] * 4
    for shift in range(1, sample.schedule.players):
        other, its_wins, its_scores = (np.roll(x, shift, axis=1) for x in (entrant, wins, scores))
        pair, apart = entrant * sample.size + other, 1.0 * (entrant != other)
        for place, values in enumerate([1, scores - its_scores, wins, wins + its_wins]):
            sums[place] += sample.sums(pair, values * apart, sample.size**2)
    seats, gaps, own_wins, both_wins = sums
    games = (seats > 0).sum(axis=0) * sample.schedule.players
    each_game = 1 / np.maximum(games, 1)
    swings = np.maximum.outer(sample.swings["score"], sample.swings["score"]).ravel()
    share = Mean.of_ratio(own_wins, both_wins, each_game).widened(sample.widening)
    return {
        "score": Mean.of_ratio(gaps, seats, swings * each_game).widened(sample.widening),
        "win": replace(share, is_share=True, par=0.5),
    }

"""A tournament's statistics as DataFrames."""

from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from rummy_training.arena.played import Played
from rummy_training.statistics import measures
from rummy_training.statistics.matchups import matchups
from rummy_training.statistics.means import Mean, ratio
from rummy_training.statistics.measures import MEASURES, Array
from rummy_training.statistics.pairings import Pairings
from rummy_training.statistics.ratings import Ratings
from rummy_training.statistics.sample import Sample


class Tables:
    """Every order and every comparison follows `measure`. `Results` adds the ways to show them."""

    def __init__(self, played: Played, measure: str | None = None) -> None:
        self.played, self.schedule = played, played.schedule
        self.measure = measures.choose(measure or played.measure, self.schedule.options)
        self._labels = pd.Index(self.schedule.labels, name="entrant")

    @cached_property
    def games(self) -> pd.DataFrame:
        """One row for each seat of each game. The statistics use only the `counted` rows."""
        rows, players = self.played.rows, self.schedule.players

        def each_seat(values: Array) -> Array:
            return np.repeat(values, players)

        opening = rows["opening_turn"].ravel()
        columns = {
            "game": each_seat(rows["game"]),
            "deal": each_seat(self.schedule.deal_of(rows["game"])),
            "seed": each_seat(rows["seed"]),
            "seat": np.tile(np.arange(players), len(rows["game"])),
            "entrant": pd.Categorical.from_codes(rows["entrant"].ravel(), self._labels),
            **{key: measure.of_seats(rows).ravel() for key, measure in MEASURES.items()},
            "opening_turn": pd.arrays.IntegerArray(opening.copy(), opening == 0),
            "rummy": (rows["won"] & ~rows["forfeit"] & rows["rummy"][:, None]).ravel(),
            **{
                name: each_seat(rows[name]) for name in ("turns", "blocked", "truncated", "counted")
            },
            "forfeit": rows["forfeit"].ravel(),
        }
        return pd.DataFrame(columns)

    @cached_property
    def ranking(self) -> list[str]:
        """The entrants, best first. A field is no entrant."""
        return [self.schedule.labels[entrant] for entrant in self.sample.ranking(self.measure)]

    @cached_property
    def standings(self) -> pd.DataFrame:
        """One row for each entrant, in the order of `ranking`."""
        sample, ratings, entrants = self.sample, self.ratings, self.schedule.challengers
        firsts = {key: sample.share_first(key) for key in MEASURES}
        columns = {
            "games": sample.games,
            **_columns(sample.means),
            "rating": ratings.rating,
            "rating_low": ratings.low,
            "rating_high": ratings.high,
            "first": firsts[self.measure],
        }
        if self.schedule.round_robin:
            columns["nash"], columns["nash_share"] = self.duels[self.measure].nash()
        columns |= {f"{key}_first": first for key, first in firsts.items()}
        columns = {name: column[:entrants] for name, column in columns.items()}
        return pd.DataFrame(columns, self._labels[:entrants]).loc[self.ranking]

    @cached_property
    def matchups(self) -> pd.DataFrame:
        """One row for each ordered pair of players, from the games in which both played."""
        lead, share = self.meetings["score"], self.meetings["win"]
        columns = {"deals": lead.deals, "score_lead": lead.value}
        columns["score_low"], columns["score_high"] = lead.ends()
        columns["win_share"] = share.value
        columns["win_low"], columns["win_high"] = share.ends()
        pairs = pd.MultiIndex.from_product([self._labels] * 2, names=["entrant", "against"])
        return pd.DataFrame(columns, pairs)[lead.deals > 0]

    @cached_property
    def head_to_head(self) -> pd.DataFrame:
        """The row's lead in score over the column, or its share of the games that either won."""
        values = self.meetings[self.measure].value.reshape(len(self._labels), -1)
        table = pd.DataFrame(values, self._labels, self._labels.rename("against"))
        return table.loc[self._everybody, self._everybody]

    @cached_property
    def play(self) -> pd.DataFrame:
        """Statistics of each player's style, as means over the games that it played out."""
        rows, entrant = self.sample.rows, self.sample.entrant
        opened = rows["opening_turn"] > 0

        def total(values: Any) -> Array:
            weights = (values * ~rows["forfeit"]).ravel()
            return np.bincount(entrant.ravel(), weights, len(self._labels))

        seats = total(1)
        columns = {
            "turns": ratio(total(rows["turns"][:, None]), seats),
            "opened": ratio(total(opened), seats),
            "opening_turn": ratio(total(rows["opening_turn"]), total(opened)),
            "rummy": ratio(total(rows["won"] & rows["rummy"][:, None]), seats),
            "blocked": ratio(total(rows["blocked"][:, None]), seats),
            "truncated": ratio(total(rows["truncated"][:, None]), seats),
        }
        return pd.DataFrame(columns, self._labels).loc[self._everybody]

    @cached_property
    def cost(self) -> pd.DataFrame:
        """Each player's mean seconds per decision, and mean decisions per call of `act`."""
        seconds, decisions, calls = self.played.cost.T
        columns = {"seconds": ratio(seconds, decisions), "batch": ratio(decisions, calls)}
        return pd.DataFrame(columns, self._labels).loc[self._everybody]

    @cached_property
    def pairings(self) -> pd.DataFrame:
        """In a round robin, a row for each entrant alone against each field. Otherwise empty."""
        pairs = list(permutations(self.ranking, 2)) if self.schedule.round_robin else []
        index = pd.MultiIndex.from_tuples(pairs, names=["entrant", "field"])
        if not pairs:
            names = ["games", *_columns(self.sample.means)]
            return pd.DataFrame(index=index, columns=names, dtype=float)
        cells = tuple(np.transpose(list(permutations(self.sample.ranking(self.measure), 2))))
        means = {key: duels.means()[cells] for key, duels in self.duels.items()}
        games = self.sample.deals * self.schedule.players
        return pd.DataFrame({"games": games, **_columns(means)}, index)

    @cached_property
    def cycles(self) -> list[list[str]]:
        """In a round robin, lists of entrants in which each clearly beats the next, in a cycle."""
        found = self.duels[self.measure].cycles() if self.schedule.round_robin else []
        return [[self.schedule.labels[entrant] for entrant in cycle] for cycle in found]

    @cached_property
    def sample(self) -> Sample:
        return Sample(self.played)

    @cached_property
    def ratings(self) -> Ratings:
        return Ratings(self.sample)

    @cached_property
    def meetings(self) -> dict[str, Mean]:
        return matchups(self.sample)

    @cached_property
    def duels(self) -> dict[str, Pairings]:
        return {key: Pairings(self.sample, key) for key in MEASURES}

    @property
    def _everybody(self) -> list[str]:
        return [*self.ranking, *self.schedule.labels[self.schedule.challengers :]]


def _columns(means: dict[str, Mean]) -> dict[str, Array]:
    columns = {}
    for key, mean in means.items():
        columns[MEASURES[key].column] = mean.value
        columns[f"{key}_low"], columns[f"{key}_high"] = mean.ends()
    return columns

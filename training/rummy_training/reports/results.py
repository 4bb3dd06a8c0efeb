"""A tournament's results."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from rummy_env import Record, spec
from rummy_env._util.checks import whole_number
from rummy_env._util.files import StrPath, printable, write_atomic
from rummy_env.datasets import Decisions, decisions
from rummy_training.arena import folder as stored
from rummy_training.reports import tournament
from rummy_training.reports.document import Document
from rummy_training.reports.evaluation import Comparison, Evaluation
from rummy_training.reports.incidents import Incidents
from rummy_training.reports.report import DataReport
from rummy_training.reports.writers.data import csv, plain
from rummy_training.statistics.tables import Tables

SUMMARY = {"format": "rummy-tournament-summary", "version": 2}


class Results(Tables, DataReport):
    """The result of `tournament`. `Results.load` opens a stored one, even if it is unfinished."""

    @classmethod
    def load(cls, folder: StrPath, *, measure: str | None = None) -> Self:
        return cls(stored.load(folder), measure)

    @property
    def complete(self) -> bool:
        """Whether every game has been played."""
        return self.played.complete

    @cached_property
    def verdict(self) -> str:
        """In words, whether the leader's lead is clear, and if not what would resolve it."""
        return tournament.verdict(self)

    @cached_property
    def warnings(self) -> list[str]:
        """The clear results of a round robin that no single ranking can express."""
        return tournament.warnings(self)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """A row for each entrant and kind of failure. One that was left out has no first game."""
        return Incidents.of(self.played).frame()

    def failure_record(self, entrant: str, kind: str | None = None) -> Record:
        """The game of an entrant's first failure, or first of a kind, up to the failing move."""
        own = [x for x in self.played.failures if x.entrant == entrant and kind in (None, x.kind)]
        if not own:
            raise ValueError(f"{printable(entrant)} has no such row in failures")
        return self.played.failure_record(min(own, key=lambda failure: failure.game or 0))

    @property
    def fallbacks(self) -> dict[str, float]:
        """For each language model that played, the share of its moves that were fallbacks."""
        return Incidents.of(self.played).shares()

    def transcripts(self, entrant: str) -> pd.DataFrame:
        """A row for each call of a language model: its prompt, its reply and what came of it."""
        return pd.DataFrame(self.played.transcripts(self.schedule.labels[self._index(entrant)]))

    def evaluation(self, entrant: str) -> Evaluation:
        """One entrant's results, as `evaluate` returns them."""
        return Evaluation.of(self.played, self.measure, self._index(entrant), self.sample)

    def compare(self, entrant: str, other: str) -> Comparison:
        """The lead of `entrant` over `other`. It is paired by deal, so shared luck cancels out."""
        pair = self._index(entrant), self._index(other)
        return Comparison.of(self.played, self.sample, self.ratings, self.measure, pair)

    def record(self, game: int) -> Record:
        """The `Record` of a game, given its number in `games`. It includes the players' names."""
        return self.played.record(whole_number("game", game, 0, self.schedule.games - 1))

    def decisions(
        self, entrant: str | None = None, *, games: Iterable[int] | None = None, history: int = 0
    ) -> Decisions:
        """The decisions of one entrant or of all, in some games or in all that are finished.

        Its `game` holds the games' numbers in `Results.games`. Forfeited seats are left out.
        """
        rows = self.played.rows
        seated = ~rows["forfeit"]
        if entrant is not None:
            seated &= rows["entrant"] == self._index(entrant)
        seats = dict(zip(rows["game"].tolist(), seated, strict=True))
        numbers = [n for n in seats if seats[n].any()] if games is None else list(games)
        if not numbers:
            raise ValueError("there are no finished games to take decisions from")
        found = decisions([self.record(number) for number in numbers], history=history)
        wanted = np.array([seats[number] for number in numbers])[found.game, found.seat]
        found = replace(found, game=np.array(numbers)[found.game])
        return found if wanted.all() else found[wanted]

    def document(self) -> Document:
        return tournament.document(self)

    def to_dict(self, *, cost: bool = False) -> dict[str, Any]:
        """The settings, the provenance and the statistics, as JSON data.

        It leaves out `games`. Timings differ between identical runs, so they are included only with
        `cost=True`.
        """
        schedule = self.schedule
        data = {
            **SUMMARY,
            "variant": schedule.variant,
            "env_id": spec(schedule.variant).env_id,
            "options": schedule.options,
            "schedule": schedule.kind,
            "field": schedule.labels[schedule.challengers :],
            "seed": schedule.seed,
            "games": len(self.played.rows["game"]),
            "planned_games": schedule.games,
            "counted_games": len(self.sample.rows["game"]),
            "deals": self.sample.deals,
            "par": 1 / schedule.players,
            "measure": self.measure,
            "ranking": self.ranking,
            "verdict": self.verdict,
            "standings": self.standings,
            "head_to_head": self.head_to_head,
            "play": self.play,
            "matchups": self.matchups,
            "pairings": self.pairings,
            "cycles": self.cycles,
            "warnings": self.warnings,
            **Incidents.of(self.played).to_dict(),
            "provenance": self.played.provenance,
        }
        if cost:
            data["cost"] = self.cost
        return dict(plain(data))

    def to_csv(self, path: StrPath) -> Path:
        """Write `games` as CSV. A label that looks like a formula gets a leading apostrophe."""
        return write_atomic(path, csv(self.games, "entrant"))

    def _index(self, entrant: str) -> int:
        if entrant not in self.schedule.labels:
            known = printable(", ".join(self.schedule.labels), limit=1000)
            raise ValueError(f"there is no entrant {printable(entrant)!r}; there are {known}")
        return self.schedule.labels.index(entrant)

"""A tournament's results, and the files that they can be written to."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from rummy_env import Record
from rummy_env._util.checks import whole_number
from rummy_env._util.files import StrPath, write_atomic
from rummy_env.datasets import Decisions, decisions
from rummy_training.arena.store import Store
from rummy_training.reports import markup, text
from rummy_training.reports.cells import as_text
from rummy_training.statistics.tables import ResultFrames


class Results(ResultFrames):
    """The result of `tournament`. `Results.load` opens a stored one, even if it is unfinished."""

    @classmethod
    def load(cls, folder: StrPath, *, measure: str | None = None) -> Self:
        return cls(Store.open(folder), measure)

    def record(self, game: int) -> Record:
        """The `Record` of a game, given its number in `games`. It includes the players' names."""
        return self._store.record(whole_number("game", game, 0, self._schedule.games - 1))

    def decisions(
        self, entrant: str | None = None, *, games: Iterable[int] | None = None, history: int = 0
    ) -> Decisions:
        """The decisions of one entrant or of all, in some games or in all that are finished.

        Its `game` holds the games' numbers in `Results.games`.
        """
        rows = self._rows
        seated = np.ones(rows["entrant"].shape, bool)
        if entrant is not None:
            seated = rows["entrant"] == self._index(entrant)
        seats = dict(zip(rows["game"].tolist(), seated, strict=True))
        numbers = [n for n in seats if seats[n].any()] if games is None else list(games)
        if not numbers:
            raise ValueError("there are no finished games to take decisions from")
        found = decisions([self.record(number) for number in numbers], history=history)
        wanted = np.array([seats[number] for number in numbers])[found.game, found.seat]
        found = replace(found, game=np.array(numbers)[found.game])
        return found if wanted.all() else found[wanted]

    def to_json(self, path: StrPath) -> Path:
        return write_atomic(path, json.dumps(self.to_dict(), indent=2) + "\n")

    def to_csv(self, path: StrPath) -> Path:
        """Write `games` as CSV. A label that looks like a formula gets a leading apostrophe."""
        return write_atomic(path, markup.csv(self.games, "entrant"))

    def to_html(self, path: StrPath) -> Path:
        """Write a self-contained HTML report with plots."""
        from rummy_training.reports import tournament as report  # which imports matplotlib

        return write_atomic(path, report.page(self))

    def __repr__(self) -> str:
        return as_text(text.summary(self))

    def _repr_html_(self) -> str:
        return markup.in_notebook(text.summary(self, named=True))

"""A tournament's results, and the files that they can be written to."""

import json
from pathlib import Path
from typing import Self

from rummy_env import Record
from rummy_env.checks import whole_number
from rummy_env.files import StrPath, write_atomic
from rummy_training.arena import report, text
from rummy_training.arena.store import Store
from rummy_training.arena.tables import Tables

FORMULA_STARTS = ("=", "+", "-", "@")


class Results(Tables):
    """What `tournament` returns. `Results.load` opens a stored one, finished or not."""

    @classmethod
    def load(cls, folder: StrPath) -> Self:
        return cls(Store.open(folder))

    def record(self, game: int) -> Record:
        """The record of a game, by its number in `games`. It names the players."""
        return self._store.record(whole_number("game", game, 0, self._schedule.games - 1))

    def to_json(self, path: StrPath) -> Path:
        return write_atomic(path, json.dumps(self.to_dict(), indent=2) + "\n")

    def to_csv(self, path: StrPath) -> Path:
        """Write `games`. A label that a spreadsheet would take for a formula gets an apostrophe."""
        # Marking those that start with the apostrophe too keeps distinct labels distinct.
        marked = ["'" * label.startswith((*FORMULA_STARTS, "'")) + label for label in self._labels]
        table = self.games.assign(entrant=self.games["entrant"].cat.rename_categories(marked))
        return write_atomic(path, table.to_csv(index=False, lineterminator="\n"))

    def to_html(self, path: StrPath) -> Path:
        """Write a report with plots, as one file that needs no other."""
        return write_atomic(path, report.page(self))

    def __repr__(self) -> str:
        return text.summary(self)

"""A sweep's results, and the files for a paper that they are written to."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

from rummy_env._util.checks import suggestion
from rummy_env._util.files import StrPath, printable, user_path, write_atomic
from rummy_training import sweep_folder
from rummy_training.learning import Run
from rummy_training.reports import pictures
from rummy_training.reports.document import Document
from rummy_training.reports.report import DataReport
from rummy_training.reports.results import Results
from rummy_training.reports.writers.data import csv, plain
from rummy_training.sweeps import report
from rummy_training.sweeps.tables import CLOCKS, Tables

PICTURES = ("pdf", "svg", "png")


class Sweep(Tables, DataReport):
    """What `sweep` returns. `Sweep.load` opens a finished one.

    `runs` are its run folders, and `results` is the tournament of their final games.
    """

    def __init__(self, folder: StrPath, measure: str | None = None) -> None:
        self.folder = user_path(folder)
        self._stored = stored = sweep_folder.finished(self.folder)
        results = Results.load(stored.games, measure=measure or stored.measure)
        labels = {sweep_folder.run_label(*key) for key in stored.runs}
        if not (results.complete and labels <= set(results.ranking)):
            raise ValueError(
                f"{printable(self.folder)} holds no finished sweep: "
                "to finish it, repeat its call with resume"
            )
        super().__init__({key: Run(path) for key, path in stored.runs.items()}, results)

    @classmethod
    def load(cls, folder: StrPath, *, measure: str | None = None) -> Self:
        return cls(folder, measure)

    @property
    def verdict(self) -> str:
        """In words, each arm against the first, and how many seeds would resolve a close one."""
        return report.verdict(self)

    def document(self) -> Document:
        curves = [
            pictures.plot("Learning curves by steps", lambda _: self.plot(x="steps")),
            pictures.plot("Learning curves by time", lambda _: self.plot(x="seconds")),
        ]
        return report.document(self, self._stored, curves)

    def plot(
        self,
        path: StrPath | None = None,
        *,
        y: str | None = None,
        x: str = "steps",
        arms: Sequence[str] | None = None,
        axes: Any = None,
    ) -> Any:
        """The learning curves, as a matplotlib figure that is one column of a paper wide.

        Args:
            path: A .pdf, .svg or .png file to write it to.
            y: "score", "win" or a column of `curves`. By default the sweep's measure.
            x: "steps", "seconds" or "cpu_seconds".
            arms: Those to draw, by default all.
            axes: Your own matplotlib axes to draw on.
        """
        from rummy_training.reports import plots  # which imports matplotlib
        from rummy_training.sweeps import figures

        arms = [arms] if isinstance(arms, str) else list(arms or self.arms)
        kind = "png" if path is None else Path(path).suffix[1:].lower()
        choices = [("x", x, CLOCKS), ("format", kind, PICTURES)]
        for what, value, known in choices + [("arm", arm, self.arms) for arm in arms]:
            if value not in known:
                raise ValueError(f"unknown {what} {printable(value)!r}: {suggestion(value, known)}")
        figure = figures.curves(self, self._column(y), x, arms, axes)
        if path is not None:
            write_atomic(path, plots.encoded(figure, kind))
        return figure

    def to_csv(self, path: StrPath) -> Path:
        """Write `table`. A name that a spreadsheet would take for a formula gets an apostrophe."""
        return _csv(self.table.reset_index(), path)

    def to_dict(self) -> dict[str, Any]:
        """The summary of the final games as JSON data, with the sweep's `verdict` and `table`.

        The table is under the key "arms".
        """
        return {**self.results.to_dict(), "verdict": self.verdict, "arms": plain(self.table)}

    def save(self, folder: StrPath | None = None) -> None:
        """Write the figures, the tables and the report, by default into the sweep's folder."""
        writers: dict[str, Callable[[Path], Any]] = {
            "summary.json": self.to_json,
            "table.tex": self.to_latex,
            "table.md": self.to_markdown,
            "table.csv": self.to_csv,
            "per-seed.csv": partial(_csv, self.per_seed),
            "curves.csv": partial(_csv, self.curves),
            **{f"curves.{kind}": self.plot for kind in PICTURES},
            **{f"curves-time.{kind}": partial(self.plot, x="seconds") for kind in PICTURES},
            "report.html": self.to_html,
        }
        for name, write in writers.items():
            try:
                write(user_path(self.folder if folder is None else folder) / name)
            except OSError as error:  # A file that is open elsewhere must not cost the results.
                warnings.warn(f"{name} was not written; resume to write it: {error}", stacklevel=2)


def _csv(table: Any, path: StrPath) -> Path:
    return write_atomic(path, csv(table, "arm"))

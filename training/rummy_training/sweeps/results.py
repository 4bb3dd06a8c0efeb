"""A sweep's results, and the files for a paper that they are written to."""

import json
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

from rummy_env._util.checks import suggestion
from rummy_env._util.files import (
    StrPath,
    printable,
    read_json,
    read_text,
    user_path,
    write_atomic,
)
from rummy_env._util.shell import command_line
from rummy_training.arena.store import MANIFEST
from rummy_training.arena.sweep_folder import FILE, GAMES, read_file, run_label, run_name
from rummy_training.learning import Run
from rummy_training.reports import markup
from rummy_training.reports.cells import as_text
from rummy_training.reports.results import Results
from rummy_training.statistics.measures import MEASURES, both
from rummy_training.statistics.tables import plain
from rummy_training.sweeps import text
from rummy_training.sweeps.plan import outline
from rummy_training.sweeps.tables import CLOCKS, Tables

PICTURES = ("pdf", "svg", "png")


class Sweep(Tables):
    """What `sweep` returns. `Sweep.load` opens a finished one.

    `runs` are its run folders, and `results` is the tournament of their final games.
    """

    def __init__(self, folder: StrPath, measure: str | None = None) -> None:
        self.folder = root = user_path(folder)
        unfinished = ValueError(
            f"{printable(root)} holds no finished sweep with a {FILE}: "
            "to finish one, repeat its call with resume"
        )
        if not ((root / FILE).is_file() and (root / GAMES / MANIFEST).is_file()):
            raise unfinished
        plan = outline(read_file(root / FILE))
        results = Results.load(root / GAMES, measure=measure or plan.measure)
        keys = [(arm, seed) for arm in plan.arms for seed in plan.seeds]
        if not (results.complete and all(run_label(*x) in results.standings.index for x in keys)):
            raise unfinished
        self._checkpoint = plan.checkpoint
        super().__init__({key: Run(root / run_name(*key)) for key in keys}, results)

    @classmethod
    def load(cls, folder: StrPath, *, measure: str | None = None) -> Self:
        return cls(folder, measure)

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
        from rummy_training.sweeps import figures  # which imports matplotlib

        arms = [arms] if isinstance(arms, str) else list(arms or self.arms)
        kind = "png" if path is None else Path(path).suffix[1:].lower()
        choices = [("x", x, CLOCKS), ("format", kind, PICTURES)]
        for what, value, known in choices + [("arm", arm, self.arms) for arm in arms]:
            if value not in known:
                raise ValueError(f"unknown {what} {printable(value)!r}: {suggestion(value, known)}")
        figure = figures.curves(self, self._column(y), x, arms, axes)
        if path is not None:
            write_atomic(path, figures.plots.encoded(figure, kind))
        return figure

    def to_latex(self, path: StrPath | None = None) -> str:
        """The final table as a `tabular`, which needs the package booktabs."""
        return _written(path, markup.latex(text.arms(self, MEASURES[self.measure])))

    def to_markdown(self, path: StrPath | None = None) -> str:
        """The final table."""
        return _written(path, markup.markdown(text.arms(self, MEASURES[self.measure])))

    def to_csv(self, path: StrPath) -> Path:
        """Write `table`. A name that a spreadsheet would take for a formula gets an apostrophe."""
        return _csv(self.table.reset_index(), path)

    def to_dict(self) -> dict[str, Any]:
        """The summary of the final games as JSON data, with `table` under the key "arms"."""
        return {**self.results.to_dict(), "arms": plain(self.table)}

    def to_json(self, path: StrPath) -> Path:
        return write_atomic(path, json.dumps(self.to_dict(), indent=2) + "\n")

    def to_html(self, path: StrPath) -> Path:
        """Write a report with the plots, the tables and the provenance, as one file."""
        from rummy_training.sweeps import figures  # which imports matplotlib

        title, subtitle = text.headline(self, self._checkpoint)
        measures, settings = both(self.measure), read_text(self.folder / FILE)
        repeats = " in Python" not in settings and "__main__:" not in settings
        command = command_line("rummy", "sweep", self.folder / FILE) if repeats else None
        versions = (read_json(run.folder / "versions.json") for run in self._runs.values())
        page = markup.html(
            "sweep.html",
            title=title,
            subtitle=subtitle,
            verdict=text.verdict(self),
            tables=[text.arms(self, m) for m in measures],
            finals={m.axis: figures.finals(self, m.key).embedded() for m in measures},
            curves={CLOCKS[x]: self.plot(x=x).embedded() for x in ("steps", "seconds")},
            runs=text.runs(self),
            settings=settings,
            versions=dict.fromkeys(", ".join(f"{k} {x}" for k, x in v.items()) for v in versions),
            provenance=self.results.to_dict()["provenance"] | {"command": command},
        )
        return write_atomic(path, page)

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

    def __repr__(self) -> str:
        return as_text(text.summary(self, self._checkpoint))

    def _repr_html_(self) -> str:
        return markup.in_notebook(text.summary(self, self._checkpoint))


def _written(path: StrPath | None, table: str) -> str:
    if path is not None:
        write_atomic(path, table + "\n")
    return table


def _csv(table: Any, path: StrPath) -> Path:
    return write_atomic(path, markup.csv(table, "arm"))

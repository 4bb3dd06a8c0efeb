"""A run's metrics: metrics.csv, TensorBoard events and the picture of its curves."""

import io
import time
import warnings
import weakref
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from torch.utils.tensorboard import SummaryWriter

from rummy_env._util.files import printable, write_atomic
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.folder import Run, metrics_path

COLUMNS = (
    *("steps", "seconds", "cpu_seconds", "steps_per_second", "learning_rate"),
    *("games", "win_rate", "reward", "game_steps"),
    *("imitation_loss", "entropy", "value_loss", "explained_variance"),
    *("approx_kl", "clip_fraction"),
    *("eval_win_rate", "eval_win_low", "eval_win_high", "eval_score"),
)
NASH_CONV = "nash_conv"
_PANELS = {
    "eval_win_rate": "Win rate against {opponent}",
    "eval_score": "Mean score against {opponent}",
    "win_rate": "Win rate in the league",
    "entropy": "Entropy (nats)",
    "explained_variance": "Critic's explained variance",
    "steps_per_second": "Steps a second",
}


Row = dict[str, float]


def logger_key(name: str) -> str:
    """A metric's name in an SB3 logger, which sorts them into sections."""
    if name.startswith("eval_") or name == NASH_CONV:
        return f"eval/{name.removeprefix('eval_')}"
    if name in ("games", "win_rate", "reward", "game_steps"):
        return f"rollout/{name}"
    return f"time/{name}" if name in COLUMNS[:4] else f"train/{name}"


class Metrics:
    """One row for each update. Rows reach the disk at checkpoints."""

    def __init__(self, run: Run, steps: int) -> None:
        """Continue a run's log after `steps`, dropping the rows of any work that was lost."""
        self._run, self.unsaved = run, list[Row]()
        self._events: SummaryWriter | None = None
        self._events_end = 0  # the steps of the last row that they hold
        self._saved = pd.DataFrame(columns=list(COLUMNS), dtype=float)
        if steps and metrics_path(run).exists():
            try:
                table = _in_order(pd.read_csv(metrics_path(run), dtype=float))
            except (ValueError, KeyError) as error:
                raise ValueError(
                    f"{printable(metrics_path(run))} is damaged ({printable(error)}): "
                    "move it away to resume without the earlier metrics"
                ) from None
            self._saved = table[table["steps"] <= steps]

    @property
    def steps(self) -> int:
        """Those of the last row on disk."""
        return int(max(self._saved["steps"], default=0))

    def add(self, row: Row) -> None:
        self.unsaved.append(row)

    def go_back_to(self, unsaved: list[Row]) -> None:
        """Take up the rows that a resume state holds, in place of any that are on disk."""
        self._saved, self.unsaved = self._saved[self._saved["steps"] < unsaved[0]["steps"]], unsaved

    def save(self, started: float) -> None:
        """Write the CSV and the events since the last save; `started` is the run's clock at 0."""
        self._write_events(started)
        new = pd.DataFrame(self.unsaved, dtype=float)
        table = _in_order(pd.concat([self._saved, new], ignore_index=True))
        text = table.astype({"steps": int}).to_csv(index=False, float_format="%.6g")
        if _write_unless_open(metrics_path(self._run), text):
            self._saved, self.unsaved = table, []

    def _write_events(self, started: float) -> None:
        """Through TensorBoard's own writer: Weights & Biases follows only the folders it opens."""
        rows = [row for row in self.unsaved if row["steps"] > self._events_end]
        for row in rows:
            self._events_end = steps = int(row["steps"])
            if self._events is None:
                self._events = _open_events(self._run.folder / "tensorboard", steps)
                weakref.finalize(self, _close, self._events)
            for name, value in row.items():
                if name != "steps" and np.isfinite(value):
                    self._events.add_scalar(name, value, steps, started + row["seconds"])
        if self._events is not None:
            self._events.flush()  # It raises any error of the writer's thread, such as a full disk.

    def draw(self, config: TrainConfig) -> None:
        """Draw the saved rows to curves.png."""
        figure = Figure(figsize=(12, 6), layout="constrained")
        figure.suptitle(f"{config.variant}, {config.rules['players']} players, seed {config.seed}")
        opponent = printable(config.eval_opponent.replace("\\", "/").split("/")[-1], 24)
        panels = list(_PANELS.items())
        if config.rules["reward"] == "score":
            panels[:2] = panels[1::-1]
        if NASH_CONV in self._saved:
            panels = [(NASH_CONV, "NashConv (points)"), *panels[:2], *panels[3:]]
        for axes, (name, title) in zip(figure.subplots(2, 3).flat, panels, strict=True):
            plot_metric(axes, self._saved, name, config)
            axes.set_title(title.format(opponent=opponent), parse_math=False)
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=90)
        _write_unless_open(self._run.folder / "curves.png", picture.getvalue())


def _open_events(folder: Path, steps: int) -> SummaryWriter:
    """A new event file, which hides the events that a lost attempt wrote from `steps` on."""
    # TensorBoard reads the files in the order of their names, which start with a time in seconds.
    if any(folder.glob(f"events.out.tfevents.{int(time.time())}.*")):
        time.sleep(1 - time.time() % 1)
    return SummaryWriter(str(folder), purge_step=steps)


def _close(events: SummaryWriter) -> None:
    with suppress(OSError):  # Every event was flushed, or else this error was raised before.
        events.close()


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    """The standard columns, and then any others by name."""
    return table[[*COLUMNS, *sorted(set(table.columns) - set(COLUMNS))]]


def _write_unless_open(path: Path, content: str | bytes) -> bool:
    """Windows refuses to replace a file that a spreadsheet or a viewer has open."""
    try:
        write_atomic(path, content)
    except PermissionError:
        warnings.warn(
            f"{printable(path)} cannot be replaced, perhaps because it is open in another program. "
            "Nothing is lost: the next checkpoint writes it, and so does resuming the run",
            stacklevel=2,
        )
        return False
    return True


def plot_metric(axes: Axes, table: pd.DataFrame, name: str, config: TrainConfig) -> None:
    """One metric over the steps, with par dashed and the imitation phase shaded."""
    rows = table.dropna(subset=name)
    millions = rows["steps"] / 1e6
    marker = "o" if logger_key(name).startswith("eval/") else ""
    axes.plot(millions, rows[name], marker=marker, ms=3, lw=1.2)
    if name == NASH_CONV:
        axes.set_yscale("log")
    if name == "eval_win_rate":
        axes.fill_between(millions, rows["eval_win_low"], rows["eval_win_high"], alpha=0.2, lw=0)
    par = 1 / config.rules["players"]
    if name in (levels := {"eval_win_rate": par, "win_rate": par, "eval_score": 0}):
        axes.axhline(levels[name], color="grey", ls="--", lw=1)
    if config.imitation_steps:
        axes.axvspan(0, min(config.imitation_steps, config.steps) / 1e6, color="grey", alpha=0.15)
    axes.set_xlabel("million steps")
    axes.set_xlim(left=0)
    axes.grid(alpha=0.3)

"""A run's metrics, in metrics.csv and as TensorBoard events."""

import time
import warnings
import weakref
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from torch.utils.tensorboard import SummaryWriter

from rummy_env._util.files import printable, write_atomic
from rummy_env.kernels.jit import Array
from rummy_training.learning.actor import Played
from rummy_training.learning.folder import Run, metrics_path

CLOCKS = "steps", "seconds", "cpu_seconds", "steps_per_second"
GAMES = "games", "win_rate", "reward", "game_steps"
COLUMNS = (
    *(*CLOCKS, "learning_rate", *GAMES),
    *("imitation_loss", "entropy", "value_loss", "explained_variance"),
    *("approx_kl", "clip_fraction"),
    *("eval_win_rate", "eval_win_low", "eval_win_high"),
    *("eval_score", "eval_score_low", "eval_score_high"),
)
NASH_CONV = "nash_conv"

Row = dict[str, float]


def results_of(parts: list[Played]) -> Row:
    """Means over the games that ended in a rollout: all of them, and those with each opponent."""
    episodes = np.concatenate([part.episodes for part in parts])
    row: Row = {"games": len(episodes)}
    if len(episodes):
        row |= _means(episodes, "") | {"game_steps": float(episodes["length"].mean())}
    for label in {label for part in parts for label in part.against}:
        met = np.concatenate([part.against[label] for part in parts if label in part.against])
        if len(met):
            row |= _means(met, f"_vs_{label}")
    return row


def _means(episodes: Array, suffix: str) -> Row:
    return {
        f"win_rate{suffix}": float(episodes["win"].mean(dtype=float)),
        f"reward{suffix}": float(episodes["reward"].mean(dtype=float)),
    }


class Metrics:
    """One row for each update. Rows reach the disk at checkpoints."""

    def __init__(self, run: Run, steps: int) -> None:
        """Continue a run's log after `steps`, dropping the rows of any work that was lost."""
        self._run = run
        self.rows = [row for row in _read(metrics_path(run)) if row["steps"] <= steps]
        self._saved = self._logged = len(self.rows)  # How many the CSV and the events hold.
        self._events: SummaryWriter | None = None

    @property
    def unsaved(self) -> list[Row]:
        return self.rows[self._saved :]

    def replace_end(self, rows: list[Row]) -> None:
        """Take these as the latest rows, which the next `save` writes again."""
        self.rows = [row for row in self.rows if row["steps"] < rows[0]["steps"]]
        self._saved = self._logged = len(self.rows)
        self.rows += rows

    def table(self) -> pd.DataFrame:
        """The standard columns, and then any others by name."""
        table = pd.DataFrame(self.rows, dtype=float)
        return table.reindex(columns=[*COLUMNS, *sorted(set(table.columns) - set(COLUMNS))])

    def save(self, started: float) -> None:
        """Write the CSV and the new events. `started` is the time at which `seconds` was 0."""
        self._write_events(started)
        text = self.table().astype({"steps": int}).to_csv(index=False, float_format="%.6g")
        if write_unless_open(metrics_path(self._run), text):
            self._saved = len(self.rows)

    def _write_events(self, started: float) -> None:
        """Through TensorBoard's own writer: Weights & Biases follows only the folders it opens."""
        for row in self.rows[self._logged :]:
            self._logged += 1
            steps = int(row["steps"])
            if self._events is None:
                self._events = _open_events(self._run.folder / "tensorboard", steps)
                weakref.finalize(self, _close, self._events)
            for name, value in row.items():
                if name != "steps" and np.isfinite(value):
                    self._events.add_scalar(name, value, steps, started + row["seconds"])
        if self._events is not None:
            self._events.flush()  # It raises any error of the writer's thread, such as a full disk.


def _read(path: Path) -> list[Row]:
    if not path.exists():
        return []
    try:
        table = pd.read_csv(path, dtype=float).dropna(subset="steps")
    except (ValueError, KeyError) as error:
        raise ValueError(
            f"{printable(path)} is damaged ({printable(error)}): "
            "move it away to resume without the earlier metrics"
        ) from None
    rows = table.to_dict("records")
    return [{str(name): x for name, x in row.items() if not np.isnan(x)} for row in rows]


def _open_events(folder: Path, steps: int) -> SummaryWriter:
    """A new event file, which hides the events that a lost attempt wrote from `steps` on."""
    # TensorBoard reads the files in the order of their names, which start with a time in seconds.
    if any(folder.glob(f"events.out.tfevents.{int(time.time())}.*")):
        time.sleep(1 - time.time() % 1)
    return SummaryWriter(str(folder), purge_step=steps)


def _close(events: SummaryWriter) -> None:
    with suppress(OSError):  # Every event was flushed, or else this error was raised before.
        events.close()


def write_unless_open(path: Path, content: str | bytes) -> bool:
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

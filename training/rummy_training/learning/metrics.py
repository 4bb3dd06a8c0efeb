"""A run's metrics: metrics.csv, TensorBoard events and the picture of its curves."""

import io
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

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
_PANELS = {
    "eval_win_rate": "Win rate against {opponent}",
    "eval_score": "Mean score against {opponent}",
    "win_rate": "Win rate in the league",
    "entropy": "Entropy (nats)",
    "explained_variance": "Critic's explained variance",
    "steps_per_second": "Steps a second",
}


class Metrics:
    """One row for each update. Rows reach the disk at checkpoints, in whole files."""

    def __init__(self, run: Run, steps: int) -> None:
        """Continue a run's log after `steps`, dropping the rows of any work that was lost."""
        self._run, self._new = run, list[dict[str, float]]()
        self._saved = pd.DataFrame(columns=list(COLUMNS), dtype=float)
        if steps and metrics_path(run).exists():
            try:
                table = pd.read_csv(metrics_path(run), dtype=float)[list(COLUMNS)]
            except (ValueError, KeyError) as error:
                raise ValueError(
                    f"{printable(metrics_path(run))} is damaged ({printable(error)}): "
                    "move it away to resume without the earlier metrics"
                ) from None
            self._saved = table[table["steps"] <= steps]

    def add(self, row: dict[str, float]) -> None:
        self._new.append(row)

    def save(self, started: float) -> None:
        """Write the CSV and the events since the last save; `started` is the run's clock at 0."""
        new = pd.DataFrame(self._new, columns=list(COLUMNS), dtype=float)
        self._saved = pd.concat([self._saved, new], ignore_index=True)
        text = self._saved.astype({"steps": int}).to_csv(index=False, float_format="%.6g")
        write_atomic(metrics_path(self._run), text)
        # Named by its first step, a stage's file replaces that of an attempt which was lost.
        name = f"events.out.tfevents.{int(self._new[0]['steps']):012}"
        write_atomic(self._run.folder / "tensorboard" / name, _events(self._new, started))
        self._new = []

    def draw(self, config: TrainConfig) -> None:
        """Draw the saved rows to curves.png."""
        figure = Figure(figsize=(12, 6), layout="constrained")
        figure.suptitle(f"{config.variant}, {config.rules['players']} players, seed {config.seed}")
        opponent = printable(config.eval_opponent.replace("\\", "/").split("/")[-1], 24)
        for axes, (name, title) in zip(figure.subplots(2, 3).flat, _PANELS.items(), strict=True):
            plot_metric(axes, self._saved, name, config)
            axes.set_title(title.format(opponent=opponent), parse_math=False)
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=90)
        write_atomic(self._run.folder / "curves.png", picture.getvalue())


def plot_metric(axes: Axes, table: pd.DataFrame, name: str, config: TrainConfig) -> None:
    """One metric over the steps, with par dashed and the imitation phase shaded."""
    rows = table.dropna(subset=name)
    millions = rows["steps"] / 1e6
    axes.plot(millions, rows[name], marker="o" if name.startswith("eval") else "", ms=3, lw=1.2)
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


def _events(rows: list[dict[str, float]], started: float) -> bytes:
    """A TensorBoard event file. Its usual writer appends from a thread, which hides a full disk."""
    file: Any = io.BytesIO()
    writer = RecordWriter(file)
    writer.write(Event(wall_time=started, file_version="brain.Event:2").SerializeToString())
    for row in rows:
        values = [
            Summary.Value(tag=name, simple_value=value)
            for name, value in row.items()
            if name != "steps" and np.isfinite(value)
        ]
        when, step = started + row["seconds"], int(row["steps"])
        event = Event(wall_time=when, step=step, summary=Summary(value=values))
        writer.write(event.SerializeToString())
    return bytes(file.getvalue())

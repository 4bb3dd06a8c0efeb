"""curves.png: a run's main metrics over its steps."""

import io

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rummy_env._util.files import printable
from rummy_training.learning.announcements import opponents_in_words
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.metrics import NASH_CONV

_BANDS = {
    "eval_win_rate": ("eval_win_low", "eval_win_high"),
    "eval_score": ("eval_score_low", "eval_score_high"),
}


def draw(table: pd.DataFrame, config: TrainConfig) -> bytes:
    figure = Figure(figsize=(12, 6))
    figure.subplots_adjust(0.06, 0.08, 0.98, 0.89, wspace=0.22, hspace=0.38)
    figure.suptitle(f"{config.variant}, {config.rules['players']} players, seed {config.seed}")
    panels = _panels(config, NASH_CONV in table)
    for axes, (name, title) in zip(figure.subplots(2, 3).flat, panels.items(), strict=True):
        _plot(axes, table, name, config)
        axes.set_title(title, parse_math=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=90)
    return picture.getvalue()


def _panels(config: TrainConfig, exact: bool) -> dict[str, str]:
    """Six metrics with their titles. The game's own reward comes first."""
    field = printable(opponents_in_words(config.eval_opponent), 24)
    wins = {"eval_win_rate": f"Win rate against {field}"}
    score = {"eval_score": f"Mean score against {field}"}
    results = score | wins if config.rules["reward"] == "score" else wins | score
    if exact:
        results = {NASH_CONV: "NashConv (points)"} | results
    else:
        results["win_rate"] = "Win rate in training"
    return results | {
        "entropy": "Entropy (nats)",
        "explained_variance": "Critic's explained variance",
        "steps_per_second": "Steps a second",
    }


def _plot(axes: Axes, table: pd.DataFrame, name: str, config: TrainConfig) -> None:
    """One metric, with par dashed and the imitation shaded."""
    rows = table.dropna(subset=name)
    millions = rows["steps"] / 1e6
    is_evaluation = name in _BANDS or name == NASH_CONV
    axes.plot(millions, rows[name], marker="o" if is_evaluation else "", ms=3, lw=1.2)
    if name == NASH_CONV:
        axes.set_yscale("log")
    if name in _BANDS:
        low, high = _BANDS[name]
        axes.fill_between(millions, rows[low], rows[high], alpha=0.2, lw=0)
    par = 1 / config.rules["players"]
    if name in (levels := {"eval_win_rate": par, "win_rate": par, "eval_score": 0}):
        axes.axhline(levels[name], color="grey", ls="--", lw=1)
    if config.imitation_steps:
        axes.axvspan(0, min(config.imitation_steps, config.steps) / 1e6, color="grey", alpha=0.15)
    axes.set_xlabel("million steps")
    axes.set_xlim(left=0)
    axes.grid(alpha=0.3)

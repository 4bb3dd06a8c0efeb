"""What the default settings learn: the table and the picture of docs/learning.md.

    python -m benchmarks.learning

It keeps its runs, and goes on from them.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sb3_contrib import MaskablePPO

from benchmarks.figures import TITLES, machine
from rummy_agents.sb3 import SB3Agent
from rummy_training import Evaluation, Run, TrainConfig, evaluate, train
from rummy_training.vec_env import SeatVecEnv

RUNS = Path("runs/learning")
PICTURE = Path(__file__).parents[1] / "docs/images/learning.png"
SEEDS, TEST_SEED, POINTS = range(3), 2, 10
GAMES = {"american": 20_000, "robbers": 4000}
STOCK_ENVS, STOCK_ROLLOUT = 64, 2048


def cells(result: Evaluation) -> str:
    wins = "{:.1%} [{:.1%}, {:.1%}]".format(result.win_rate, *result.win_interval)
    return wins + " | {:+.1f} [{:+.1f}, {:+.1f}]".format(result.mean_score, *result.score_interval)


def stock(variant: str, seconds: float) -> tuple[SB3Agent, int]:
    """MaskablePPO's defaults after so much processor time against `heuristic`, and its steps."""
    envs = SeatVecEnv(variant, STOCK_ENVS, "heuristic", 0, skip_forced=True)
    model = MaskablePPO("MlpPolicy", envs, n_steps=STOCK_ROLLOUT // STOCK_ENVS, seed=0)
    began = time.process_time()
    while time.process_time() - began < seconds:
        model.learn(STOCK_ROLLOUT, reset_num_timesteps=False)
    return SB3Agent(model, variant), model.num_timesteps


def plot(axes: Axes, runs: list[Run]) -> None:
    """Each run's evaluations, in the game's own reward."""
    config = runs[0].config
    by_score = config.rules["reward"] == "score"
    column, scale, par = ("eval_score", 1, 0) if by_score else ("eval_win_rate", 100, 25)
    for run in runs:
        rows = run.metrics().dropna(subset=column)
        label = f"self-play, {len(runs)} seeds" if run is runs[0] else None
        axes.plot(rows["steps"] / 1e6, scale * rows[column], "C0.-", lw=1.2, label=label)
    axes.axhline(par, color="grey", ls="--", lw=1, label="par")
    measure = "mean score" if by_score else "% won"
    axes.set(title=TITLES[config.variant], xlabel="million steps", xlim=(0, None))
    axes.set_ylabel(f"{measure} against three heuristic")


def study(variant: str, folder: Path, games: int, **settings: Any) -> list[Run]:
    """Print a row for each seed, and one for stock MaskablePPO with the same processor time."""

    def report(learner: str, agent: Any, steps: int, seconds: float) -> None:
        result = evaluate(agent, variant, "heuristic", games=games, seed=TEST_SEED)
        row = TITLES[variant], learner, f"{steps:,}", f"{seconds:.0f} s", cells(result)
        print(f"| {' | '.join(row)} |", flush=True)

    runs, steps = [], TrainConfig(variant=variant).steps
    settings = {"checkpoint_every": steps // POINTS, "eval_games": 400, **settings}
    for seed in SEEDS:
        out = folder / f"{variant}-{seed}"
        run = train(variant, seed=seed, out=out, resume=out.exists(), progress=False, **settings)
        seconds = run.metrics()["cpu_seconds"].iloc[-1]
        report(f"seed {seed}", run.best, run.steps, seconds)
        runs.append(run)
    report("stock", *stock(variant, seconds), seconds)
    return runs


def curves(folder: Path, picture: Path, games: dict[str, int], **settings: Any) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for (variant, count), axes in zip(games.items(), figure.subplots(1, len(games)), strict=True):
        plot(axes, study(variant, folder, count, **settings))
    figure.axes[0].legend()
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    torch.set_num_threads(1)
    curves(RUNS, PICTURE, GAMES)
    print(machine())

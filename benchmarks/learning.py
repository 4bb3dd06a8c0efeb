"""The studies of docs/learning.md. Each prints its table, and keeps its runs to go on from.

python -m benchmarks.learning speed curves
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

import torch
from matplotlib.figure import Figure
from sb3_contrib import MaskablePPO

from benchmarks.figures import TITLES, machine, rounded
from rummy_agents.sb3 import SB3Agent
from rummy_env._util.files import write_atomic
from rummy_env.rules import BUILT_IN
from rummy_training import Evaluation, Run, evaluate, train
from rummy_training.learning.loop import SELECTION_SEED
from rummy_training.vec_env import SeatVecEnv

RUNS = Path("runs/learning")
PICTURE = Path(__file__).parents[1] / "docs/images/learning.png"
SEEDS, TEST_SEED = range(3), 2
STOCK_ENVS, STOCK_POINTS = 64, 4


def trained(name: str, variant: str, **settings: Any) -> Run:
    run = Run(RUNS / f"{variant}-{name}")
    settings = {"threads": 1, "eval_games": 8, "checkpoint_every": 10**9, **settings}
    resume = run.folder.exists()
    return train(
        variant, network="cards", out=run.folder, resume=resume, progress=False, **settings
    )


def measured(run: Run, field: str, games: int) -> Evaluation:
    return evaluate(run.last, run.config.variant, field, games=games, seed=TEST_SEED, workers=1)


def cells(result: Evaluation) -> str:
    wins = "{:.1%} [{:.1%}, {:.1%}]".format(result.win_rate, *result.win_interval)
    return wins + " | {:+.1f} [{:+.1f}, {:+.1f}]".format(result.mean_score, *result.score_interval)


def samples_per_second(variant: str, processes: int = 1, **settings: Any) -> float:
    """By the clock: the median update of a short run, without the first two and the last."""
    settings |= {"network": "cards", "steps": 260_000, "eval_games": 8}
    with tempfile.TemporaryDirectory() as out:
        if processes == 1:
            train(variant, out=out, progress=False, **settings)
        else:
            flags = [f"--{key.replace('_', '-')}={value}" for key, value in settings.items()]
            torchrun = f"torch.distributed.run --standalone --nproc-per-node {processes}".split()
            command = [*torchrun, "-m", "rummy_training", "train", variant, "--distributed", *flags]
            subprocess.run([sys.executable, "-m", *command, "--out", out, "--quiet"], check=True)
        return float(Run(Path(out)).metrics()["steps_per_second"].iloc[2:-1].median())


def side_by_side(variant: str, **settings: Any) -> float:
    """The sum of two separate runs, which is the most that the machine's two cores can give."""
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        return sum(pool.map(partial(samples_per_second, **settings), [variant] * 2))


def speed() -> None:
    """Each way of using two cores against one thread. They take turns, and the median counts."""
    large: dict[str, Any] = {"num_envs": 4096, "n_steps": 4, "batch_size": 4096}
    ways: dict[str, Callable[[str], float]] = {
        "one thread": partial(samples_per_second, threads=1),
        "two threads": partial(samples_per_second, threads=2),
        "pipeline": partial(samples_per_second, threads=2, pipeline=True),
        "two separate runs": partial(side_by_side, threads=1),
        "large, one thread": partial(samples_per_second, threads=1, **large),
        "large, two threads": partial(samples_per_second, threads=2, **large),
        "large, two processes": partial(samples_per_second, threads=1, processes=2, **large),
    }
    for variant, title in TITLES.items():
        turns = [[way(variant) for way in ways.values()] for _ in SEEDS]
        for way, rates in zip(ways, zip(*turns, strict=True), strict=True):
            spread = f"{rounded(min(rates))} to {rounded(max(rates))}"
            print(f"| {title} | {way} | {rounded(median(rates))} | {spread} |", flush=True)
    print(machine())


def stock(variant: str, seconds: float) -> list[list[float]]:
    """MaskablePPO's defaults against three `greedy`: processor time, steps and win rate."""
    path = RUNS / f"{variant}-stock.json"
    if not path.exists():
        points, spent = [], 0.0
        envs = SeatVecEnv(
            variant, STOCK_ENVS, "greedy", 0, skip_forced=True, observation_dtype="float32"
        )
        model = MaskablePPO("MlpPolicy", envs, n_steps=2048 // STOCK_ENVS, seed=0, device="cpu")
        for point in range(1, STOCK_POINTS + 1):
            while spent < seconds * point / STOCK_POINTS:
                began = time.process_time()
                model.learn(2048, reset_num_timesteps=False)
                spent += time.process_time() - began
            agent = SB3Agent(model, variant)
            result = evaluate(agent, variant, "greedy", games=400, seed=SELECTION_SEED, workers=1)
            points.append([spent, model.num_timesteps, result.win_rate])
        write_atomic(path, json.dumps(points))
    return list(json.loads(path.read_text()))


def curves() -> None:
    """The defaults from three seeds, beside stock MaskablePPO for the same processor time."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    watched = {"checkpoint_every": 200_000, "eval_opponent": "greedy", "eval_games": 400}
    for game, axes in zip(BUILT_IN, figure.subplots(1, 2, sharey=True), strict=True):
        for seed in SEEDS:
            run = trained(f"seed-{seed}", game.name, seed=seed, steps=3_000_000, **watched)
            rows = run.metrics().dropna(subset="eval_win_rate")
            spent = rows["cpu_seconds"].iloc[-1]
            label = "cards, three seeds" if seed == 0 else None
            idle = {"seed": seed, "steps": 1, "n_steps": 2, "learning_rate": 0, **watched}
            start = trained(f"untrained-{seed}", game.name, **idle).metrics()["eval_win_rate"]
            rates = [100 * rate for rate in (start.iloc[-1], *rows["eval_win_rate"])]
            axes.plot([0, *rows["cpu_seconds"]], rates, "C0", lw=1.2, label=label)
            result = measured(run, "greedy", 2000)
            row = f"`cards`, seed {seed} | {run.steps:,} | {spent:.0f} s | {cells(result)}"
            print(f"| {game.title} | {row} |", flush=True)
        seconds, steps, wins = zip(*stock(game.name, spent), strict=True)
        print(f"| {game.title} | stock | {steps[-1]:,} | {seconds[-1]:.0f} s | {wins[-1]:.1%} | |")
        axes.plot(seconds, [100 * win for win in wins], "C1o-", ms=3, label="stock MaskablePPO")
        axes.axhline(25, color="grey", ls="--", lw=1, label="par")
        axes.set(title=game.title, xlabel="seconds of one core", xlim=(0, None), ylim=(0, 100))
    figure.axes[0].set_ylabel("% won against three greedy")
    figure.axes[0].legend()
    figure.savefig(PICTURE, dpi=100)


STUDIES: dict[str, Callable[[], None]] = {f.__name__: f for f in (speed, curves)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", choices=STUDIES)
    torch.set_num_threads(1)
    for study in parser.parse_args().studies:
        STUDIES[study]()

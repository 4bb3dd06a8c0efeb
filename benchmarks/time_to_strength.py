"""`rummy train american` against the `quick` recipe of release 0.3.0, for docs/learning.md.

    python -m benchmarks.time_to_strength

The two take turns, so the machine needs two idle cores. Times are those of the whole command.
Memory is the peak of all its processes together, in which a shared page counts once (Linux's PSS).
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.against import TODAY, Tree, checked_out
from benchmarks.figures import machine
from rummy_training import evaluate

RELEASE, SEEDS, GAMES, TEST_SEED = "79d8d6b", range(3), 20_000, 4


def megabytes(process: psutil.Process) -> float:
    with suppress(psutil.Error):  # One of them has just ended.
        family = [process, *process.children(recursive=True)]
        return float(sum(member.memory_full_info().pss for member in family) / 1e6)
    return 0


def cost_of_training(tree: Tree, arguments: str, out: Path) -> tuple[float, float]:
    """The seconds by the clock, and the peak of memory."""
    command = [sys.executable, "-m", "rummy_training", "train", *arguments.split(), "--quiet"]
    began, peak = time.perf_counter(), 0.0
    environment = tree.environment()
    with psutil.Popen([*command, "--out", out], env=environment, stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with suppress(psutil.TimeoutExpired):
                peak = max(peak, megabytes(run))
                run.wait(1)
    if run.returncode:
        raise ValueError(f"rummy train {arguments} failed in {tree.name}")
    return time.perf_counter() - began, peak


def race(release: Tree, folder: Path) -> None:
    recipes = {"0.3.0": (release, "american --config quick"), "defaults": (TODAY, "american")}
    rows = []
    for recipe, (tree, arguments) in recipes.items():  # This compiles the kernels.
        cost_of_training(tree, f"{arguments} --steps 1", folder / recipe)
    for seed in SEEDS:
        for recipe, (tree, arguments) in recipes.items():
            out = folder / f"{recipe}-{seed}"
            seconds, memory = cost_of_training(tree, f"{arguments} --seed {seed}", out)
            rows.append({"recipe": recipe, "seed": seed, "seconds": seconds, "MB": memory})
            print(rows[-1], flush=True)
    for row in rows:
        best = folder / f"{row['recipe']}-{row['seed']}" / "best.safetensors"
        result = evaluate(best, "american", games=GAMES, seed=TEST_SEED, workers=None)
        row |= {"score": result.mean_score, "margin": result.estimates["score"].margin}
    table = pd.DataFrame(rows)
    means = table.drop(columns="seed").groupby("recipe").mean()
    ratio = means["seconds"]["0.3.0"] / means["seconds"]["defaults"]
    print(table.round(1), means.round(1), f"{ratio:.2f} x sooner", machine(), sep="\n")


if __name__ == "__main__":
    with checked_out(RELEASE) as tree, tempfile.TemporaryDirectory() as name:
        race(tree, Path(name))

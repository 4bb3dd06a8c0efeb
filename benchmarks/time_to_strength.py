"""The `quick` recipe against the quickest one known for release 0.2.0, for docs/learning.md.

    python -m benchmarks.time_to_strength

The two take turns, so the machine needs two idle cores. Times are those of the whole command.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.against import TODAY, Tree, checked_out
from benchmarks.figures import machine
from rummy_training import evaluate

RELEASE, SEEDS, GAMES, TEST_SEED = "d0db6a3", range(3), 20_000, 4
BASELINE = (
    "--network cards --steps 2000000 --threads 2 --num-envs 1024 --n-steps 32 --batch-size 2048 "
    "--n-epochs 2 --kl-coef 0.1 --kl-final 0.05 --checkpoint-every 100000000 --eval-games 8 "
    "--device cpu --opponents self=0.6 heuristic=0.4"
)


def seconds_to_train(tree: Tree, flags: str, out: Path) -> float:
    command = [sys.executable, "-m", "rummy_training", "train", "american", "--out", str(out)]
    began = time.perf_counter()
    subprocess.run([*command, *flags.split()], env=tree.environment(), check=True)
    return time.perf_counter() - began


def main() -> None:
    with checked_out(RELEASE) as release, tempfile.TemporaryDirectory() as name:
        recipes = {"0.2.0": (release, BASELINE), "quick": (TODAY, "--config quick")}
        folder, rows = Path(name), []
        for recipe, (tree, flags) in recipes.items():  # This compiles the kernels.
            seconds_to_train(tree, f"{flags} --steps 1 --quiet", folder / recipe)
        for seed in SEEDS:
            for recipe, (tree, flags) in recipes.items():
                out = folder / f"{recipe}-{seed}"
                seconds = seconds_to_train(tree, f"{flags} --seed {seed} --quiet", out)
                last = max(out.glob("snapshots/*"))
                result = evaluate(last, "american", "heuristic", games=GAMES, seed=TEST_SEED)
                rows.append({"recipe": recipe, "seconds": seconds, "score": result.mean_score})
                score = "{:+.1f} [{:+.1f}, {:+.1f}]".format(
                    result.mean_score, *result.score_interval
                )
                print(f"| {recipe} | {seed} | {seconds:.0f} s | {score} |", flush=True)
    means = pd.DataFrame(rows).groupby("recipe").mean()
    print(means, f"{means['seconds']['0.2.0'] / means['seconds']['quick']:.2f} x sooner", sep="\n")
    print(machine())


if __name__ == "__main__":
    main()

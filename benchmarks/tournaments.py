"""The time of whole `rummy tournament` commands: with forfeits, and against another revision."""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks import against, figures

SUBMISSION = """
import rummy_agents

class Mine:
    def __init__(self, variant, seed):
        self.act = rummy_agents.make("selfplay", variant, seed).act
"""
FORFEIT = "--on-error forfeit --decision-time 0.05"
CASES = {
    "`selfplay`": "american selfplay --opponents heuristic",
    "`selfplay` as a submission": "american mine.py:Mine --opponents heuristic",
    "three built-in agents": "american random greedy heuristic",
}


def seconds(tree: against.Tree, words: str) -> float:
    command = [sys.executable, "-m", "rummy_training", "tournament", *words.split()]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "mine.py").write_text(SUBMISSION)
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, env=tree.environment(), check=True, capture_output=True)
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tournaments", description=__doc__)
    parser.add_argument("--games", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3, help="of which the fastest counts")
    parser.add_argument("--against", metavar="REVISION", help="a git revision, or a checkout")
    args = parser.parse_args()
    with ExitStack() as stack:
        modes = {"default": (against.TODAY, ""), "forfeits": (against.TODAY, FORFEIT)}
        if args.against and Path(args.against).is_dir():
            modes["other"] = against.Tree(args.against, Path(args.against).resolve()), ""
        elif args.against:
            modes["other"] = stack.enter_context(against.checked_out(args.against)), ""
        print(f"| {args.games:,} games | {' | '.join(modes)} |\n|---|{'--:|' * len(modes)}")
        for name, words in CASES.items():
            runs = [(tree, f"{words} --games {args.games} {more}") for tree, more in modes.values()]
            rounds = [[seconds(*run) for run in runs] for _ in range(args.repeats)]
            best = [min(times) for times in zip(*rounds, strict=True)]
            cells = (f"{x:.1f} s ({x / best[0]:.2f})" for x in best)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print(f"\n{figures.machine()}")


if __name__ == "__main__":
    main()

"""The long run: `python -m tests.referee`. A disagreement is printed and the exit status is 1."""

import argparse
import sys
import time
from collections import Counter

from .run import run_double, run_hard_cases, run_program, run_robbers
from .watching import Disagreement


def main(argv=None):
    parser = argparse.ArgumentParser(
        prog="python -m tests.referee", description="Compare the engine with the referee."
    )
    parser.add_argument("--turns", type=int, default=100_000, help="Double Rummy turns")
    parser.add_argument("--decisions", type=int, default=20_000, help="Robbers' decisions")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args(argv)

    def report(line):
        print(f"{time.process_time():6.0f} s  {line}", flush=True)

    try:
        tally = run_double(args.turns, args.seed, report)
        tally += run_robbers(args.decisions, args.seed, report)
        tally += run_program(args.decisions // 4, args.seed, report)
        tally += run_hard_cases() if args.decisions >= 1000 else Counter()
    except Disagreement as disagreement:
        print(f"Disagreement: {disagreement}", file=sys.stderr)
        return 1
    for name, count in sorted(tally.items()):
        print(f"{count:12,}  {name}")
    print("No disagreement.")
    return 0


if __name__ == "__main__":
    sys.exit(main())

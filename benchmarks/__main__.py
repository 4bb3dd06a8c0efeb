"""Measure the engine's speed and memory beside its peers, and print a Markdown table."""

import argparse
import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from benchmarks import against, figures, footprint, in_place, research, slow_inputs, solver, speed

GROUPS = {
    "throughput": speed.throughput,
    "best-play": solver.against_rummikub,
    "threads": speed.threads,
    "in-place": in_place.against_new_arrays,
    "history": research.history,
    "rollouts": research.rollouts,
    "slowest": solver.slowest,
    "slow-inputs": slow_inputs.slowest_known,
    "start": footprint.start,
    "memory": footprint.memory,
}
PAGE = Path(__file__).parents[1] / "docs" / "performance.md"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "rows", nargs="*", metavar="ROWS", help=f"any of {', '.join(GROUPS)} (default: all)"
    )
    parser.add_argument("--quick", action="store_true", help="small samples, for a rough idea")
    parser.add_argument("--write", action="store_true", help="put the table in docs/performance.md")
    parser.add_argument(
        "--against",
        metavar="REVISION",
        help=f"compare with a git revision, in the rows {', '.join(against.GROUPS)}",
    )
    args = parser.parse_args()
    known = list(against.GROUPS if args.against else GROUPS)
    if unknown := [name for name in args.rows if name not in known]:
        parser.error(f"no rows named {unknown[0]!r}; choose from {', '.join(known)}")
    if args.write and (args.quick or args.rows or args.against):
        parser.error("--write needs the full run: leave out --quick, --against and the rows")
    if args.write:
        figures.around_markers(PAGE)  # fail now, and not after the run

    if args.against:
        with against.checked_out(args.against) as other:
            _show(against.GROUPS[name](other, args.quick) for name in args.rows or known)
        return
    table = _show(GROUPS[name](args.quick) for name in args.rows or known)
    if args.write:
        figures.write_table(PAGE, table)


def _show(groups: Iterable[Iterable[figures.Figure]]) -> list[figures.Figure]:
    print(figures.HEADER)
    table = []
    for figure in chain.from_iterable(groups):
        print(figure.row(), flush=True)
        table.append(figure)
    print(f"\n{figures.machine()}")
    return table


if __name__ == "__main__":
    try:
        main()
    except (ImportError, ValueError) as error:
        sys.exit(f"error: {error}")

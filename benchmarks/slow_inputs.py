"""Search for inputs on which the Robbers' solver is slow, and print the slowest of each kind.

Each climb begins at a random case or the hardest so far, and keeps the mutations that cost the
solver no less work. Work is counted and not timed, so a seed gives the same climbs under any load.
"""

import argparse
import itertools
import random
from collections.abc import Callable, Iterator
from time import thread_time
from typing import Any

from benchmarks.figures import HEADER, Figure
from benchmarks.hard_cases import KINDS, KNOWN, Case, known_cases, make_calls, mutated, random_case
from rummy_env._util.files import write_atomic
from rummy_env.kernels.jit import thread_scratch
from rummy_env.robbers.solver.scratch import WORK

# In the search's units of effort, of which a second has about 400 million.
_A_SIMPLEX_STEP, _A_TRY, _A_CLIMB = 1_600, 300_000, 2_000_000_000


def work_so_far() -> float:
    work = thread_scratch(WORK)[0]
    return int(work["effort"]) + _A_SIMPLEX_STEP * int(work["program"]["steps"])


def costs(case: Case, meter: Callable[[], float]) -> list[float]:
    found = []

    def watch(call: Callable[[], Any]) -> Any:
        before = meter()
        try:
            return call()
        finally:
            found.append(meter() - before)

    make_calls(case, watch)
    return found


def seconds(case: Case) -> float:
    """The slowest call's CPU time, in the best of three runs."""
    return min(max(costs(case, thread_time)) for _ in range(3))


def climb(case: Case, rng: random.Random, budget: float) -> tuple[float, Case]:
    """The most work in one call that the budget finds, and its case."""
    most, other = 0.0, case
    while budget > 0:
        spent = costs(other, work_so_far)
        budget -= sum(spent) + _A_TRY
        if max(spent) >= most:
            case, most = other, max(spent)
        other = mutated(case, rng)
    return most, case


def search(minutes: float, seed: int, kinds: list[str]) -> list[Case]:
    """The hardest case of each kind. Every third climb goes on from that case."""
    rng, stop = random.Random(seed), thread_time() + 60 * minutes
    hardest: dict[str, tuple[float, Case]] = {}
    for count, kind in enumerate(itertools.cycle(kinds)):
        if count >= len(kinds) and thread_time() > stop:
            break
        goes_on = count // len(kinds) % 3 == 2
        found = climb(hardest[kind][1] if goes_on else random_case(kind, rng), rng, _A_CLIMB)
        hardest[kind] = max(found, hardest.get(kind, found), key=lambda pair: pair[0])
    return [case for _, case in hardest.values()]


def _figure(case: Case) -> Figure:
    table, hand = " ".join(case.table).split(), case.hand.split()
    cards = f"{len(table)} on the table, {len(hand)} in hand, {(table + hand).count('JK')} jokers"
    return Figure(f"slowest known call: {case.kind}", cards, seconds(case) * 1e3, "ms")


def slowest_known(quick: bool) -> Iterator[Figure]:
    for kind in KINDS:
        cases = [case for case in known_cases() if case.kind == kind][: 1 if quick else None]
        yield _figure(max(cases, key=seconds))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.slow_inputs", description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="of CPU time")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--keep", action="store_true", help=f"add them to {KNOWN.name}")
    args = parser.parse_args()
    cases = search(args.minutes, args.seed, args.kinds)
    print(HEADER, *(_figure(case).row() for case in cases), "", sep="\n")
    print(*(case.line() for case in cases), sep="\n")
    if args.keep:
        kept = dict.fromkeys(known_cases() + cases)
        write_atomic(KNOWN, "".join(f"{case.line()}\n" for case in kept))


if __name__ == "__main__":
    main()

"""How often a sweep's 95% intervals hold the truth.

From tests/: `python -m arena_kit.seed_simulation [SWEEPS]`.
"""

import sys

import numpy as np

from rummy_training.statistics.seeds import estimate


def normal(generator, seeds):
    return generator.normal(size=seeds)


def failing(generator, seeds):
    """One run in ten ends five standard deviations lower. The mean is still zero."""
    return generator.normal(size=seeds) - 5 * ((generator.random(seeds) < 0.1) - 0.1)


def coverage(sweeps, seeds, spreads, luck=normal, deals=100):
    """For two equal arms: how often the second's interval, and that of its lead, hold zero.

    A result is the sum of the seed's luck, whose size for each arm is in `spreads`, and three
    lucks of the deal: for all runs, for the arm's, and for this run. Each of those three moves
    a run's mean by a standard deviation of 1.
    """
    generator, hits = np.random.default_rng(0), []
    for _ in range(sweeps):
        shared = generator.normal(size=deals)
        first, second = (
            spread * luck(generator, seeds)[:, None]
            + deals**0.5
            * (shared + generator.normal(size=deals) + generator.normal(size=(seeds, deals)))
            for spread in spreads
        )
        hits.append([abs(x) <= reach for x, reach in (estimate(second), estimate(second, first))])
    return np.mean(hits, axis=0)


def main(sweeps=2000):
    print("coverage of an arm's mean and of its lead, with 3, 5 and 10 seeds")
    for name, model in {
        "the seeds matter most": ((10, 10), normal),
        "the seeds and the deals matter alike": ((2, 2), normal),
        "only the deals matter": ((0, 0), normal),
        "one arm varies five times as much": ((4, 20), normal),
        "one run in ten fails": ((10, 10), failing),
    }.items():
        found = (coverage(sweeps, seeds, *model) for seeds in (3, 5, 10))
        print(f"| {name} |", *(f"{mean:.1%}, {lead:.1%} |" for mean, lead in found), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

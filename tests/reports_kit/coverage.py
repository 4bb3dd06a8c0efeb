"""How often the 95% intervals hold the truth, and how often equals are called different.

From tests/: `python -m reports_kit.coverage [TRIALS]`. It prints the tables of docs/statistics.md.

A large tournament stands for all possible games, and its figures for the truth. Each trial draws
a few of its deals.
"""

import sys
from collections import defaultdict

import numpy as np

from reports_kit.made_up import RPS, gauntlet_of, near_copies, on_deals, round_robin, simulate
from rummy_training import Leaderboard, Results, Verdict, tournament
from rummy_training.coach.units import Unit
from rummy_training.reports.looks import Claim, look_at
from rummy_training.statistics.means import Mean
from rummy_training.statistics.measures import win_shares
from rummy_training.statistics.sample import Sample
from rummy_training.statistics.seeds import SeedMean, band
from rummy_training.statistics.selection import best_snapshot
from rummy_training.statistics.stopping import widening

POPULATION = 10_000  # deals
CLEAR = Verdict.BETTER, Verdict.WORSE


def tournament_figures(played):
    """Every kind of interval of a tournament, each as arrays of values, lows and highs."""
    results, entrants = Results(played), slice(played.schedule.challengers)
    means = {key: mean[entrants] for key, mean in results.sample.means.items()}
    means |= {f"{key} lead": results.sample.lead(key, 0, 1) for key in ("win", "score")}
    means |= {f"{key} head to head": mean for key, mean in results.meetings.items()}
    means |= {f"{key} of a seat": results.sample.seat_means(key) for key in ("win", "score")}
    if played.schedule.round_robin:
        apart = ~np.eye(results.sample.size, dtype=bool)
        means |= {f"{key} pairing": duels.means()[apart] for key, duels in results.duels.items()}
    figures = {name: (mean.value, *mean.ends()) for name, mean in means.items()}
    ratings = results.ratings
    figures["rating"] = ratings.rating[entrants], ratings.low[entrants], ratings.high[entrants]
    return figures | {"rating lead": ratings.lead(0, 1)}


def tournament_coverage(population, deals, trials):
    generator, hits = np.random.default_rng(0), defaultdict(list)
    truths = {name: np.ravel(value) for name, (value, *_) in tournament_figures(population).items()}
    for _ in range(trials):
        drawn = on_deals(population, generator.integers(population.schedule.deals, size=deals))
        for name, (_, low, high) in tournament_figures(drawn).items():
            truth = truths[name]
            hits[name].extend(((low <= truth) & (truth <= high))[np.isfinite(truth)])
    return {name: np.mean(found) for name, found in hits.items()}


def gauntlet_coverage(deals, trials, rows=6, population=POPULATION):
    """Two agents that are a little better than the reference in every row."""
    sides = [
        {str(row): simulate([strength, 0], population, 10 * row + n, 1) for row in range(rows)}
        for n, strength in enumerate([0.3, 0.2, 0])
    ]

    def board(drawn):
        *agents, reference = ({row: on_deals(x, drawn) for row, x in s.items()} for s in sides)
        return Leaderboard(
            {n: gauntlet_of(x, reference, n) for n, x in zip("ab", agents, strict=True)}
        )

    generator, hits, truth = np.random.default_rng(0), defaultdict(list), board(range(population))
    for _ in range(trials):
        found = board(generator.integers(population, size=deals))
        result, true_rows = found["a"], truth["a"].rows
        for key in ("win", "score"):
            low, high = result.rows[f"{key}_low"], result.rows[f"{key}_high"]
            hits["row"].extend(true_rows[f"{key}_lead"].between(low, high))
            hits["mean"].append(holds(result.means[key], truth["a"].means[key].lead))
            lead = truth.compare("a", "b")[key].value
            hits["between agents"].append(holds(found.compare("a", "b")[key], lead))
        hits["worst row"].append(holds(result.worst, true_rows["score_lead"][result.worst.row]))
    return {name: np.mean(found) for name, found in hits.items()}


def normal(generator, seeds):
    return generator.normal(size=seeds)


def failing(generator, seeds):
    """One run in ten ends five standard deviations lower. The mean is still zero."""
    return generator.normal(size=seeds) - 5 * ((generator.random(seeds) < 0.1) - 0.1)


def equal_arms(generator, seeds, spreads, luck=normal, deals=100, own=1):
    """For each arm, results by seed and deal whose true mean is zero.

    A result is the sum of the seed's luck, whose size for each arm is in `spreads`, and three
    lucks of the deal: for all runs, for the arm's, and for this run. The first two move a run's
    mean by a standard deviation of 1, and the last by `own`.
    """
    shared = generator.normal(size=deals)
    arms = []
    for spread in spreads:
        of_deals = (
            shared + generator.normal(size=deals) + own * generator.normal(size=(seeds, deals))
        )
        arms.append(spread * luck(generator, seeds)[:, None] + deals**0.5 * of_deals)
    return arms


def sweep_coverage(trials, seeds, spreads, **model):
    generator, hits = np.random.default_rng(0), defaultdict(list)
    for _ in range(trials):
        first, second = equal_arms(generator, seeds, spreads, **model)
        runs = Mean.over_deals(second.T, 0)
        hits["arm"].append(holds(SeedMean.of(second).estimate(), 0))
        hits["difference"].append(holds(SeedMean.of(second, first).estimate(), 0))
        hits["curve"].append(holds(band(runs.value, *runs.ends()), 0))
    return {name: np.mean(found) for name, found in hits.items()}


def false_arms(trials, seeds, arms=9):
    """The share of the sweeps of equal arms in which one is called clearly different."""
    generator, found = np.random.default_rng(0), []
    for _ in range(trials):
        first, *others = equal_arms(generator, seeds, [4] * arms, deals=40)
        leads = [SeedMean.of(arm, first).estimate(len(others)) for arm in others]
        found.append(any(lead.verdict in CLEAR for lead in leads))
    return np.mean(found)


def false_snapshots(trials, snapshots=20, deals=250):
    """The share of the runs of equal snapshots in which an earlier one is chosen."""
    generator = np.random.default_rng(0)
    chosen = [best_snapshot(generator.normal(size=(snapshots, deals))) for _ in range(trials)]
    return np.mean(np.array(chosen) != snapshots - 1)


def play_to(precision, gaps, rare, growth=1.3):
    """The lead at which the looks stop, given each deal's difference."""
    deals = 20
    while True:
        lead = Mean.over_deals(gaps[:deals], rare / deals)
        look = look_at([Claim(lead)], "score", precision)
        if look.done or deals >= len(gaps):
            return lead.widened(widening(lead, "score", precision))
        deals = min(int(deals * min(growth, look.growth)) + 1, len(gaps))


def stopping(trials, lead, differences, precise_at=4000, growth=1.3):
    """For a true lead of so many times the precision, which takes `precise_at` deals."""
    generator, found = np.random.default_rng(int(10 * lead)), defaultdict(list)
    precision = 1.96 * differences.std() / precise_at**0.5
    shifted = differences - differences.mean() + lead * precision
    for _ in range(trials):
        gaps = generator.choice(shifted, 2 * precise_at)
        end = play_to(precision, gaps, differences.std(), growth)
        found["clear"].append(end.lead().verdict in CLEAR)
        found["holds"].append(holds(end.lead(), lead * precision))
        found["games"].append(end.deals / precise_at)
    return {name: np.mean(values) for name, values in found.items()}


def playout_coverage(trials, variant, rewards, size):
    """Of the expected result and the difference that advice and reviews take from playouts."""
    unit, hits = Unit.of(variant, 4), defaultdict(list)
    for one, other in np.random.default_rng(0).choice(rewards, (trials, 2, size)):
        hits["level"].append(holds(unit.level(one), unit.result(rewards.mean())))
        hits["difference"].append(holds(unit.difference(one - other), 0))
    return {name: np.mean(found) for name, found in hits.items()}


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


def real_games(variant, entrants, **options):
    results = tournament(entrants, variant, games=8000, workers=1, progress=False, **options)
    return results.played


def show(name, shares):
    print(f"| {name} |", ", ".join(f"{key} {x:.1%}" for key, x in shares.items()), "|", flush=True)


def main(trials=1000):
    american = real_games("american", ["heuristic", "greedy"])
    robbers = real_games("robbers", ["heuristic", "greedy", "random"])
    for name, (population, deals) in {
        "Double Rummy, mixed, 20 deals": (american, 20),
        "Double Rummy, mixed, 250 deals": (american, 250),
        "Robbers', mixed, 50 deals": (robbers, 50),
        "equals, mixed, 50 deals": (simulate([0] * 4, POPULATION, affinity=2), 50),
        "round robin, 100 deals": (round_robin(RPS, POPULATION), 100),
        "near copies of the field, 250 deals": (near_copies([0.004, 0], POPULATION), 250),
    }.items():
        show(name, tournament_coverage(population, deals, trials))
    show("gauntlet, 50 deals", gauntlet_coverage(50, trials))
    for name, model in {
        "the seeds matter most": {"spreads": (10, 10)},
        "the seeds and the deals matter alike": {"spreads": (2, 2)},
        "only the deals matter": {"spreads": (0, 0)},
        "all runs are the same": {"spreads": (0, 0), "own": 0},
        "one arm varies five times as much": {"spreads": (4, 20)},
        "one run in ten fails": {"spreads": (10, 10), "luck": failing},
    }.items():
        for seeds in (3, 10):
            show(f"{name}, {seeds} seeds", sweep_coverage(2 * trials, seeds, **model))
    show("nine equal arms", {f"{n} seeds": false_arms(2 * trials, n) for n in (3, 10)})
    show("twenty equal snapshots", {"an earlier one": false_snapshots(2 * trials)})
    sample = Sample(american)
    differences = sample.by_deal("score", 0) - sample.by_deal("score", 1)
    for lead in (0, 1, 1.5, 2, 3, 10):
        show(
            f"a lead of {lead} times the precision",
            stopping((2 if lead else 6) * trials, lead, differences),
        )
    scores = american.rows["score"][american.rows["entrant"] == 0] / Unit.of("american", 4).scale
    wins = (4 * win_shares(robbers.rows)[robbers.rows["entrant"] == 1] - 1) / 3
    for variant, rewards in {"american": scores, "robbers": wins}.items():
        for size in (32, 1000):
            show(
                f"{size} playouts, {variant}", playout_coverage(2 * trials, variant, rewards, size)
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

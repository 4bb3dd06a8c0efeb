"""Quick, seeded runs of the simulations in `reports_kit.coverage`."""

import numpy as np
import pytest

from reports_kit import coverage
from reports_kit.made_up import RPS, near_copies, round_robin, simulate
from rummy_training.statistics import sample

SKEWED = np.random.default_rng(0).gumbel(size=5000)


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(sample, "RESAMPLES", 200)


def test_intervals_of_equal_agents_hold_the_truth_93_to_97_times_in_100():
    found = coverage.tournament_coverage(simulate([0] * 4, 3000, affinity=2), 50, 400)
    assert all(0.93 <= found[name] <= 0.97 for name in ("win", "score", "rating")), found
    assert min(found.values()) >= 0.93, found


@pytest.mark.parametrize(
    ("population", "deals"),
    [
        (lambda: simulate([0, 0], 2000, affinity=2), 2),
        (lambda: simulate([0, 0], 2000, affinity=2), 5),
        (lambda: simulate([0, 0], 2000, affinity=2), 20),
        (lambda: round_robin(RPS, 2000), 60),
        (lambda: near_copies([0.004, 0], 5000), 150),
    ],
    ids=["2 deals", "5 deals", "20 deals", "round robin", "near copies"],
)
def test_every_interval_of_a_tournament_holds_the_truth(population, deals):
    found = coverage.tournament_coverage(population(), deals, 150)
    assert min(found.values()) >= 0.92, found


def test_every_interval_of_a_gauntlet_holds_the_truth():
    found = coverage.gauntlet_coverage(30, 200, rows=2, population=1000)
    assert min(found.values()) >= 0.92, found


@pytest.mark.parametrize(
    ("seeds", "spreads", "own"), [(3, (10, 10), 1), (5, (2, 2), 1), (10, (0, 0), 1), (3, (0, 0), 0)]
)
def test_the_intervals_of_a_sweep_and_of_its_curves_hold_the_truth(seeds, spreads, own):
    found = coverage.sweep_coverage(600, seeds, spreads, deals=40, own=own)
    assert all(0.93 <= share <= 0.99 for share in found.values()), found


def test_among_nine_equal_arms_one_is_called_different_once_in_20_sweeps_at_most():
    assert coverage.false_arms(300, seeds=5) <= 0.055


def test_among_equal_snapshots_an_earlier_one_is_seldom_chosen():
    assert coverage.false_snapshots(500) <= 0.03


def test_equals_that_are_looked_at_again_and_again_seldom_end_in_a_clear_lead():
    assert coverage.stopping(1000, 0, SKEWED, precise_at=1000)["clear"] <= 0.06


def test_the_interval_holds_the_truth_also_where_luck_decides_whether_the_games_stop_early():
    assert coverage.stopping(600, 2, SKEWED, precise_at=400)["holds"] >= 0.93


def test_a_lead_of_ten_times_the_precision_takes_under_a_fifth_of_the_games():
    found = coverage.stopping(200, 10, SKEWED, precise_at=1000)
    assert (found["clear"], found["games"] < 0.2, found["holds"] > 0.92) == (1, True, True)


@pytest.mark.parametrize(
    ("variant", "rewards"), [("american", SKEWED), ("robbers", np.r_[3, -1, -1, -1] / 3)]
)
def test_the_intervals_of_playouts_hold_the_truth(variant, rewards):
    assert min(coverage.playout_coverage(1000, variant, rewards, 32).values()) >= 0.93

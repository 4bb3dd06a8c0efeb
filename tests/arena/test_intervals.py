import numpy as np
import pytest
from scipy.optimize import minimize

from arena_kit.simulation import schedule_of, simulate, simulated_coverage, true_ratings
from rummy_training.statistics import intervals as statistics
from rummy_training.statistics.intervals import MIN_DEALS, Sample, win_shares
from rummy_training.statistics.ratings import fit, rate


def sample_of(strengths, deals, field=0, seed=0, **model):
    schedule = schedule_of(len(strengths), deals, seed, field)
    return Sample(schedule, simulate(schedule, strengths, np.random.default_rng(seed), **model))


def test_intervals_of_equal_agents_hold_the_truth_93_to_97_times_in_100():
    coverage = simulated_coverage(400, entrants=4, deals=50, affinity=2)
    assert ((coverage >= 0.93) & (coverage <= 0.97)).all(), coverage


def test_intervals_follow_the_deals_and_not_the_games():
    """When a deal has the same winner in all four rotations, it is one trial and not four."""
    sample = sample_of([0] * 4, 1000, affinity=1000)
    low, high = sample.evaluations()[0].win_interval
    assert (high - low) / 2 == pytest.approx(1.96 * np.sqrt(0.25 * 0.75 / 1000), rel=0.1)


def test_duplicate_deals_cancel_the_luck_of_the_cards():
    widths = [np.ptp(sample_of([0] * 4, 500, luck=x).evaluations()[0].win_interval) for x in (0, 9)]
    assert widths[1] < 0.6 * widths[0]


def test_known_strengths_are_recovered_and_ranked():
    strengths = np.array([0.3, -0.9, 0.9, 0.0, -0.3, 0.6, -0.6])
    ratings = rate(sample_of(strengths, 2800, luck=0))
    assert (ratings.rating.argsort() == strengths.argsort()).all()
    assert ratings.rating == pytest.approx(true_ratings(strengths), abs=15)
    assert ratings.first[2] > 0.99


def test_against_a_field_the_field_is_rated_zero():
    ratings = rate(sample_of([np.log(10), 0, 0], 2000, field=1, luck=0))
    assert ratings.rating == pytest.approx([400, 0, 0], abs=12)
    assert (ratings.low[2], ratings.high[2]) == (0, 0)


def test_the_fit_agrees_with_a_general_optimiser():
    beats = np.random.default_rng(0).integers(1, 400, (5, 5)) * np.triu(np.ones((5, 5)), 1) + 0.1

    def misfit(x):
        return (beats * np.logaddexp(0, x[None] - x[:, None])).sum()

    theirs, ours = minimize(misfit, np.zeros(5)).x, fit(beats[None], np.zeros(5))[0]
    assert ours - ours.mean() == pytest.approx(theirs - theirs.mean(), abs=1e-3)


def test_never_winning_is_not_taken_for_certainty():
    sample = sample_of([0, 0, 0, -99], 100)
    hopeless, ratings = sample.evaluations()[3], rate(sample)
    assert hopeless.win_interval == pytest.approx((0, 0.038), abs=0.001)
    assert ratings.low[3] == -np.inf
    assert ratings.rating[3] + 300 < ratings.high[3] < ratings.low[:3].min()


def test_never_losing_is_not_taken_for_certainty():
    sample = sample_of([99, 0], 100, field=1)
    assert sample.evaluations()[0].win_interval == pytest.approx((0.962, 1), abs=0.001)
    assert rate(sample).high[0] == np.inf


def test_ties_share_the_win_and_a_truncated_game_has_none():
    won = np.array([[1, 0, 0], [1, 0, 1], [0, 0, 0]], bool)
    assert win_shares(won).tolist() == [[1, 0, 0], [0.5, 0, 0.5], [0, 0, 0]]


@pytest.mark.parametrize(("missing", "deals"), [([], 10), ([39], 9), ([13], 3), (range(12, 24), 3)])
def test_only_whole_blocks_before_the_first_gap_count(missing, deals):
    schedule = schedule_of(4, 10, block=12)
    rows = simulate(schedule, [0] * 4, np.random.default_rng(0))
    part = Sample(schedule, {name: np.delete(x, list(missing), 0) for name, x in rows.items()})
    assert (part.deals, part.games().tolist()) == (deals, [4 * deals] * 4)


@pytest.mark.parametrize("deals", [2, 5, MIN_DEALS])
def test_intervals_hold_the_truth_at_the_smallest_sizes(deals):
    coverage = simulated_coverage(150, entrants=2, deals=deals, affinity=2)
    assert (coverage >= 0.92).all(), coverage


def test_resamples_do_not_depend_on_how_many_are_held_at_once(monkeypatch):
    sample = sample_of([0] * 4, 51)
    at_once = sample.means(sample.wins)[1]
    monkeypatch.setattr(statistics, "CHUNK_CELLS", 51 * 7)
    assert (sample.means(sample.wins)[1] == at_once).all()

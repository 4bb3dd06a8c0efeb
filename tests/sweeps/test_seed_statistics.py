import numpy as np
import pytest
from scipy import stats

from arena_kit.seed_simulation import coverage
from rummy_training.statistics.seeds import estimate, improvement


def without_deal_luck(means):
    return np.repeat(np.array(means, float)[:, None], 30, axis=1)


def test_without_luck_of_the_deals_the_intervals_are_students_and_welchs():
    ours, theirs = [3, 9, 4, 7], [1, 2, 2.5]
    mean, reach = estimate(without_deal_luck(ours))
    expected = stats.ttest_1samp(ours, 0).confidence_interval()
    assert (mean - reach, mean + reach) == pytest.approx(expected)
    lead, reach = estimate(without_deal_luck(ours), without_deal_luck(theirs))
    expected = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval()
    assert (lead - reach, lead + reach) == pytest.approx(expected)


def test_luck_that_all_runs_share_widens_a_mean_and_cancels_in_a_lead():
    luck = np.random.default_rng(0).normal(0, 50, 30)
    ours, theirs = without_deal_luck([5, 5, 5]) + luck, without_deal_luck([1, 2, 3]) + luck
    assert estimate(ours)[1] == pytest.approx(stats.t.ppf(0.975, 29) * stats.sem(luck))
    assert estimate(ours, theirs) == pytest.approx(estimate(ours - luck, theirs - luck))


@pytest.mark.parametrize(("seeds", "spreads"), [(3, (10, 10)), (5, (2, 2)), (10, (0, 0))])
def test_the_intervals_hold_the_truth_about_95_times_in_100(seeds, spreads):
    found = coverage(600, seeds, spreads, deals=40)
    assert ((found >= 0.93) & (found <= 0.99)).all(), found


def test_the_probability_of_improvement_is_mann_and_whitneys():
    ours, theirs = [3, 9, 2, 7], [1, 2, 8]
    found = improvement(without_deal_luck(ours), without_deal_luck(theirs))
    assert found == pytest.approx(stats.mannwhitneyu(ours, theirs).statistic / 12)


def test_too_few_seeds_or_deals_give_no_interval():
    two, three = without_deal_luck([1, 2]), without_deal_luck([1, 2, 3])
    assert np.isnan([estimate(two)[1], estimate(three, two)[1], improvement(three, two)]).all()
    assert estimate(three[:, :19])[1] == np.inf

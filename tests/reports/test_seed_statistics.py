import numpy as np
import pytest
from scipy import stats

from rummy_training.statistics.seeds import SeedMean, band, improvement


def estimate(*groups):
    found = SeedMean.of(*groups).estimate()
    return found.value, found.margin


def without_deal_luck(means):
    return np.repeat(np.array(means, float)[:, None], 30, axis=1)


def test_without_luck_of_the_deals_the_intervals_are_students_and_welchs():
    ours, theirs = [3, 9, 4, 7], [1, 2, 2.5, 2]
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


def test_the_seeds_that_are_said_to_resolve_a_lead_do_so_four_times_in_five():
    ours, theirs = without_deal_luck([0, 1, 2]), without_deal_luck([-1, 0, 1])
    seeds, growth = SeedMean.of(ours, theirs).needs()
    runs = np.random.default_rng(0).normal(size=(2, int(seeds), 2000))
    clear = stats.ttest_ind(runs[0] + 1, runs[1], equal_var=False).pvalue < 0.05
    assert (clear.mean(), growth) == (pytest.approx(0.8, abs=0.05), 1)
    luck = np.random.default_rng(0).normal(0, 50, 30)
    assert SeedMean.of(ours + luck - luck.mean(), theirs).needs()[1] > 100


def test_equal_runs_have_the_band_of_one_run():
    same = np.ones(3)
    assert band(5 * same, 2 * same, 9 * same) == (5, 2, 9)


def test_the_probability_of_improvement_is_mann_and_whitneys():
    ours, theirs = [3, 9, 2, 7], [1, 2, 8]
    found = improvement(without_deal_luck(ours), without_deal_luck(theirs))
    assert found == pytest.approx(stats.mannwhitneyu(ours, theirs).statistic / 12)


def test_too_few_seeds_or_deals_give_no_interval():
    two, three = without_deal_luck([1, 2]), without_deal_luck([1, 2, 3])
    assert np.isnan([estimate(two)[1], estimate(two, two)[1], improvement(three, two)]).all()
    assert estimate(three[:, :19])[1] == np.inf

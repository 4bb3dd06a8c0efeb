from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

from reports_kit.made_up import near_copies, on_deals, simulate
from rummy_training import Results
from rummy_training.reports.looks import look
from rummy_training.statistics import sample
from rummy_training.statistics.means import Mean
from rummy_training.statistics.measures import win_shares
from rummy_training.statistics.ratings import ELO, fit
from rummy_training.statistics.selection import best_snapshot
from rummy_training.statistics.stopping import check_precision


def results_of(*arguments, **model):
    return Results(simulate(*arguments, **model))


def test_intervals_follow_the_deals_and_not_the_games():
    """When a deal has the same winner in all four rotations, it is one trial and not four."""
    low, high = results_of([0] * 4, 1000, affinity=1000).evaluation("0").win_interval
    assert (high - low) / 2 == pytest.approx(1.96 * np.sqrt(0.25 * 0.75 / 1000), rel=0.1)


def test_duplicate_deals_cancel_the_luck_of_the_cards():
    widths = [np.ptp(results_of([0] * 4, 500, luck=x).evaluation("0").win_interval) for x in (0, 9)]
    assert widths[1] < 0.6 * widths[0]


def test_known_strengths_are_recovered_and_ranked():
    strengths = np.array([0.3, -0.9, 0.9, 0.0, -0.3, 0.6, -0.6])
    results = results_of(strengths, 2800, luck=0)
    assert results.ranking == list(map(str, np.argsort(-strengths)))
    truth = ELO * (strengths - np.log(np.exp(strengths).mean()))
    assert results.standings["rating"].sort_index().tolist() == pytest.approx(truth, abs=15)
    assert results.standings["first"]["2"] > 0.99


def test_against_a_field_the_field_is_rated_zero():
    results = results_of([np.log(10), 0, 0], 2000, field=1, luck=0)
    assert results.standings["rating"].tolist() == pytest.approx([400, 0], abs=12)
    assert results.compare("0", "2").rating == results.standings["rating"]["0"]


def test_the_fit_agrees_with_a_general_optimiser():
    beats = np.random.default_rng(0).integers(1, 400, (5, 5)) * np.triu(np.ones((5, 5)), 1) + 0.1

    def misfit(x):
        return (beats * np.logaddexp(0, x[None] - x[:, None])).sum()

    theirs, ours = minimize(misfit, np.zeros(5)).x, fit(beats[None], np.zeros(5))[0]
    assert ours - ours.mean() == pytest.approx(theirs - theirs.mean(), abs=1e-3)


def test_never_winning_is_not_taken_for_certainty():
    standings = results_of([0, 0, 0, -99], 100).standings
    hopeless = standings.loc["3"]
    assert hopeless[["win_low", "win_high"]].tolist() == pytest.approx([0, 0.038], abs=0.001)
    assert hopeless["rating_low"] == -np.inf
    assert hopeless["rating"] + 300 < hopeless["rating_high"] < standings["rating_low"][:3].min()


def test_never_losing_is_not_taken_for_certainty():
    results = results_of([99, 0], 100, field=1)
    assert results.evaluation("0").win_interval == pytest.approx((0.962, 1), abs=0.001)
    assert results.standings["rating_high"]["0"] == np.inf


def test_one_changed_game_does_not_make_a_copys_intervals_collapse():
    def widths(played):
        row = Results(played).standings.loc["0"]
        return [row[f"{key}_high"] - row[f"{key}_low"] for key in ("score", "win", "rating")]

    played = near_copies([0], 250)
    exact = widths(played)
    played.rows["score"][0] += [0.01, -0.01, 0, 0]
    played.rows["won"][0] = [not played.rows["won"][0, 0], played.rows["won"][0, 0], False, False]
    assert min(exact) > 0
    assert all(
        1 <= after / before < 1.3 for before, after in zip(exact, widths(played), strict=True)
    )


def test_an_entrants_figures_against_a_field_do_not_depend_on_the_other_entrants():
    played = simulate([1, 0, 0], 40, field=1)
    before = Results(played).evaluation("0")
    played.rows["score"][(played.rows["entrant"] == 1).any(axis=1)] *= 100
    assert Results(played).evaluation("0") == before


def test_ties_share_the_win_and_a_truncated_game_has_none():
    won = np.array([[1, 0, 0], [1, 0, 1], [0, 0, 0]], bool)
    rows = {"won": won, "forfeit": np.zeros_like(won)}
    assert win_shares(rows).tolist() == [[1, 0, 0], [0.5, 0, 0.5], [0, 0, 0]]


def test_only_the_games_that_are_marked_count():
    played = simulate([1, 0, 0], 60, field=1)
    played.rows["counted"][played.schedule.deal_of(played.rows["game"]) >= 40] = False
    assert Results(played).standings.equals(Results(on_deals(played, range(40))).standings)
    assert "480 games, of which 320 count, on 40 deals" in str(Results(played))


def test_resamples_do_not_depend_on_how_many_are_held_at_once(monkeypatch):
    at_once = results_of([0] * 4, 51).standings["first"]
    monkeypatch.setattr(sample, "CHUNK_CELLS", 51 * 7)
    assert results_of([0] * 4, 51).standings["first"].equals(at_once)


def test_the_games_that_are_said_to_resolve_a_lead_do_so_four_times_in_five():
    generator = np.random.default_rng(0)
    seen = generator.normal(size=100)
    growth = Mean.over_deals((seen - seen.mean()) / seen.std() + 0.1, 0).growth_to_resolve()
    repeats = Mean.over_deals(generator.normal(0.1, 1, (round(100 * growth), 2000)), 0)
    assert np.mean(repeats.ends()[0] > 0) == pytest.approx(0.8, abs=0.03)


def test_the_last_snapshot_is_best_unless_an_earlier_one_is_clearly_better():
    generator = np.random.default_rng(0)
    results = 20 * generator.normal(size=500) + generator.normal(size=(5, 500))
    assert best_snapshot(results + np.c_[[0.1, 0, 0, 0, 0]]) == 4
    assert best_snapshot(results + np.c_[[1, 2, 0, 0, 0]]) == 1
    assert best_snapshot((results + np.c_[[1, 2, 0, 0, 0]])[:, :19]) == 4
    assert best_snapshot(results[:1]) == 0


@pytest.mark.parametrize(
    ("strength", "precision", "done", "ending"),
    [
        (0, 10, True, "The precision of ±10 in win % was reached."),
        (0, 1, False, "The games ran out before a precision of ±1 in win %"),
        (2, 1, True, "because the verdict was clear."),
    ],
)
def test_a_look_ends_the_games_once_they_are_precise_or_clear(strength, precision, done, ending):
    played = replace(simulate([strength, 0], 100, field=1), precision=precision)
    found = look(played, "win", precision)
    assert (found.done, found.growth > 1) == (done, precision == 1)
    assert ending in str(Results(played)) and ending in str(Results(played).evaluation("0"))
    fixed = Results(replace(played, precision=None)).evaluation("0").estimates["win"]
    widened = Results(played).evaluation("0").estimates["win"].margin / fixed.margin
    assert widened == (pytest.approx(1.3, abs=0.05) if "clear" in ending else 1)
    assert not look(on_deals(played, range(19)), "win", 100).done


@pytest.mark.parametrize(
    ("precision", "message"),
    [(0, "above 0"), (True, "above 0"), ("2", "above 0"), (np.nan, "above 0"), (0.01, "give 1$")],
)
def test_a_wrong_precision_is_refused(precision, message):
    with pytest.raises(ValueError, match=message):
        check_precision(precision, "win")
    assert check_precision(0.01, "score") == 0.01

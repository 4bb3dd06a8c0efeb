"""One answer to who is best: the reward in force leads, and a clear disagreement is said."""

import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import ttest_1samp

from reports_kit.made_up import RPS, made_up_gauntlet, round_robin, round_robin_of, simulate
from rummy_training import Leaderboard, Results, Sweep, evaluate, tournament
from rummy_training.cli import main
from rummy_training.statistics.measures import MEASURES, Measure

SAMPLES = Path(__file__).parents[1] / "samples"


def bold_and_steady(played, measure):
    """With the score as the reward. Steady wins more often, and bold scores more."""
    rules = played.schedule.options | {"reward": "score"}
    schedule = replace(played.schedule, labels=("bold", "steady"), options=rules)
    rows = played.rows
    rows["score"] = 10 * rows["score"] + np.where(rows["entrant"] == 0, 10, -10)
    return Results(replace(played, schedule=schedule), measure)


def cup(measure=None):
    return bold_and_steady(simulate([0, 1], 100), measure)


@pytest.mark.slow
def test_selfplay_outscores_heuristic_and_wins_less_often():
    results = tournament(["selfplay", "heuristic"], "american", games=4000, workers=1)
    verdict, dissent = results.verdict.splitlines()
    assert re.fullmatch("selfplay is clearly better than heuristic: .* in score.", verdict)
    assert dissent.startswith("But in win % selfplay is clearly worse than heuristic")


def test_the_reward_in_force_leads_and_the_other_measures_dissent_is_said():
    by_score, by_wins = cup(), cup("Wins")
    assert (by_score.measure, by_score.ranking) == ("score", ["bold", "steady"])
    assert (by_wins.measure, by_wins.ranking) == ("win", ["steady", "bold"])
    lead = by_score.compare("bold", "steady")
    *_, verdict, dissent = str(by_score).splitlines()
    assert verdict.startswith(f"bold is clearly better than steady: {lead.mean_score:+.1f} [")
    assert dissent.startswith("But in win % bold is clearly worse than steady: -")
    assert lead.verdict == by_score.verdict
    assert str(by_wins).splitlines()[-1].startswith("But in score steady is clearly worse than")
    assert re.search(r"\n1 bold .* 100% ", str(by_score))
    assert re.search(r"\n1 steady .* 100% ", str(by_wins))


@pytest.mark.parametrize(
    ("measure", "best", "other"), [("score", "bold", "steady"), ("win", "steady", "bold")]
)
def test_every_table_follows_the_measure(measure, best, other):
    results = bold_and_steady(round_robin([[0, -1], [1, 0]], 100), measure)
    for table in (results.standings, results.head_to_head, results.play, results.cost):
        assert list(table.index) == [best, other]
    assert results.pairings.index[0] == (best, other)
    assert results.standings.loc[best, ["first", "nash_share", "nash"]].tolist() == [1, 1, 0]
    assert results.standings.loc[other, "nash"] < 0
    column = "score_lead" if measure == "score" else "win_share"
    assert results.head_to_head.loc[best, other] == results.matchups.loc[(best, other), column]
    assert results.warnings == []


def test_a_field_is_no_entrant():
    """Weak entrants lift the field's mean above that of the entrant that beats it."""
    played = simulate([0.5, -3, -3, 0], 200, field=1, labels=["good", "weak", "worse", "them"])
    results = Results(played, "score")
    assert results.evaluation("them").mean_score > results.evaluation("good").mean_score > 0
    assert list(results.standings.index) == results.ranking == results.to_dict()["ranking"]
    assert (results.ranking[0], len(results.ranking)) == ("good", 3)
    assert results.standings["first"].tolist() == [1, 0, 0]
    assert "them" not in results.verdict and "each against them" in str(results)
    assert "0 is clearly better than par" in str(Results(simulate([1, 0], 100, field=1)))


def test_the_command_takes_the_measure_and_refuses_another(tmp_path, capsys):
    assert main(["tournament", str(SAMPLES / "tournament-v1"), "--measure", "score", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["measure"] == "score"
    with pytest.raises(ValueError, match=r"measure must be .*score.*'elo'"):
        tournament(["random", "greedy"], "robbers", measure="elo", out=tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_an_evaluation_leads_with_the_measure():
    quick = {"games": 8, "max_rounds": 1}
    assert str(evaluate("random", "american", "random", **quick)).startswith("mean score")
    assert str(evaluate("random", "robbers", "random", **quick)).startswith("wins")
    assert str(evaluate("random", "robbers", "random", measure="score", **quick)).startswith("mean")


def test_a_matchup_is_a_t_test_over_the_deals_that_the_two_shared():
    results = cup()
    scores = results.games.pivot_table("score", "deal", "entrant", observed=True)
    gaps = scores["bold"] - scores["steady"]
    row = results.matchups.loc["bold", "steady"]
    assert (row["deals"], row["score_lead"]) == (100, pytest.approx(gaps.mean()))
    low, high = ttest_1samp(gaps, 0).confidence_interval()
    ends = row["score_low"], row["score_high"]
    assert ends == pytest.approx((low, high), abs=(high - low) / 20)
    # With two entrants at four seats, the share of the pair's wins is twice the win rate.
    wins = 2 * results.standings.loc["bold", ["win_low", "win_high"]].to_numpy(float)
    assert row[["win_low", "win_high"]].tolist() == pytest.approx(wins, abs=0.01)


@pytest.mark.parametrize(("deals", "coloured"), [(10, 0), (100, 18)])
def test_the_matrices_have_names_and_intervals_and_colour_only_with_enough_deals(deals, coloured):
    results = round_robin_of(3 * RPS, deals, labels=("rock", "paper", "scissors"))
    page = results.to_html()
    assert page.count('<td style="background') == coloured
    matrix = ElementTree.fromstring(re.search('(?s)<table id="head-to-head">.*?</table>', page)[0])
    columns = ["".join(cell.itertext()) for cell in matrix.find("thead/tr")]
    assert columns[1:] == [f"{place} {x}" for place, x in enumerate(results.ranking, 1)]
    assert len(matrix.findall(".//small")) == 6


def every_report():
    cup = round_robin_of(RPS, 30, labels=("<b>$x$", "paper", "scissors"))
    tested = made_up_gauntlet([3, 1])
    labelled = [cup, tested, Leaderboard.of([tested]), cup.compare("<b>$x$", "paper")]
    return labelled, [cup.evaluation("paper"), Sweep.load(SAMPLES / "sweep-v1")]


def test_results_of_all_kinds_are_tables_in_a_notebook():
    labelled, others = every_report()
    for number, result in enumerate([*labelled, *others]):
        page = ElementTree.fromstring(result._repr_html_())
        assert page.findall(".//table/tbody/tr/td")
        assert ("<b>$x$" in "".join(page.itertext())) == (number < len(labelled))


def test_one_new_measure_is_a_column_of_every_report_in_every_format(monkeypatch):
    ahead = Measure("ahead", "ahead_rate", "ahead", "ahead", lambda rows: rows["score"] > 0, True)
    monkeypatch.setitem(MEASURES, "ahead", ahead)
    labelled, others = every_report()
    for result in [*labelled, *others]:
        texts = str(result), result._repr_html_(), result.to_latex(whole=True)
        for text in (*texts, result.to_markdown(whole=True), json.dumps(result.to_dict())):
            assert "ahead" in text, type(result)
    results = labelled[0]
    truth = (results.games.query("entrant == 'paper'")["score"] > 0).mean()
    assert results.standings.loc["paper", "ahead_rate"] == pytest.approx(truth)
    assert "ahead" in results.games and "ahead_high" in others[1].table
    assert "ahead in 120 games against" in results.to_html()

"""One answer to who is best: the reward in force leads, and a clear disagreement is said."""

import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import ttest_1samp

from arena_kit.simulation import RPS, results_of, round_robin_of, schedule_of, simulate
from rummy_training import Gauntlet, evaluate, tournament
from rummy_training.cli import main
from rummy_training.reports.scorecard import Leaderboard

SAMPLE = Path(__file__).parents[1] / "samples" / "tournament-v1"


def cup(measure=None):
    """With the score as the reward. Steady wins more often, and bold scores more."""
    schedule = schedule_of(2, 100)
    rules = schedule.options | {"reward": "score"}
    schedule = replace(schedule, labels=("bold", "steady"), options=rules)
    rows = simulate(schedule, [0, 1], np.random.default_rng(0))
    rows["score"] = 10 * rows["score"] + np.where(rows["entrant"] == 0, 10, -10)
    return results_of(schedule, rows, measure)


@pytest.mark.slow
def test_selfplay_outscores_heuristic_and_wins_less_often():
    results = tournament(["selfplay", "heuristic"], "american", games=4000, workers=1)
    *_, verdict, dissent = str(results).splitlines()
    assert re.fullmatch("selfplay leads heuristic by .* in score .*: a clear lead.", verdict)
    assert dissent.startswith("The wins disagree: heuristic clearly leads selfplay")


def test_the_reward_in_force_leads_and_the_other_measures_dissent_is_said():
    by_score, by_wins = cup(), cup("Wins")
    assert (by_score.measure, by_score.ranking) == ("score", ["bold", "steady"])
    assert (by_wins.measure, by_wins.ranking) == ("win", ["steady", "bold"])
    lead = by_score.compare("bold", "steady")
    *_, verdict, dissent = str(by_score).splitlines()
    assert verdict.startswith(f"bold leads steady by {lead.mean_score:.1f} in score [")
    assert verdict.endswith("a clear lead.")
    assert dissent.startswith("The wins disagree: steady clearly leads bold by")
    assert str(by_wins).splitlines()[-1].startswith("The score disagrees: bold clearly leads")
    assert re.search(r"\n1 bold .* 100% ", str(by_score))
    assert re.search(r"\n1 steady .* 100% ", str(by_wins))


def test_the_released_tables_do_not_follow_the_measure():
    by_score, by_wins = cup(), cup("win")
    assert by_score.standings.equals(by_wins.standings)
    assert by_score.head_to_head.equals(by_wins.head_to_head)
    assert by_score.standings["first"].to_dict() == {"steady": 1, "bold": 0}
    assert list(by_score.standings.index) == ["steady", "bold"]


def test_the_command_takes_the_measure_and_refuses_another(tmp_path, capsys):
    assert main(["tournament", str(SAMPLE), "--measure", "score", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["measure"] == "score"
    with pytest.raises(ValueError, match="measure must be score or win, not 'elo'"):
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
    assert (row["score_low"], row["score_high"]) == pytest.approx(
        (low, high), abs=(high - low) / 20
    )
    assert row["win_share"] == pytest.approx(results.head_to_head.loc["bold", "steady"])
    # With two entrants at four seats, the share of the pair's wins is twice the win rate.
    wins = 2 * results.standings.loc["bold", ["win_low", "win_high"]].to_numpy(float)
    assert row[["win_low", "win_high"]].tolist() == pytest.approx(wins, abs=0.01)


@pytest.mark.parametrize(("deals", "coloured"), [(10, 0), (100, 18)])
def test_the_matrices_have_names_and_intervals_and_colour_only_with_enough_deals(
    deals, coloured, tmp_path
):
    results = round_robin_of(3 * RPS, deals, labels=("rock", "paper", "scissors"))
    page = results.to_html(tmp_path / "report.html").read_text()
    assert page.count('<td style="background') == coloured
    matrix = ElementTree.fromstring(re.search('(?s)<table id="head-to-head">.*?</table>', page)[0])
    columns = ["".join(cell.itertext()) for cell in matrix.find("thead/tr")]
    assert columns[1:] == [f"{place} {x}" for place, x in enumerate(results.ranking, 1)]
    assert len(matrix.findall(".//small")) == 6


def made_up_gauntlet(scores, wins, deals=400):
    """An agent whose mean leads in each of two rows are these."""
    noise = np.random.default_rng(0).normal(size=(deals, 2))
    noise -= noise.mean(axis=0)
    about = {"agent": "<b>$x$", "variant": "american", "measure": "score", "deals": deals}
    about |= {"gauntlet_version": 1, "standard_deals": 2000, "seed": 0}
    about["provenance"] = {"env_id": "made_up", "entrants": {}, "command": None}
    own = {"score": noise + scores, "win": (noise + wins) / 100}
    reference = dict.fromkeys(own, 0 * noise)
    return Gauntlet(about, {"weak": 4, "strong": 4}, own, reference, np.zeros(2), 0)


@pytest.mark.parametrize(
    ("scores", "wins", "words"),
    [
        ([3, 1], [1, 1], ["clearly better than", "It is not clearly behind"]),
        (
            [3, -1],
            [-2, -2],
            ["clearly better", "It is clearly behind", "win % it is clearly worse"],
        ),
        ([0, 0], [0, 0], ["not clearly different", "It is not clearly behind"]),
        ([-1, -2], [0, 0], ["clearly worse than", "behind in the worst row (strong): -2.0"]),
    ],
)
def test_a_gauntlet_has_a_verdict_in_words(scores, wins, words):
    result = made_up_gauntlet(scores, wins)
    assert all(part in line for part, line in zip(words, result.verdict.splitlines(), strict=True))
    assert max(map(len, str(result).splitlines())) <= 88
    assert "too few deals" in made_up_gauntlet(scores, wins, deals=5).verdict


def test_a_leaderboards_report_has_each_agents_verdict_and_plots(tmp_path):
    board = Leaderboard(a=made_up_gauntlet([3, 1], [1, 1]), b=made_up_gauntlet([-1, -2], [0, 0]))
    page = board.to_html(tmp_path / "board.html").read_text()
    assert (page.count('class="verdict"'), page.count("<img"), page.count("<b>")) == (2, 4, 0)


def test_results_of_all_kinds_are_tables_in_a_notebook():
    cup = round_robin_of(RPS, 30, labels=("<b>$x$", "paper", "scissors"))
    tested = made_up_gauntlet([3, 1], [1, 1])
    labelled = [cup, tested, Leaderboard({tested.agent: tested})]
    for result in (*labelled, cup.evaluation("paper"), cup.compare("paper", "scissors")):
        page = ElementTree.fromstring(result._repr_html_().replace("<br>", "<br/>"))
        assert page.findall(".//table/tbody/tr/td")
        assert ("<b>$x$" in "".join(page.itertext())) == (result in labelled)

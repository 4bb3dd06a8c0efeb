"""Who beats whom, on made-up results and on real games."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from reports_kit.made_up import RPS, round_robin, round_robin_of
from rummy_training import Results, evaluate, tournament
from rummy_training.statistics.pairings import nash_average

SAMPLE = Path(__file__).parents[1] / "samples" / "tournament-v2"
NAMES = "rock", "paper", "scissors"


def test_rock_paper_scissors_is_a_cycle():
    results = round_robin_of(0.7 * RPS, 200, labels=NAMES)
    assert results.cycles == [["rock", "scissors", "paper"]]
    assert "A cycle: rock beats scissors beats paper beats rock." in str(results)
    assert "The ranking depends on the line-up" in str(results)
    assert results.standings["nash"].tolist() == [0, 0, 0]
    assert results.standings["nash_share"].tolist() == pytest.approx([1 / 3] * 3, abs=0.1)


def test_a_cycle_of_four_is_found_beside_an_entrant_outside_it():
    lead = np.zeros((5, 5))
    lead[range(4), [1, 2, 3, 0]] = lead[:4, 4] = 1
    assert round_robin_of(lead - lead.T, 200).cycles == [["0", "1", "2", "3"]]


@pytest.mark.parametrize("strengths", [[0, 0, 0, 0], [0, 0.3, 0.6, 1.5]])
def test_equal_or_ordered_agents_make_no_cycle_and_no_warning(strengths):
    lead = np.subtract.outer(strengths, strengths)
    found = [round_robin_of(lead, 30, seed=seed).duels["win"] for seed in range(100)]
    assert not any(pairings.cycles() or pairings.reversals() for pairings in found)
    assert round_robin_of(lead, 500).warnings == []


def test_too_few_deals_name_no_cycle():
    assert round_robin_of(9 * RPS, 10).cycles == []


def test_fitting_one_field_is_a_warning_without_a_cycle():
    lead = np.array([[0, 0.6, 0.6], [-0.6, 0, 2.5], [-0.6, -2.5, 0]])
    results = round_robin_of(lead, 300, labels=("solid", "shark", "fish"))
    assert results.standings.index[0] == "shark"
    assert results.standings["nash"].idxmax() == "solid"
    (warning,) = results.warnings
    assert "solid beats shark, which is ranked higher" in warning
    assert "and worse against one of fish" in warning


def test_a_clone_moves_the_rating_and_not_the_nash_rating():
    lead = np.array([[0, -1, 0.5, 1], [1, 0, -1.5, 0.2], [-0.5, 1.5, 0, 0.4], [-1, -0.2, -0.4, 0]])
    alone = round_robin_of(lead, 100).standings
    cloned = round_robin_of(lead, 100, players=[0, 1, 2, 3, 0, 0]).standings.loc[alone.index]
    assert cloned["nash"].tolist() == pytest.approx(alone["nash"].tolist(), abs=1e-6)
    assert alone.loc["3", "nash"] < -30
    assert abs(cloned["rating"] - alone["rating"]).max() > 30


def test_the_nash_mix_is_unbeatable_and_the_evenest():
    for seed in range(60):
        lead = np.random.default_rng(seed).integers(-2, 3, (2 + seed % 9,) * 2) / 3
        rating, mix = nash_average(lead - lead.T)
        assert (lead - lead.T) @ mix == pytest.approx(rating, abs=1e-5)
        assert rating.max() < 1e-5
        assert mix.sum() == pytest.approx(1)
    # The third beats any mix with over a quarter of the first, and loses to the others.
    rating, mix = nash_average(np.array([[0, 0, -3.0], [0, 0, 1], [3, -1, 0]]))
    assert mix == pytest.approx([0.25, 0.75, 0], abs=1e-5)


def test_each_pairing_is_the_evaluation_of_one_against_the_other():
    options = {"games": 60, "players": 3, "seed": 4}
    results = tournament(
        ["heuristic", "greedy", "greedy"], "robbers", round_robin=True, **options, workers=1
    )
    assert len(results.games) == 6 * 60 * 3
    for pair in [("heuristic", "greedy"), ("greedy", "heuristic")]:
        row, alone = results.pairings.loc[pair], evaluate(pair[0], "robbers", pair[1], **options)
        assert (row["games"], row["win_rate"]) == (60, pytest.approx(alone.win_rate))
        assert row["mean_score"] == pytest.approx(alone.mean_score)
        assert row["win_low"] == pytest.approx(alone.win_interval[0])
        assert row["score_high"] == pytest.approx(alone.score_interval[1])
    nash = results.standings["nash"]
    assert nash["greedy"] == nash["greedy #2"] < nash["heuristic"] == 0
    assert results.to_dict()["pairings"]["greedy"]["heuristic"]["games"] == 60


def test_a_round_robin_without_games_still_has_a_report():
    played = round_robin(RPS, 30)
    empty = Results(replace(played, rows={name: x[:0] for name, x in played.rows.items()}))
    assert "0 games of 720" in str(empty) and "too few deals" in empty.to_html()
    json.dumps(empty.to_dict(), allow_nan=False)


def test_a_round_robin_takes_no_field_and_not_too_many():
    with pytest.raises(ValueError, match="no opponents"):
        tournament(["random"], "robbers", opponents="greedy", round_robin=True)
    with pytest.raises(ValueError, match="up to 32"):
        replace(Results.load(SAMPLE).schedule, labels=tuple(map(str, range(33))))

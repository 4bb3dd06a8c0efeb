import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import ttest_rel

from rummy_training import Results, evaluate, tournament

SAMPLE = Path(__file__).parents[1] / "samples" / "tournament-v1"


@pytest.fixture(scope="module", params=["american", "robbers"])
def cup(request):
    entrants = ["random", "greedy", "heuristic"]
    return tournament(entrants, request.param, games=240, block=100, workers=1)


def test_agents_of_known_strength_are_ranked_rightly(cup):
    assert list(cup.standings.index) == ["heuristic", "greedy", "random"]
    assert cup.compare("heuristic", "random").win_interval[0] > 0
    assert cup.head_to_head.loc["heuristic", "random"] > 0.8


def test_every_row_is_what_its_game_replays_to(cup):
    assert len(cup.games) == 240 * 4
    for number in (0, 99, 100, 173, 239):
        game, rows = cup.record(number).replay(), cup.games.query("game == @number")
        assert game.is_over
        assert cup.record(number).names == tuple(rows["entrant"])
        assert rows["score"].tolist() == game.scores.tolist()
        assert tuple(rows.query("win > 0")["seat"]) == game.winners
        assert set(zip(rows["turns"], rows["seed"], strict=True)) == {(game.turn, game.seed)}


def test_the_tables_are_means_of_the_rows(cup):
    rows = cup.games.groupby("entrant", observed=True)
    for label, own in rows:
        standing, play = cup.standings.loc[label], cup.play.loc[label]
        assert standing["games"] == own["game"].nunique()
        assert standing["win_rate"] == pytest.approx(own["win"].mean())
        assert standing["mean_score"] == pytest.approx(own["score"].mean())
        assert play["opened"] == pytest.approx(own["opening_turn"].notna().mean())
        for name in ("turns", "opening_turn", "rummy", "blocked", "truncated"):
            assert play[name] == pytest.approx(own[name].mean())


def test_head_to_head_is_each_ones_share_of_the_pairs_wins():
    results = tournament(["random", "greedy", "heuristic"], "robbers", games=60, players=3)
    wins = results.games.groupby("entrant", observed=True)["win"].sum()
    share = wins["greedy"] / (wins["greedy"] + wins["heuristic"])
    assert results.head_to_head.loc["greedy", "heuristic"] == pytest.approx(share)


def test_a_comparison_has_the_interval_of_a_paired_t_test_over_deals():
    results = tournament(["greedy", "random"], "robbers", opponents="random", games=200, workers=1)
    by_deal = results.games.pivot_table("score", "deal", "entrant", observed=True)
    low, high = ttest_rel(by_deal["greedy"], by_deal["random"]).confidence_interval()
    found = results.compare("greedy", "random").score_interval
    assert found == pytest.approx((low, high), abs=0.05 * (high - low))


def test_a_lead_is_clear_only_if_its_interval_excludes_zero():
    twins = tournament(["random", "random"], "robbers", games=120, seed=1, workers=1)
    assert twins.compare(*twins.standings.index).win_rate > 0
    assert re.search(r"too close to call: .*\nAbout [\d,]+ games would resolve", str(twins))
    duel = tournament(["random", "heuristic"], "robbers", games=120, workers=1)
    assert duel.verdict.startswith("heuristic is clearly better than random: ")


def test_a_few_deals_are_said_to_be_too_few():
    results = tournament(["random", "random"], "robbers", games=8, seed=0)
    assert re.search("too few deals to compare random.* it takes 20.$", str(results))
    assert results.compare("random", "random #2").rating_interval == (-np.inf, np.inf)
    assert "[too few deals]" in str(results.evaluation("random"))


def test_agreeing_on_every_deal_is_no_proof_of_being_equal():
    results = tournament(["greedy", "greedy"], "robbers", opponents="greedy", games=80)
    lead = results.compare("greedy", "greedy #2")
    assert (lead.win_rate, lead.mean_score) == (0, 0)
    assert lead.win_interval == pytest.approx((-0.046, 0.046), abs=0.001)
    assert min(lead.score_interval[1], lead.rating_interval[1]) > 0
    assert results.evaluation("greedy").score_interval[1] > 0
    assert "No difference was seen" in results.verdict


def test_evaluate_is_a_tournament_of_one_against_a_field():
    results = tournament("greedy", "robbers", opponents="random", games=38, seed=3)
    alone = evaluate("greedy", "robbers", "random", games=38, seed=3)
    assert results.evaluation("greedy") == alone
    assert (alone.games, alone.par) == (40, 0.25)


@pytest.mark.parametrize(
    ("variant", "rules"),
    [
        ("american", {"players": 8, "opening_points": 20}),
        ("american", {"players": 2, "short_table": True}),
        ("robbers", {"players": 7, "jokers": 6, "hand_size": 11, "discard_pile": True}),
    ],
)
def test_rule_options_reach_the_games(variant, rules):
    results = tournament(["greedy", "heuristic"], variant, games=16, **rules)
    game = results.record(1).replay()
    assert game.is_over
    assert rules.items() <= dict(game.options).items()
    assert results.evaluation("greedy").par == 1 / rules["players"]


def test_truncated_games_are_counted_and_have_no_winner(tmp_path):
    results = tournament(["random", "random"], "american", games=80, max_rounds=1)
    assert results.play["truncated"].tolist() == [1, 1]
    assert results.standings["win_rate"].tolist() == [0, 0]
    assert "too close to call" in str(results)
    assert "NaN" not in results.to_json(tmp_path / "summary.json").read_text()


def test_labels_stay_text_in_the_csv_the_json_and_the_terminal(tmp_path):
    labels = ["=1+1", "'=1+1", "@x", '-a,"b"', "[bold]x[/] :smile:", "<script>"]
    results = tournament(dict.fromkeys(labels, "random"), "robbers", games=24, max_rounds=2)
    with results.to_csv(tmp_path / "games.csv").open(newline="") as file:
        written = {row["entrant"] for row in csv.DictReader(file)}
    assert written == {"'=1+1", "''=1+1", "'@x", '\'-a,"b"', *labels[4:]}
    assert set(json.loads(results.to_json(tmp_path / "s.json").read_text())["play"]) == set(labels)
    assert all(label in str(results) for label in labels)


def test_unknown_games_and_entrants_are_refused(cup):
    with pytest.raises(ValueError, match="from 0 to 239"):
        cup.record(240)
    with pytest.raises(ValueError, match="there are random, greedy, heuristic"):
        cup.compare("greedy", "ppo")


def test_the_stored_sample_opens_and_replays():
    results = Results.load(SAMPLE)
    assert results.complete
    assert results.standings["games"].to_dict() == {"a": 8, "b": 8}
    assert results.record(5).replay().scores.tolist() == results.games["score"][20:24].tolist()


def test_todays_summary_of_a_stored_tournament_has_all_that_the_released_one_had():
    """The sample is the release's `rummy tournament tests/samples/tournament-v2 --json`."""
    released = json.loads((SAMPLE.parent / "summary-v1.json").read_text())
    summary = Results.load(SAMPLE.parent / "tournament-v2").to_dict()
    assert summary.keys() >= released.keys()
    for label, row in released["standings"].items():
        assert summary["standings"][label].keys() >= row.keys()
        for name in ("games", "win_rate", "mean_score", "rating", "nash", "nash_share"):
            assert summary["standings"][label][name] == pytest.approx(row[name])


def test_the_summary_is_written_as_its_sample_is():
    stored = json.loads((SAMPLE.parent / "summary-v2.json").read_text())
    summary = Results.load(SAMPLE.parent / "tournament-v2").to_dict()
    assert (summary["version"], summary.keys()) == (stored["version"], stored.keys())
    assert summary["standings"] == {k: pytest.approx(x) for k, x in stored["standings"].items()}

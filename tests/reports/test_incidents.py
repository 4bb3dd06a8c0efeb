"""Every result says who failed, and how many moves were fallbacks."""

import json
from dataclasses import replace

import numpy as np
import pytest

from reports_kit.made_up import gauntlet_of, made_up_gauntlet, simulate
from rummy_agents.text import TextAgent
from rummy_training import Gauntlet, Leaderboard, Results, evaluate, tournament
from rummy_training.arena.failures import Failure
from rummy_training.arena.played import FORFEIT_RULE

FAILURES = [
    Failure("model", "exception", 3, 17, "KeyError: <b>\nsecond line"),
    Failure("bob", "load", 0, None, "SyntaxError"),
]


def troubled(*labels):
    played = simulate([0] * len(labels), 30, field=1, labels=labels)
    replies = np.zeros((len(labels), 3), int)
    replies[0] = 30, 50, 10
    return replace(played, failures=FAILURES, replies=replies)


def test_every_result_states_the_fallbacks_and_the_failures_in_every_form(tmp_path):
    results, alone = Results(troubled("model", "ann", "field")), troubled("model", "field")
    tested = gauntlet_of({"greedy": alone}, {"greedy": simulate([0, 0], 30, field=1)}, "model")
    stored = Gauntlet.load(tested.to_json(tmp_path / "gauntlet.json"))
    pair = results.compare("ann", "model")
    for result in (results, results.evaluation("model"), pair, stored, Leaderboard.of([tested])):
        for text in (str(result), result._repr_html_(), result.to_markdown(whole=True)):
            assert "25.0% of the 40 moves of model were fallbacks" in text
            assert "KeyError" in text and "exception" in text and FORFEIT_RULE in text
        assert '"share": 0.25' in json.dumps(result.to_dict())
    assert "fallbacks" in (page := results.to_html()) and "KeyError: &lt;b&gt;" in page
    assert "model" not in str(results.evaluation("ann"))


def test_failures_are_a_table_that_has_the_entrants_that_were_left_out():
    results = Results(troubled("model", "field"))
    assert list(results.failures) == ["entrant", "kind", "count", "first_game", "message"]
    assert results.failures["first_game"].isna().tolist() == [False, True]
    assert any(
        line.split()[:4] == ["bob", "load", "left", "out"] for line in str(results).split("\n")
    )
    assert Results(simulate([0, 0], 30)).failures.empty


def test_a_leaderboard_names_the_agents_that_were_left_out(tmp_path):
    board = Leaderboard.of([made_up_gauntlet([1, 1])], left_out=FAILURES[1:])
    assert "SyntaxError" in str(board) and board.failures["entrant"].tolist() == ["bob"]
    assert board.to_dict()["bob"]["failures"][0]["kind"] == "load"
    again = Leaderboard.load(board.to_json(tmp_path / "board.json"))
    assert again.failures.equals(board.failures) and again.to_markdown() == board.to_markdown()


def test_a_failure_has_the_record_of_its_first_game():
    class Stumbler:
        def act(self, observation, action_mask):
            return np.full(len(action_mask), -1)

    results = tournament([Stumbler, "random"], "tiny", games=4, on_error="forfeit", workers=1)
    game = (record := results.failure_record("Stumbler")).replay()
    assert not game.is_over and record.names[game.current_player] == "Stumbler"
    assert set(results.games.query("forfeit")["entrant"]) == {"Stumbler"}
    with pytest.raises(ValueError, match="random has no such row"):
        results.failure_record("random")


def test_a_model_that_never_answers_is_said_to_have_played_at_random():
    model = TextAgent(lambda prompt: "I don't know", "tiny")
    assert "100.0% of the" in str(evaluate(model, "tiny", "random", games=8))
    results = tournament({"model": model, "random": "random"}, "tiny", games=8, workers=1)
    calls = results.transcripts("model")
    assert results.fallbacks == {"model": 1}
    assert list(calls)[:6] == ["game", "seat", "prompt", "reply", "action", "outcome"]
    assert set(calls["reply"]) == {"I don't know"}
    assert f"of the {(calls['outcome'] == 'fallback').sum()} moves of model" in str(results)
    assert results.transcripts("random").empty
    with pytest.raises(ValueError, match="there is no entrant 'modle'"):
        results.transcripts("modle")

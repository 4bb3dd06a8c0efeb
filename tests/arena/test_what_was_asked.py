"""A contest plays and counts what was asked for."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import rummy_agents
from rummy_agents.text import TextAgent
from rummy_training import cli, evaluate, exploitability, gauntlet, tournament

QUIET = {"workers": 1, "progress": False}
WEIGHTS = Path(rummy_agents.__file__).with_name("weights")


def test_a_tie_with_a_stand_in_is_worth_as_much_as_any_tie(tmp_path):
    broken = tmp_path / "broken.py"
    broken.write_text("class Broken:\n    def act(self, observation, mask):\n        1 / 0\n")
    settings = {"games": 200, "on_error": "forfeit", **QUIET}
    results = tournament(["greedy"], "tiny", opponents=broken, **settings)
    found = results.evaluation("greedy")
    assert found.win_rate == 0.5 and found.score_interval[1] > found.mean_score
    assert results.games.query("forfeit")["win"].sum() == 0
    assert results.play.loc["broken (field)", "opened"] == 0


def test_equals_are_at_par_when_games_are_truncated():
    found = evaluate("heuristic", "american", games=200, max_rounds=6, measure="win")
    assert 0 < found.par < 0.2 and found.gains["win"].value == pytest.approx(0)
    assert "clearly" not in found.verdict


def test_a_rule_inside_an_agent_is_refused_unless_the_game_has_it():
    with pytest.raises(ValueError, match="turns is a rule of the game"):
        exploitability({"agent": "greedy", "turns": 3}, "tiny")
    assert exploitability({"agent": "greedy", "turns": 2}, "tiny").nash_conv < 0.22


def test_a_run_folder_as_the_field_is_its_best_checkpoint(tmp_path):
    (tmp_path / "snapshots").mkdir()
    best = shutil.copy(WEIGHTS / "american-selfplay.safetensors", tmp_path / "best.safetensors")
    shutil.copy(WEIGHTS / "american.safetensors", tmp_path / "snapshots/step-1.safetensors")
    by_folder, by_file = (evaluate("greedy", "american", x, games=16) for x in (tmp_path, best))
    assert by_folder == by_file


def test_resuming_keeps_the_measure_and_the_precision(tmp_path):
    same = {"opponents": "greedy", "out": tmp_path, **QUIET}
    first = tournament(["greedy", "random"], "tiny", precision=1, measure="win", **same)
    again = tournament(["greedy", "random"], "tiny", resume=True, **same)
    assert again.to_dict() == first.to_dict()


def test_the_command_of_a_gauntlet_has_its_precision():
    result = gauntlet("greedy", "american", precision=1, deals=4, **QUIET)
    assert "--precision 1" in result.about["provenance"]["command"]


def test_opponents_below_the_entrants_of_a_file_are_refused(tmp_path, capsys):
    path = tmp_path / "cup.toml"
    path.write_text('variant = "tiny"\n[entrants]\na = "random"\nopponents = "greedy"\n')
    assert cli.main(["tournament", str(path), "--out", str(tmp_path / "out")]) == 2
    assert "belongs above the [entrants] line" in capsys.readouterr().err


@pytest.mark.parametrize(
    "words", [['{"greedy":1,"random":9}'], ["greedy", '{"agent":"random","share":9}']]
)
def test_shares_may_be_typed_as_json(words, capsys):
    command = ["evaluate", "tiny", "greedy", "--games", "40", "--opponents"]
    printed = []
    for typed in (words, ["greedy=1", "random=9"]):
        assert cli.main([*command, *typed]) == 0
        printed.append(capsys.readouterr().out.partition(": mean score")[2])
    assert printed[0] == printed[1] != ""


def test_an_agent_that_never_samples_is_measured_by_its_moves():
    greedy = rummy_agents.make("greedy", "tiny")

    class Smoothed:
        act = greedy.act

        def probabilities(self, observation, action_mask):
            chosen = np.identity(action_mask.shape[1])[greedy.act(observation, action_mask)]
            return 0.997 * chosen + 0.003 * action_mask / action_mask.sum(axis=1, keepdims=True)

    assert exploitability(Smoothed(), "tiny").nash_conv == pytest.approx(0.217196, abs=1e-6)


def test_a_model_that_moves_at_random_is_refused_after_few_calls():
    calls = []
    with pytest.raises(ValueError, match="chooses at random"):
        exploitability(TextAgent(lambda prompt: calls.append(1) or "?", "tiny"), "tiny")
    assert len(calls) < 2000


def test_a_pasted_table_states_the_fallbacks():
    agent = TextAgent(lambda prompt: "?", "tiny")
    results = tournament([agent], "tiny", opponents="greedy", games=8, **QUIET)
    assert "were fallbacks" in results.to_markdown() and "were fallbacks" in results.to_latex()

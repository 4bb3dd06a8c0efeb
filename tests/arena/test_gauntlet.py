import json
import shlex
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import ttest_1samp

import rummy_agents
from rummy_agents.gauntlet import suite
from rummy_agents.robbers import gauntlet as robbers
from rummy_env import BatchEnv
from rummy_training import Gauntlet, evaluate, gauntlet, leaderboard
from rummy_training.arena.schedule import derive_seed
from rummy_training.cli import main

SAMPLES = Path(__file__).parents[1] / "samples"
both_games = pytest.mark.parametrize("variant", ["american", "robbers"])


@pytest.fixture
def only(monkeypatch):
    def only(*names):
        rows = tuple(row for row in robbers.GAUNTLET.rows if row.name in names)
        monkeypatch.setattr(robbers, "GAUNTLET", robbers.GAUNTLET._replace(rows=rows))

    return only


@both_games
def test_version_1_still_gives_the_stored_figures(variant):
    """The sample is `rummy gauntlet GAME greedy --deals 3 --json`."""
    stored = json.loads((SAMPLES / f"gauntlet-v1-{variant}.json").read_text())
    found = gauntlet("greedy", variant, deals=3, workers=1).to_dict()
    assert found.keys() >= stored.keys()
    assert found["rows"] == {name: pytest.approx(row) for name, row in stored["rows"].items()}
    assert (found["measure"], found["standard_deals"]) == (
        stored["measure"],
        stored["standard_deals"],
    )


@pytest.mark.slow
@both_games
def test_the_styles_really_differ(variant):
    """Any two that meet under the same rules disagree on a move in 50, on their own positions."""
    rows = suite(variant).rows
    for options in ({}, {"discard_pile": True}):
        styles = {x: None for row in rows if row.options == options for x in row.opponents}
        assert options or len(styles) >= 5
        if not styles:
            continue
        agents, seen = [rummy_agents.make(style, variant) for style in styles], {}
        for agent in agents:
            games, positions = BatchEnv(variant, 6, seed=0, **options), []
            out = games.reset()
            for _ in range(160):
                positions.append((out.observation, out.action_mask))
                out = games.step(agent.act(*positions[-1]))
            seen[agent] = [np.concatenate(part) for part in zip(*positions, strict=True)]
        for a, b in combinations(agents, 2):
            apart = max(np.mean(a.act(*seen[x]) != b.act(*seen[x])) for x in (a, b))
            assert apart > 0.02, (a, b)


def test_it_shows_ppos_weakness_against_hoarders_that_dump_last(only):
    only("heuristic", "hoarders, dump at 0")
    result = gauntlet("ppo", "robbers", deals=40, workers=1)
    assert result.rows.loc["heuristic", "win_lead"] > 0
    assert result.worst.row == "hoarders, dump at 0"
    assert result.worst.high < 0
    assert "in the worst row (hoarders, dump at 0)" in str(result)


def test_a_row_is_two_evaluations_on_the_same_deals(only):
    only("early layers")
    row = gauntlet("random", "robbers", deals=4, seed=5, workers=1).rows.iloc[0]
    seed = derive_seed(5, "gauntlet", 1, "early layers")
    for agent, prefix in (("random", ""), ("heuristic", "reference_")):
        alone = evaluate(agent, "robbers", "greedy", games=16, seed=seed)
        assert row[[f"{prefix}win", f"{prefix}score"]].tolist() == [
            alone.win_rate,
            alone.mean_score,
        ]


def test_two_workers_and_the_printed_command_give_the_same_figures(only, capsys):
    only("early layers", "mixed", "2 players, heuristic")
    one = gauntlet("random", "robbers", deals=3e0, seed=2, workers=1).to_dict()
    words = shlex.split(one["provenance"]["command"])[1:]
    assert main([*words, "--workers", "2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == one


def test_one_agent_may_be_given_under_its_label(only):
    only("early layers")
    assert gauntlet({"mine": "random"}, "robbers", deals=3, workers=1).agent == "mine"
    assert evaluate({"mine": "random"}, "robbers", "greedy", games=8).games == 8
    with pytest.raises(ValueError, match="takes one agent"):
        evaluate({"a": "random", "b": "greedy"}, "robbers", games=8)


def test_a_leaderboard_is_each_agents_gauntlet_the_best_first(only):
    only("early layers")
    board = leaderboard({"a|b": "random", "h": "heuristic"}, "robbers", deals=4, workers=1)
    assert list(board) == ["h", "a|b"]
    assert board["a|b"].rows.equals(gauntlet("random", "robbers", deals=4, workers=1).rows)
    assert "| h | 4 | +0.0 [too few deals] |" in str(board)
    assert "| a\\|b | 4 | -" in str(board)


def test_the_intervals_are_paired_and_the_worst_rows_is_wider():
    generator = np.random.default_rng(0)
    luck, noise = generator.normal(size=(2, 500, 3)) * [[[100]], [[1]]]
    gaps = noise + np.array([0.5, -0.2, 0])
    about = {"agent": "x", "measure": "score", "deals": 500}
    own, reference = ({"score": x, "win": 0 * x} for x in (luck + gaps, luck))
    result = Gauntlet(about, dict.fromkeys("abc", 4), own, reference, np.zeros(3), 0)
    assert result.mean[2:] == pytest.approx(ttest_1samp(gaps.mean(1), 0).confidence_interval())
    worst = ttest_1samp(gaps[:, 1], 0)
    assert result.rows.loc["b", "score_low"] == pytest.approx(worst.confidence_interval().low)
    assert result.worst.row == "b"
    assert result.worst[2:] == pytest.approx(worst.confidence_interval(1 - 0.05 / 3))


@pytest.mark.parametrize(
    ("agent", "options", "message"),
    [
        ("gredy", {}, "not a built-in agent"),
        ("greedy", {"deals": 2}, "deals must be a whole number from 3"),
        ("greedy", {"time_limit": 0}, "time_limit must be a number"),
        ("greedy", {"ray_gpus": 1}, "needs a Ray cluster"),
    ],
)
def test_a_wrong_call_is_refused(agent, options, message):
    with pytest.raises(ValueError, match=message):
        gauntlet(agent, "robbers", **options)

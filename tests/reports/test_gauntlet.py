import json
import re
import shlex
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import ttest_1samp

import rummy_agents
from reports_kit.made_up import made_up_gauntlet
from rummy_agents.gauntlet import suite
from rummy_agents.robbers import gauntlet as robbers
from rummy_env import BatchEnv
from rummy_training import Gauntlet, Leaderboard, evaluate, gauntlet, leaderboard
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
            games, positions = BatchEnv(variant, 6, range(6), **options), []
            out = games.reset()
            for _ in range(160):
                positions.append((out.observation, out.action_mask))
                out = games.step(agent.act(*positions[-1]))
            seen[agent] = [np.concatenate(part) for part in zip(*positions, strict=True)]
        for a, b in combinations(agents, 2):
            moves = ((a.choose_actions(*seen[x]), b.choose_actions(*seen[x])) for x in (a, b))
            apart = max(np.mean(one != other) for one, other in moves)
            assert apart > 0.02, (a, b)


def test_it_shows_ppos_weakness_against_hoarders_that_dump_last(only):
    only("heuristic", "hoarders, dump at 0")
    result = gauntlet("ppo", "robbers", deals=40, workers=1)
    assert result.rows.loc["heuristic", "win_lead"] > 0
    assert result.worst.row == "hoarders, dump at 0"
    assert result.worst.high < 0
    assert "clearly worse than heuristic in its worst row (hoarders, dump at 0)" in str(result)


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
    with pytest.raises(ValueError, match="one agent is needed"):
        evaluate({"a": "random", "b": "greedy"}, "robbers", games=8)


def test_a_leaderboard_is_each_agents_gauntlet_the_best_first(only):
    only("early layers")
    board = leaderboard({"a|b": "random", "h": "heuristic"}, "robbers", deals=4, workers=1)
    assert list(board) == ["h", "a|b"]
    assert board["a|b"].rows.equals(gauntlet("random", "robbers", deals=4, workers=1).rows)
    assert "| h | 4 | +0.0 [too few deals] |" in board.to_markdown()
    assert "| a\\|b | 4 | -" in board.to_markdown()


def test_the_intervals_are_paired_and_the_worst_rows_is_wider():
    result = made_up_gauntlet([0.5, -0.2], deals=2000)
    gaps = result.paired["score"].own - result.paired["score"].reference
    mean, worst = ttest_1samp(gaps.mean(1), 0), ttest_1samp(gaps[:, 1], 0)
    assert result.mean[2:] == pytest.approx(mean.confidence_interval(), abs=1e-3)
    low = result.rows.loc["passers", "score_low"]
    assert low == pytest.approx(worst.confidence_interval().low, abs=1e-3)
    assert result.worst.row == "passers"
    assert result.worst[2:] == pytest.approx(worst.confidence_interval(1 - 0.05 / 2), abs=1e-3)


@pytest.mark.parametrize(
    ("scores", "wins", "sentences"),
    [
        (
            [3, 1],
            [1, 1],
            ["better than heuristic in the mean", "better than heuristic in its worst"],
        ),
        (
            [3, -1],
            [-1, -1],
            ["better than", "But in win % x is clearly worse", "worse than .* worst"],
        ),
        (
            [0.02, 0.01],
            [0, 0],
            ["too close to call in the mean", r"About .* games \(.* deals a row"],
        ),
        ([-1, -2], [0, 0], ["clearly worse than", r"in its worst row \(passers\): -2.0"]),
    ],
)
def test_each_sentence_of_the_verdict_says_which_figure_it_is_about(scores, wins, sentences):
    lines = made_up_gauntlet(scores, wins, agent="x").verdict.splitlines()
    assert all(map(re.search, sentences, lines)) and len(lines) > len(sentences)
    assert "too few deals" in made_up_gauntlet(scores, wins, deals=5).verdict


@both_games
def test_a_stored_gauntlet_opens_whole_and_says_what_each_rows_opponents_do(variant):
    path = SAMPLES / f"gauntlet-v1-{variant}.json"
    result = Gauntlet.load(path)
    assert result.to_dict().items() >= json.loads(path.read_text()).items()
    for row in suite(variant).rows:
        assert row.about and re.search(f"{row.name} +{re.escape(row.about)}", str(result))


def test_a_gauntlet_keeps_its_intervals_in_a_file_and_another_file_is_refused(tmp_path):
    result = made_up_gauntlet([0.5, -0.2])
    again = Gauntlet.load(path := result.to_json(tmp_path / "result.json"))
    assert again.rows.equals(result.rows) and again.verdict == result.verdict
    for change, message in [
        ({"rows": 3}, "damaged"),
        ({"version": 2}, "version 2"),
        ({"format": 1}, "not the"),
    ]:
        path.write_text(json.dumps(result.to_dict() | change))
        with pytest.raises(ValueError, match=message):
            Gauntlet.load(path)


def test_a_leaderboard_gives_a_verdict_between_its_agents():
    leads = {"<b>": 1, "b": 1.01, "c": 3}
    board = Leaderboard.of(made_up_gauntlet([x, x], agent=agent) for agent, x in leads.items())
    clear, close, outlook = board.verdict.splitlines()
    assert clear.startswith("c is clearly better than b in the mean of all rows: +1.99 [")
    assert close.startswith("b against <b> is too close to call") and "would resolve" in outlook
    assert board.compare("c", "<b>")["score"].value == pytest.approx(2)
    assert board.verdict in str(board)
    assert (board.look(1).done, board.look(0.001).done) == (True, False)
    page = board.to_html()
    assert (page.count('class="verdict"'), page.count("<img"), page.count("<b>")) == (4, 6, 0)


@pytest.mark.parametrize(
    ("agent", "options", "message"),
    [
        ("gredy", {}, "did you mean .greedy"),
        ("greedy", {"deals": 2}, "deals must be"),
        ("greedy", {"decision_time": 0}, "decision_time"),
        ("greedy", {"ray_gpus": 1}, "needs a Ray cluster"),
    ],
)
def test_a_wrong_call_is_refused(agent, options, message):
    with pytest.raises(ValueError, match=message):
        gauntlet(agent, "robbers", **options)

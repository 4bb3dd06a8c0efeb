"""Datasets, their export to Minari, and the search example."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from rummy_env import Game, Record, decisions, spec
from rummy_training import tournament

EXAMPLES = Path(__file__).parents[2] / "examples"
SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture(scope="module")
def results():
    return tournament(["heuristic", "greedy"], "american", games=8, workers=1)


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_decisions_and_named_states_are_those_of_the_replay(variant):
    record = Record.load(SAMPLES / f"record-v1-{variant}.json")
    begun, empty = (Record(variant, {}, 0, actions) for actions in (["draw"], []))
    data = decisions([begun, empty, record], history=4)
    assert np.isnan(data.reward[0]) and data.game.tolist() == [0] + [2] * len(record.actions)
    for row, game in zip(range(1, len(data)), record.steps(), strict=False):
        one, state = data[row], spec(variant).view_state(game.state())
        assert np.array_equal(one.observation, game.observation())
        assert np.array_equal(one.action_mask, game.action_mask())
        assert np.array_equal(one.history, game.public_history(length=4))
        assert (one.seat, game.action_name(one.action)) == (
            game.current_player,
            record.actions[row - 1],
        )
        after = (game.current_player + 1) % game.players
        assert np.repeat(np.arange(53), state["hands"][1]).tolist() == game.hand(after)
        assert (state["stock"][: state["stock_size"]] - 1).tolist() == game.stock


def test_wrong_records_are_refused():
    with pytest.raises(ValueError, match="different games"):
        decisions([Record.of(Game(variant, 0)) for variant in ("american", "robbers")])
    with pytest.raises(ValueError, match=r"Record\.load"):
        decisions("game.json")
    with pytest.raises(ValueError, match="limit is 8 GiB"):
        decisions(Record("american", {}, 0, ["draw"] * 20_000), history=100_000)


def test_results_give_an_entrants_decisions_with_its_rewards(results):
    data, seats = results.decisions("greedy"), results.games.set_index(["game", "seat"])
    rows = seats.loc[list(zip(data.game, data.seat, strict=True))]
    assert set(rows["entrant"]) == {"greedy"}
    assert np.allclose(data.reward, rows["score"] / 100)
    assert len(data) + len(results.decisions("heuristic")) == len(results.decisions())
    assert set(results.decisions(games=[5, 2]).game) == {2, 5}


@pytest.mark.filterwarnings("ignore:.*(is set to None|env_spec is None):UserWarning")
def test_the_export_is_read_back_by_minari(results, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    example = runpy.run_path(str(EXAMPLES / "minari_export.py"))
    example["export"](results, "heuristic", "rummy/test-v0")
    dataset, data = example["minari"].load_dataset("rummy/test-v0"), results.decisions("heuristic")
    own = data[(data.game == data.game[0]) & (data.seat == data.seat[0])]
    assert dataset.total_steps == len(data)
    assert np.array_equal(dataset[0].observations["observation"][:-1], own.observation)
    assert np.array_equal(dataset[0].actions, own.action)
    assert dataset[0].rewards.sum() == own.reward[0] and dataset[0].terminations[-1]


def test_the_search_example_is_short_and_sees_a_win_that_its_policy_misses():
    path = EXAMPLES / "information_set_search.py"
    assert len(path.read_text("utf-8").splitlines()) < 80
    searcher = runpy.run_path(str(path))["Searcher"]
    for seed in range(4):
        hands, table = ["8S", "2C"], ["5S 6S 7S"]
        game = Game.from_position("american", hands, table=table, stock="KD", short_table=True)
        game.step("draw")
        agent = searcher("american", seed, policy="random", deals=200)
        assert game.action_name(agent.act(game.observation(), game.action_mask())) == "add 8S"

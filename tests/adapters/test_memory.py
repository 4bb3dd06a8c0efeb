"""Every interface gives the same history, and an agent with memory gets it wherever it plays."""

import pytest

pytest.importorskip("stable_baselines3")

import gymnasium
import numpy as np
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

import rummy_agents
from rummy_env import BatchEnv, Game, env, spec
from rummy_env.gym import SeatEnv
from rummy_env.history import KINDS
from rummy_training import tournament
from rummy_training.cli import main
from rummy_training.vec_env import SeatVecEnv

both_games = pytest.mark.parametrize("variant", ["american", "robbers"])
RULES = {"max_rounds": 3}
SEEN = {}


class First:
    def act(self, observation, action_mask):
        return action_mask.argmax(axis=-1)


class Remembering(First):
    """Plays Double Rummy, and checks that each key's history is its own and only grows."""

    def act(self, observation, action_mask, context):
        assert context.history.shape == (*np.shape(context.key), 256, 8)
        views = spec("american").view(observation)
        for seen, history, key in zip(views, context.history, context.key.tolist(), strict=True):
            events = history[history[:, 1] != 0].tolist()
            seat, earlier = SEEN.setdefault(key, (seen["seat"], []))
            assert seat == seen["seat"] and events[: len(earlier)] == earlier
            assert sum(e[1] == KINDS.index("draw") for e in events) == 65 - seen["stock_size"]
            assert not events or events[-1][0] == (0 if seen["has_drawn"] else 3)
            SEEN[key] = seat, events
        return super().act(observation, action_mask)


@pytest.fixture(autouse=True)
def forget():
    SEEN.clear()


@both_games
@pytest.mark.parametrize("length", [5, 256])
def test_all_interfaces_give_the_same_history(variant, length):
    rules = {"history": length, **RULES}
    game, table = Game(variant, 7, **RULES), env(variant, **rules)
    batch = BatchEnv(variant, 1, 7, **rules)
    seat = SeatEnv(variant, opponents=First(), seat=0, **rules)
    vector = gymnasium.make_vec(f"rummy/{variant}-v0", 1, opponents=First(), seat=0, **rules)
    sb3 = SeatVecEnv(variant, 1, First(), seed=7, **rules)
    table.reset(seed=7), batch.reset()
    seen = [seat.reset(seed=7)[0], vector.reset(seed=7)[0], sb3.reset()]
    while True:
        expected = game.public_history(0, length=length)
        assert np.array_equal(table.observe("player_0")["history"], expected)
        if game.current_player == 0 or game.is_over:
            assert all(np.array_equal(one["history"].squeeze(), expected) for one in seen)
            assert seat.observation_space.contains(seen[0])
            assert vector.observation_space.contains(seen[1])
        if game.is_over:
            break
        assert np.array_equal(batch.public_history(0)[0], expected)
        action = game.legal_actions()[0]
        if game.current_player == 0:
            last, _, _, (info,) = sb3.step(np.array([action]))
            seen = [seat.step(action)[0], vector.step([action])[0]]
            seen.append(info.get("terminal_observation", last))
        game.step(action), table.step(action), batch.step([action])
    assert expected.any()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_libraries_accept_a_history():
    api_test(env("american", history=8, **RULES), num_cycles=30)
    check_env(SeatEnv("american", history=8, on_illegal="forfeit", **RULES), skip_render_check=True)
    from sb3_contrib import MaskablePPO

    games = SeatVecEnv("american", 2, "random", seed=0, history=8, **RULES)
    model = MaskablePPO("MultiInputPolicy", games, n_steps=8, batch_size=16, n_epochs=1)
    assert model.learn(16).num_timesteps == 16


def test_a_position_brings_its_history_and_gets_new_keys():
    game = Game("american", 0)
    game.step("draw")
    seat, games = (
        SeatEnv("american", seat=0, history=2),
        SeatVecEnv("american", 1, seed=0, history=2),
    )
    games.set_options({"position": game})
    for seen in (seat.reset(options={"position": game})[0], games.reset()):
        assert np.array_equal(seen["history"].squeeze(), game.public_history(length=2))
    assert seat.game.context().key != game.context().key


def test_a_tournament_gives_each_seat_of_each_game_a_key():
    results = tournament([Remembering, "greedy"], "american", games=8, workers=1, **RULES)
    assert len(SEEN) == (results.games["entrant"] == "Remembering").sum()


@pytest.mark.parametrize("opponent", [Remembering, Remembering()])
def test_opponents_of_single_seat_envs_get_the_context(opponent):
    seat = SeatEnv("american", opponents=opponent, **RULES)
    vector = gymnasium.make_vec("rummy/american-v0", 2, opponents=opponent, **RULES)
    seat.reset(seed=0), vector.reset(seed=0)
    for _ in range(6):
        seat.step(seat.action_masks().argmax())
        vector.step(vector.action_masks().argmax(axis=1))
    assert len(SEEN) == 9


def test_an_opponent_with_memory_may_join_the_pool_later():
    games = SeatVecEnv("american", 2, First(), seed=0, history=2, **RULES)
    games.reset()
    for step in range(11):
        if step == 3:
            before = games.batch.public_history()
            games.set_opponents(Remembering)
            assert np.array_equal(games.batch.public_history(length=2), before)
            with pytest.raises(ValueError, match="unknown"):
                games.batch.game(0).public_history()
        seen, *_ = games.step(games.action_masks().argmax(axis=1))
    assert len(SEEN) == 6 and seen["history"].shape == (2, 2, 8)


def test_a_rollout_and_the_terminal_give_the_context(monkeypatch, tmp_path):
    batch = BatchEnv.from_games([Game("american", 0, **RULES)], history=256)
    rummy_agents.rollout(batch, Remembering())
    assert len(SEEN) == 4
    lines = iter(["hint", "quit"])
    monkeypatch.setattr("builtins.input", lambda _: next(lines))
    monkeypatch.chdir(tmp_path)
    main(["play", "american", "--opponents", f"{__name__}:Remembering", "--seat", "3"])
    assert len(SEEN) >= 7

import copy
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import rummy_agents
from rummy_env import Game, IllegalAction, spec
from rummy_env.gym import SeatEnv

both_games = pytest.mark.parametrize("variant", ["american", "robbers"])


class First:
    """Plays the first legal action, and keeps what it was shown."""

    def __init__(self):
        self.seen = []

    def act(self, observation, action_mask):
        self.seen.extend(observation)
        return int(action_mask.argmax())


def finish(env):
    """Play the last legal action to the end; the final step's results."""
    while True:
        result = env.step(np.flatnonzero(env.action_masks())[-1])
        if result[2] or result[3]:
            return result
        assert result[1] == 0
        assert np.array_equal(result[4]["action_mask"], env.action_masks())


@both_games
def test_gymnasium_check_env_passes(variant):
    env = gymnasium.make(f"rummy/{variant}-v0", opponents="random", on_illegal="forfeit")
    check_env(env.unwrapped)


@both_games
def test_stable_baselines_check_env_passes(variant):
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    checker.check_env(SeatEnv(variant, on_illegal="forfeit"))


@both_games
@pytest.mark.parametrize("seat", range(4))
def test_each_seat_gets_its_own_view_and_reward(variant, seat):
    agent = rummy_agents.make("greedy", variant)
    env = SeatEnv(variant, opponents="greedy", seat=seat)
    observation, info = env.reset(seed=11)
    while "score" not in info:
        assert env.game.current_player == seat
        observation, reward, *ends, info = env.step(agent.act(observation, info["action_mask"]))
    game = Game(variant, seed=11)
    for _, action in env.game.history:
        game.step(action)
    assert reward == game.rewards[seat] != 0
    assert (info["score"], info["won"]) == (game.scores[seat], seat in game.winners)
    assert ends == [True, False]
    assert np.array_equal(observation, game.observation(seat))


def test_a_list_of_opponents_sits_in_turn_order_after_the_learner():
    after, before = First(), First()
    env = SeatEnv("robbers", players=3, opponents=[after, before], seat=1)
    env.reset(seed=0)
    assert not after.seen
    finish(env)
    seats = [set(spec("robbers").view(np.array(x.seen))["seat"]) for x in (after, before)]
    assert seats == [{2}, {0}]


def test_the_learner_takes_every_seat_and_a_seed_repeats_everything():
    env = SeatEnv("robbers", opponents="random")

    def games():
        env.reset(seed=1)
        for _ in range(20):
            finish(env)
            yield env.seat, list(env.game.history)
            env.reset()

    first = list(games())
    assert first == list(games())
    assert {seat for seat, _ in first} == {0, 1, 2, 3}


def test_a_copy_in_mid_game_goes_on_to_the_same_end():
    env = SeatEnv("robbers", opponents="random")
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    finish(env), finish(twin)
    assert env.game.history == twin.game.history


def test_a_stopped_game_pays_nothing_and_is_terminated_too():
    env = SeatEnv("american", opponents=First(), max_rounds=1, opening_points=100)
    env.reset(seed=0)
    assert finish(env)[1:4] == (0, True, True)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_an_illegal_action_raises_or_forfeits():
    env = SeatEnv("robbers")
    env.reset(seed=0)
    with pytest.raises(IllegalAction):
        env.step("end")
    assert env.step("draw")[1:4] == (0, False, False)
    env = SeatEnv("robbers", on_illegal="forfeit")
    env.reset(seed=0)
    assert env.step("end")[1:4] == (-1, True, False)


@pytest.mark.parametrize("on_illegal", ["raise", "forfeit"])
def test_an_opponent_that_breaks_a_rule_is_named_and_never_pays_the_learner(on_illegal):
    class Cheat:
        def act(self, observation, action_mask):
            return int(action_mask.argmin())

    env = SeatEnv("robbers", opponents=Cheat(), seat=0, on_illegal=on_illegal)
    env.reset(options={"position": {"hands": ["2C 9D", "5S 6S 7S KH", "3C", "4C"]}})
    env.step("draw")
    with pytest.raises(IllegalAction, match="opponent in seat 1"):
        env.step("end")


@pytest.mark.parametrize("on_illegal", ["raise", "forfeit"])
def test_a_game_that_ends_before_the_learners_turn_pays_in_its_one_step(on_illegal):
    env = SeatEnv("robbers", players=2, opponents="greedy", seat=1, on_illegal=on_illegal)
    seen, info = env.reset(options={"position": {"hands": ["2C 3C 4C", "9D"]}})
    assert np.flatnonzero(info["action_mask"]).tolist() == [0]
    last, reward, terminated, truncated, info = env.step(0)
    assert (reward, terminated, truncated, info["won"]) == (-1, True, False, False)
    assert np.array_equal(seen, last) and "illegal" not in info
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_rendering_hides_the_other_hands():
    env = SeatEnv("robbers", players=2, seat=0, render_mode="ansi")
    pictures = []
    for hands in (["2C 9D", "KH 5S"], ["2C 9D", "7H 4S"], ["3C 9D", "7H 4S"]):
        env.reset(options={"position": {"hands": hands}})
        pictures.append(env.render())
    assert pictures[0] == pictures[1] != pictures[2]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"seat": 4}, "0 to 3"),
        ({"opponents": ["random", "greedy"]}, "list of 3"),
        ({"opponents": {"self": 1}}, "self"),
        ({"opponents": ["random"] * 3, "mixed_tables": False}, "mixed_tables"),
        ({"opponents": "gredy"}, "greedy"),
        ({"opponents": 7}, "act method"),
    ],
)
def test_a_bad_option_names_the_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        SeatEnv("american", **options)


def test_an_opponent_for_the_other_game_is_refused():
    with pytest.raises(ValueError, match="made for 'robbers'"):
        SeatEnv("american", opponents=rummy_agents.make("random", "robbers"))


def test_importing_the_games_imports_no_agents_and_no_torch():
    code = "import sys, rummy_env; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "rummy_env.gym" in loaded
    assert not loaded & {"rummy_agents", "rummy_training", "torch"}

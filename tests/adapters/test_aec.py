import copy
import pickle
from functools import partial

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, render_test, seed_test
from pettingzoo.test.state_test import test_state as check_state
from pettingzoo.test.state_test import test_state_space as check_state_space

import rummy_agents
from rummy_env import BatchEnv, Game, IllegalAction, env
from rummy_env._util.checks import next_seed

TABLES = [
    ("american", {"players": 2, "short_table": True}),
    ("american", {"players": 4}),
    ("american", {"players": 8}),
    ("robbers", {"players": 2}),
    ("robbers", {"players": 9, "hand_size": 11, "jokers": 6}),
    ("robbers", {"players": 3, "opening_points": 40, "discard_pile": True}),
]
every_table = pytest.mark.parametrize(("variant", "options"), TABLES, ids=str)
both_games = pytest.mark.parametrize("variant", ["american", "robbers"])
LAST_CARD = {
    "hands": ["9C", "KS KH 4D", "3C 3D", "JK"],
    "table": ["9S 9D 9H", "2S 3S 4S"],
    "stock": "5S",
    "discards": "QD",
    "opened": [True, True, False, False],
}


def finish(table, choose=lambda seen: np.flatnonzero(seen["action_mask"])[-1]):
    """Play to the end; what each agent is told as it leaves."""
    endings = {}
    for agent in table.agent_iter():
        seen, reward, terminated, truncated, info = table.last()
        if terminated or truncated:
            assert not seen["action_mask"].any()
            endings[agent] = reward, terminated, truncated, info
            table.step(None)
        else:
            assert reward == 0
            table.step(choose(seen))
    return [endings[agent] for agent in table.possible_agents]


@every_table
@pytest.mark.filterwarnings("ignore:Observation is not a NumPy")
@pytest.mark.filterwarnings("ignore:Observation space for each", "ignore:Action mask numpy array")
def test_pettingzoo_api_and_seed_tests_pass(variant, options):
    api_test(env(variant, max_rounds=20, **options), num_cycles=200)
    seed_test(partial(env, variant, **options), num_cycles=50)


@every_table
def test_pettingzoo_state_test_passes(variant, options):
    # state_test is these two and a third for parallel envs, which a turn-based game cannot be.
    table = env(variant, on_illegal="forfeit", **options)
    check_state_space(table)
    check_state(table, num_cycles=10)


@both_games
def test_pettingzoo_render_test_passes(variant, capsys):
    render_test(partial(env, variant))
    assert capsys.readouterr().out


def test_rendering_without_a_mode_warns():
    table = env("robbers")
    table.reset(seed=0)
    with pytest.warns(UserWarning, match="render_mode"):
        assert table.render() is None


@every_table
def test_it_plays_the_game_of_its_seed_and_pays_each_seat(variant, options):
    table, game = env(variant, **options), Game(variant, seed=5, **options)
    agent = rummy_agents.make("greedy", variant, **options)
    table.reset(seed=5)

    def choose(seen):
        assert table.agent_selection == f"player_{game.current_player}"
        assert np.array_equal(seen["action_mask"], game.action_mask())
        assert np.array_equal(seen["observation"], game.observation())
        assert np.array_equal(table.state(), game.state())
        assert table.state() in table.state_space
        for seat, name in enumerate(table.agents):
            other = table.observe(name)
            assert other in table.observation_space(name)
            assert other["action_mask"].dtype == np.int8
            assert other["action_mask"].any() == (seat == game.current_player)
            assert np.array_equal(other["observation"], game.observation(seat))
        action = agent.act(seen["observation"], seen["action_mask"])
        game.step(action)
        return action

    endings = finish(table, choose)
    assert [reward for reward, *_ in endings] == game.rewards.tolist()
    assert game.rewards.min() < 0 < game.rewards.max()


def test_each_loser_is_told_its_own_loss():
    table = env("american")
    table.reset(options={"position": LAST_CARD})
    for move in ("draw", "add 5S", "discard 9C"):
        table.step(move)
    rewards, terminated, truncated, infos = zip(*finish(table), strict=True)
    assert [info["score"] for info in infos] == [50, -24, -6, -20]
    assert [info["won"] for info in infos] == [True, False, False, False]
    assert np.array(rewards) / rewards[0] == pytest.approx([1, -24 / 50, -6 / 50, -20 / 50])
    assert rewards[0] > 0 and all(terminated) and not any(truncated)


@both_games
def test_batch_env_pays_each_seat_the_same(variant):
    table, batch = env(variant), BatchEnv(variant, 1, seed=3)
    agent = rummy_agents.make("greedy", variant)
    table.reset(seed=3)
    outs = [batch.reset()]

    def choose(seen):
        action = agent.act(seen["observation"], seen["action_mask"])
        outs.append(batch.step([action]))
        return action

    rewards = [reward for reward, *_ in finish(table, choose)]
    assert outs[-1].rewards[0] == pytest.approx(rewards)
    assert min(rewards) < 0


def test_a_game_that_runs_too_long_is_truncated_for_all():
    table = env("american", max_rounds=1, opening_points=100)
    table.reset(seed=0)
    assert {ending[:3] for ending in finish(table)} == {(0.0, False, True)}


@both_games
def test_reset_without_a_seed_deals_the_following_game_with_the_same_options(variant):
    table = env(variant, players=5, opening_points=30)
    table.reset(seed=9)
    table.reset()
    following = Game(variant, seed=next_seed(9), players=5, opening_points=30)
    assert np.array_equal(table.state(), following.state())
    assert table.game.options == following.options


@both_games
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_in_mid_game_goes_on_alone_to_the_same_end(variant, duplicate):
    table = env(variant, max_rounds=30)
    table.reset(seed=2)
    for _ in table.agent_iter(25):
        table.step(table.last()[0]["action_mask"].argmax())
    twin, before = duplicate(table), table.state()
    ending = finish(twin)
    assert np.array_equal(table.state(), before)
    assert finish(table) == ending
    assert table.game.history == twin.game.history
    table.reset(), twin.reset()
    assert np.array_equal(table.state(), twin.state())


def test_observations_are_not_shared_with_the_env():
    table = env("american")
    table.reset(seed=0)
    seen = table.last()[0]
    kept = copy.deepcopy(seen)
    table.last()[0]["action_mask"][:] = 0
    table.observe("player_0")["observation"][:] = 0
    assert np.array_equal(table.last()[0]["observation"], kept["observation"])
    table.step("draw")
    assert all(np.array_equal(seen[key], kept[key]) for key in kept)


def test_an_illegal_action_raises_and_changes_nothing():
    table = env("robbers")
    table.reset(seed=0)
    before = table.state()
    with pytest.raises(IllegalAction, match="draw"):
        table.step("end")
    for nonsense in (None, -1, 10**6, 0.5, "dance"):
        with pytest.raises((ValueError, TypeError)):
            table.step(nonsense)
    assert np.array_equal(table.state(), before)
    assert table.agent_selection == "player_0"


def test_a_forfeit_costs_the_offender_and_pays_the_others():
    table = env("robbers", players=3, on_illegal="forfeit")
    table.reset(seed=0)
    for move in ("draw", "end", "end"):
        table.step(move)
    rewards, terminated, _, infos = zip(*finish(table), strict=True)
    assert rewards == (0.5, -1, 0.5) and all(terminated)
    assert "draw" in infos[1]["illegal"]


def test_it_starts_from_a_copy_of_a_game():
    game = Game("robbers", seed=4)
    game.step("draw"), game.step("end")
    table = env("robbers")
    table.reset(options={"position": game})
    assert table.agent_selection == "player_1"
    assert np.array_equal(table.state(), game.state())
    table.step("draw")
    assert len(game.history) == 2


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        ({"hand": ["9C"]}, "hands"),
        ({**LAST_CARD, "players": 5}, "no keys other"),
        ({**LAST_CARD, "hands": ["9C"] * 4}, "9C"),
        ({"hands": ["9C", "2C", "3C", "4C", "5C"]}, "hands|players"),
        ("9C 9D", "mapping"),
        (lambda: Game("american", players=5), "this env plays"),
    ],
)
def test_a_bad_position_is_refused_and_the_game_goes_on(position, cause):
    table = env("american")
    table.reset(seed=1)
    with pytest.raises(ValueError, match=cause):
        table.reset(options={"position": position() if callable(position) else position})
    assert np.array_equal(table.state(), Game("american", seed=1).state())


def test_calls_out_of_order_say_to_reset():
    table = env("robbers")
    for call in (table.last, table.state, table.render, lambda: next(table.agent_iter())):
        with pytest.raises(RuntimeError, match="reset"):
            call()
    table.reset(seed=0)
    finish(table)
    for call in (table.last, lambda: table.step(None)):
        with pytest.raises(RuntimeError, match="reset"):
            call()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"render_mode": "svg"}, "rgb_array"),
        ({"on_illegal": "ignore"}, "forfeit"),
        ({"player": 4}, "players"),
    ],
)
def test_a_bad_option_names_the_choices(options, cause):
    with pytest.raises(ValueError, match=cause):
        env("american", **options)


@both_games
@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="the registry came with 1.27")
def test_the_versioned_id_is_registered(variant):
    table = pettingzoo.make("aec", f"rummy/{variant}-v0", players=5)
    assert (str(table), table.max_num_agents) == (f"{variant}_v0", 5)

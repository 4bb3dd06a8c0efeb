"""What the users of Stable-Baselines3 count on: the `VecEnv` protocol, self-play, saved models."""

import numpy as np
import pytest

import rummy_agents
from rummy_agents.networks import checkpoint
from rummy_agents.networks.features.agent import FeaturesAgent
from rummy_env import BatchEnv, Game, IllegalAction, spec
from rummy_env.gym import SeatEnv

pytest.importorskip("sb3_contrib")
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from rummy_training.vec_env import SeatVecEnv

SMALL = {"n_steps": 16, "batch_size": 32, "n_epochs": 1, "seed": 0, "device": "cpu"}


def games(opponents="greedy", count=4, seed=0, **arguments):
    return SeatVecEnv("robbers", count, opponents, seed, **arguments)


def play(env, steps=40):
    seen = [env.reset()]
    for _ in range(steps):
        seen.append(env.step(env.action_masks().argmax(axis=1))[0])
    return np.array(seen).tolist()


def test_set_options_starts_the_next_reset_from_positions():
    env, hands = games(count=2, players=2), ["2C 9D", "KH 5S"]
    env.set_options([{"position": {"hands": hands}}, {}])
    seen = env.reset()
    assert np.array_equal(seen[0], Game.from_position("robbers", hands).observation())
    assert np.array_equal(seen[1], games(count=2, players=2).reset()[1])
    assert spec("robbers").view(env.reset())["hand"].sum(axis=1).min() > 2

    before = env.batch.state()
    env.set_options({"position": {"hands": ["2C 2C 2C", "KH"]}})
    with pytest.raises(ValueError, match="2C"):
        env.reset()
    assert np.array_equal(env.batch.state(), before)


def test_slots_that_start_from_one_game_go_on_to_different_deals():
    env = games(count=3)
    env.set_options({"position": Game("robbers", seed=99)})
    assert np.array_equal(env.reset()[0], Game("robbers", seed=99).observation())
    env.reset()
    assert len(set(env.batch.seeds)) == 3


def test_get_attr_gives_each_slot_its_own_value():
    env = games()
    env.reset()
    assert env.get_attr("seats", [1]) == [1] and env.get_attr("seat") == [0, 1, 2, 3]
    assert env.get_attr("game", 2)[0].seed == env.batch.seeds[2]
    assert np.array_equal(env.get_attr("action_masks", [3])[0](), env.action_masks()[3])
    assert env.get_attr("render_mode", [0, 1]) == [None, None] and not env.has_attr("nothing")


@pytest.mark.filterwarnings("ignore:Evaluation environment")
def test_evaluate_policy_reports_true_rewards_under_vec_normalize():
    model = MaskablePPO("MlpPolicy", games(), **SMALL)
    truth = evaluate_policy(model, games(reward="score"), 4)
    scaled = VecNormalize(games(reward="score"), norm_obs=False)
    assert evaluate_policy(model, scaled, 4) == pytest.approx(truth) and truth[0]


def test_it_renders_each_learners_view(capsys):
    env = games(count=2, render_mode="ansi")
    env.reset()
    single = SeatEnv("robbers", seat=0, render_mode="ansi")
    single.reset(seed=0)
    assert env.env_method("render", indices=0) == [single.render()]
    assert env.render().startswith(single.render()) and len(env.render()) > len(single.render())
    games(count=1, render_mode="human").reset()
    assert capsys.readouterr().out == single.render() + "\n"
    env = games(count=2, render_mode="rgb_array")
    env.reset()
    assert env.render().size == sum(picture.size for picture in env.get_images())


@pytest.mark.parametrize("make", [games, lambda: SeatEnv("robbers")])
def test_plain_ppo_is_told_to_mask(make):
    with pytest.raises(IllegalAction, match=r"must be masked.*MaskablePPO"):
        PPO("MlpPolicy", make(), n_steps=64, seed=0, device="cpu").learn(64)


def test_monitor_logs_a_forfeit():
    env = Monitor(SeatEnv("robbers", on_illegal="forfeit"), info_keywords=("won", "score"))
    env.reset(seed=0)
    assert env.step("end")[4]["episode"].items() >= {"r": -1, "won": False, "score": 0}.items()


def test_a_forfeit_ends_one_slots_episode_and_no_other():
    env, twin = games(count=2, on_illegal="forfeit"), games(count=2)
    env.reset(), twin.reset()
    legal = env.action_masks().argmax(axis=1)
    seen, rewards, dones, infos = env.step(np.array([env.action_masks()[0].argmin(), legal[1]]))
    assert (rewards.tolist(), dones.tolist()) == ([-1, 0], [True, False])
    assert infos[0]["illegal"].startswith("cannot") and not infos[0]["won"]
    assert np.array_equal(seen[1], twin.step(legal)[0][1]) and env.action_masks()[0].any()


def test_a_file_is_read_each_time_it_is_named_and_only_then(tmp_path):
    path, weights = tmp_path / "latest.safetensors", rummy_agents.make("ppo", "robbers").weights
    other = {name: -tensor for name, tensor in weights.items()}
    checkpoint.write(path, "robbers", weights, {})
    env = games(path)
    checkpoint.write(path, "robbers", other, {})
    old = play(env)
    assert old == play(games(FeaturesAgent("robbers", weights)))
    env.set_opponents(path)
    path.unlink()
    env.seed(0)
    assert play(env) == play(games(FeaturesAgent("robbers", other))) != old


def test_naming_a_file_again_takes_effect_without_a_seed(tmp_path):
    path, weights = tmp_path / "latest.safetensors", rummy_agents.make("ppo", "robbers").weights
    other = {name: -tensor for name, tensor in weights.items()}
    checkpoint.write(path, "robbers", weights, {})
    env, twin = games(path), games("ppo")
    env.reset(), twin.reset()
    checkpoint.write(path, "robbers", other, {})
    env.set_opponents(path), twin.set_opponents(FeaturesAgent("robbers", other))
    assert play(env) == play(twin)


def test_a_seed_forgets_the_earlier_pool():
    env = games(["greedy", "heuristic", "random"])
    env.reset()
    env.set_opponents(["random", "greedy"])
    env.seed(5)
    assert play(env) == play(games(["random", "greedy"], seed=5))


def test_a_seed_that_the_model_sets_deals_the_games_of_a_batch():
    env = games()
    seeds = env.seed(1)
    env.reset()
    assert seeds == env.batch.seeds.tolist() == BatchEnv("robbers", 4, 1).seeds.tolist()


def test_envs_with_different_seeds_or_none_share_no_deals_and_a_list_names_them():
    envs = [games(seed=0), games(seed=1), SeatVecEnv("robbers", 4), SeatVecEnv("robbers", 4)]
    for env in (*envs, named := games(seed=[7, 5, 3, 5])):
        env.reset()
    assert len({game.seed for env in envs for game in env.get_attr("game")}) == 16
    assert named.batch.seeds.tolist() == [7, 5, 3, 5]


@pytest.mark.parametrize("kind", ["SeatVecEnv", "DummyVecEnv"])
def test_a_stopped_game_is_not_bootstrapped(kind):
    env = games(max_rounds=1) if kind == "SeatVecEnv" else SeatEnv("robbers", max_rounds=1)
    buffer = MaskablePPO("MlpPolicy", env, **SMALL | {"batch_size": 16}).learn(16).rollout_buffer
    assert buffer.episode_starts[1:].any() and not buffer.rewards.any()


@pytest.mark.parametrize("kind", ["SeatVecEnv", "DummyVecEnv"])
def test_vec_normalize_keeps_the_default_observations(kind):
    env = VecNormalize(
        games() if kind == "SeatVecEnv" else DummyVecEnv([lambda: SeatEnv("robbers")])
    )
    buffer = MaskablePPO("MlpPolicy", env, **SMALL | {"batch_size": 16}).learn(16).rollout_buffer
    assert (buffer.observations % 1 != 0).mean() > 0.05

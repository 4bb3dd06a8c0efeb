"""The members of Stable-Baselines3 with an underscore that we use, and what we assume of each.

`SeatVecEnv`: `_seeds`, `_reset_seeds`, `_options`, `_reset_options` and `_get_indices`.
The learner: `_setup_model`, `_setup_lr_schedule`, `_update_current_progress_remaining`,
`_current_progress_remaining` and `_update_learning_rate`.
`SB3Agent`: `_last_obs`, `_last_original_obs` and the undocumented `policy.action_dist`.
Run this file before raising the upper bounds in pyproject.toml.
"""

import gymnasium
import pytest

pytest.importorskip("sb3_contrib")
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize


@pytest.fixture
def env():
    return DummyVecEnv([lambda: gymnasium.make("CartPole-v1")] * 3)


def test_seeds_wait_in_a_list_until_they_are_reset(env):
    assert env._seeds == [None] * 3
    env.seed(5)
    assert env._seeds == [5, 6, 7]
    env._reset_seeds()
    assert env._seeds == [None] * 3


def test_options_wait_in_a_list_until_they_are_reset(env):
    env.set_options({"a": 1})
    assert env._options == [{"a": 1}] * 3
    env._reset_options()
    assert env._options == [{}] * 3


def test_indices_are_all_slots_one_or_several(env):
    assert [list(env._get_indices(x)) for x in (None, 1, [2, 0])] == [[0, 1, 2], [1], [2, 0]]


def test_only_setup_model_builds_the_policy_the_buffer_and_the_schedules(env):
    class Bare(MaskablePPO):
        def _setup_model(self):
            self.was_set_up = True

    model = Bare("MlpPolicy", env, learning_rate=lambda remaining: remaining / 2, clip_range=0.3)
    assert model.was_set_up and model.clip_range == 0.3
    assert not {"policy", "rollout_buffer", "lr_schedule"} & set(vars(model))
    model._setup_lr_schedule()
    assert model.lr_schedule(0.5) == 0.25


def test_the_learning_rate_follows_the_progress_that_remains(env):
    model = MaskablePPO("MlpPolicy", env, learning_rate=lambda remaining: remaining / 2)
    model.set_logger(Logger(None, []))
    model._update_current_progress_remaining(25, 100)
    assert model._current_progress_remaining == 0.75
    model._update_learning_rate(model.policy.optimizer)
    assert [group["lr"] for group in model.policy.optimizer.param_groups] == [0.375]


def test_only_a_maskable_policy_applies_masks_and_it_keeps_its_last_distribution(env):
    assert not hasattr(PPO("MlpPolicy", env).policy.action_dist, "apply_masking")
    policy = MaskablePPO("MlpPolicy", env, device="cpu").policy
    assert hasattr(policy.action_dist, "apply_masking")
    made = policy.get_distribution(torch.zeros(1, 4)).distribution
    assert policy.action_dist.distribution is made and made.logits.requires_grad


def test_a_saved_model_keeps_an_unscaled_observation_only_from_vec_normalize(env, tmp_path):
    for games in (env, VecNormalize(env)):
        model = MaskablePPO("MlpPolicy", games, device="cpu").learn(0, use_masking=False)
        model.save(tmp_path / "model")
        loaded = MaskablePPO.load(tmp_path / "model", device="cpu")
        assert (loaded._last_original_obs is None) == (games is env)
        assert (loaded._last_obs == model._last_obs).all()

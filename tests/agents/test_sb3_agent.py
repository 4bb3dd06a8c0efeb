"""A user's MaskablePPO model as an agent."""

import pickle

import gymnasium
import numpy as np
import pytest

import rummy_agents
from rummy_env import BatchEnv
from rummy_env.gym import SeatEnv
from rummy_training import tournament

pytest.importorskip("sb3_contrib")
from gymnasium.wrappers import NormalizeObservation
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

from rummy_agents.sb3 import SB3Agent
from rummy_training.vec_env import SeatVecEnv

SMALL = {"n_steps": 16, "batch_size": 32, "n_epochs": 1, "seed": 0, "device": "cpu"}


def games():
    return SeatVecEnv("robbers", 4, "greedy", 0)


def decisions():
    batch, agent, rows = BatchEnv("robbers", 16, 0), rummy_agents.make("random", "robbers"), []
    out = batch.reset()
    for _ in range(10):
        out = batch.step(agent.act(out.observation, out.action_mask))
        rows.append(out[:2])
    return map(np.concatenate, zip(*rows, strict=True))


def test_a_loaded_model_plays_its_own_moves(tmp_path):
    model = MaskablePPO("MlpPolicy", games(), **SMALL).learn(64)
    model.save(tmp_path / "model")
    agent = SB3Agent(MaskablePPO.load(tmp_path / "model"), "robbers")
    seen, masks = decisions()
    wanted, _ = model.predict(seen, action_masks=masks, deterministic=True)
    assert np.array_equal(agent.act(seen, masks), wanted)


def test_the_agent_scales_as_its_models_vec_normalize_does():
    env = VecNormalize(games())
    model = MaskablePPO("MlpPolicy", env, **SMALL).learn(64)
    seen, masks = decisions()
    wanted, _ = model.predict(env.normalize_obs(seen), action_masks=masks, deterministic=True)
    agent = SB3Agent(model, "robbers")
    model.learn(64)
    assert np.array_equal(agent.act(seen, masks), wanted)
    assert np.array_equal(agent.probabilities(seen, masks).argmax(axis=1), wanted)


def test_a_loaded_model_needs_its_vec_normalize(tmp_path):
    env, path = VecNormalize(games()), tmp_path / "model"
    model = MaskablePPO("MlpPolicy", env, **SMALL).learn(64)
    model.save(path), env.save(tmp_path / "statistics")
    seen, masks = decisions()
    wanted, _ = model.predict(env.normalize_obs(seen), action_masks=masks, deterministic=True)
    again = VecNormalize.load(tmp_path / "statistics", games())
    for agent in (
        SB3Agent(MaskablePPO.load(path, again), "robbers"),
        SB3Agent(MaskablePPO.load(path), "robbers", normalize=again),
    ):
        assert np.array_equal(pickle.loads(pickle.dumps(agent)).act(seen, masks), wanted)
    with pytest.raises(ValueError, match=r"normalize=VecNormalize\.load"):
        SB3Agent(MaskablePPO.load(path), "robbers")
    with pytest.raises(ValueError, match=r"normalize=VecNormalize\.load"):
        SB3Agent(MaskablePPO.load(path, again.venv), "robbers")


def test_a_model_that_saw_other_changed_observations_is_refused():
    model = MaskablePPO("MlpPolicy", NormalizeObservation(SeatEnv("robbers")), n_steps=64)
    with pytest.raises(ValueError, match="a wrapper had changed"):
        SB3Agent(model, "robbers")


def test_a_stock_maskable_ppo_model_enters_a_tournament():
    env = gymnasium.make("rummy/robbers-v0")
    model = MaskablePPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0, device="cpu").learn(64)
    agent, out = SB3Agent(model, "robbers"), BatchEnv("robbers", 8, seed=0).reset()
    shares = agent.probabilities(out.observation, out.action_mask)
    assert agent.act(out.observation, out.action_mask).tolist() == shares.argmax(axis=1).tolist()
    entrants = {"mine": agent, "random": "random"}
    results = tournament(entrants, "robbers", games=8, workers=1, progress=False)
    assert results.evaluation("mine").games >= 8
    critic = model.policy.predict_values(model.policy.obs_to_tensor(out.observation)[0])
    assert agent.estimate_value(out.observation, out.action_mask).tolist() == critic[:, 0].tolist()
    with pytest.raises(ValueError, match="american_v0 has shape"):
        SB3Agent(model, "american")
    with pytest.raises(ValueError, match="needs a MaskablePPO model, not str"):
        SB3Agent("model.zip", "robbers")

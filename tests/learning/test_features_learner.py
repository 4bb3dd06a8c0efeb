import numpy as np
import pytest

torch = pytest.importorskip("torch")

import gymnasium  # noqa: E402
from sb3_contrib import MaskablePPO  # noqa: E402

import rummy_agents  # noqa: E402
from rummy_agents.networks.features.agent import FeaturesAgent  # noqa: E402
from rummy_agents.sb3 import SB3Agent  # noqa: E402
from rummy_env import BatchEnv  # noqa: E402
from rummy_training import evaluate, tournament  # noqa: E402
from rummy_training.learning.config import resolve_config  # noqa: E402
from rummy_training.learning.features.learner import FeaturesPPO  # noqa: E402


def played(variant, **settings):
    """A model that holds one rollout, and whose weights are still those that played it."""
    frozen = {"num_envs": 8, "n_steps": 32, "learning_rate": 0, "n_epochs": 1}
    config = resolve_config(frozen, settings, variant=variant)
    model = FeaturesPPO(config)
    model.begin({rummy_agents.make("heuristic", variant): 1}, np.random.default_rng(0))
    model.learn(config.rollout, reset_num_timesteps=False)
    return model


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_numpy_and_torch_compute_the_same_policy(variant):
    model = played(variant)
    _, inputs = model._encode()
    masks = model.env.action_masks()
    shares = FeaturesAgent(variant, model.policy.weights()).probabilities(model._observation, masks)
    expected = model.policy.actor(inputs.to(model.device)).exp().detach().cpu()
    assert np.allclose(shares[masks], expected, atol=1e-6)


def test_shuffled_minibatches_keep_each_decision_with_its_own_moves():
    model = played("american", oracle_critic=True)
    samples = list(model.rollout_buffer.get(50))
    assert sum(len(sample.actions) for sample in samples) == model.config.rollout
    for sample in samples:
        values, log_probs, _ = model.policy.evaluate_actions(sample.observations, sample.actions)
        assert torch.allclose(log_probs, sample.old_log_prob, atol=1e-5)
        assert torch.allclose(values, sample.old_values, atol=1e-5)
        assert torch.bincount(sample.observations.owner).min() > 1  # no forced move is stored


def test_shaping_adds_the_same_sum_to_every_game():
    plain, shaped = (played("robbers", n_steps=200, shaping=s).rollout_buffer for s in (0, 0.01))
    extra, sums = shaped.rewards - plain.rewards, []
    for slot in range(8):
        games = np.split(extra[:, slot], np.flatnonzero(plain.episode_starts[:, slot]))
        sums += [game.sum() for game in games[1:-1]]
    assert len(sums) > 8
    # Minus the first potential: 13 cards, or a few more after forced draws.
    assert np.allclose(np.array(sums) * 100, np.round(np.array(sums) * 100), atol=1e-3)
    assert min(sums) == pytest.approx(0.13, abs=1e-4)


@pytest.mark.parametrize(("mixed", "most"), [(True, 2), (False, 1)])
def test_tables_are_mixed_or_one_opponents_field(mixed, most):
    model = FeaturesPPO(resolve_config(variant="robbers", num_envs=32, mixed_tables=mixed))
    pool = {rummy_agents.make(name, "robbers"): 1 for name in ("random", "greedy")}
    model.begin(pool, np.random.default_rng(0))
    tables = []
    while len(tables) < 32:
        infos = model.env.step(model.env.action_masks().argmax(axis=1))[3]
        tables += [set(info["opponents"]) for info in infos if info]
    assert max(map(len, tables)) == most
    assert set.union(*tables) == set(pool)


def test_a_win_weight_of_one_pays_the_win_and_not_the_score():
    scores, wins = (played("american", win_weight=w).rollout_buffer.rewards for w in (0, 1))
    assert scores.min() < 0
    assert np.array_equal(wins, scores > 0)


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


@pytest.mark.parametrize(("variant", "least"), [("american", 0.35), ("robbers", 0.75)])
def test_the_shipped_agent_beats_greedy_by_far(variant, least):
    assert evaluate("ppo", variant, "greedy", games=1000, seed=11).win_rate > least

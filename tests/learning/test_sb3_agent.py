import gymnasium
import pytest
from sb3_contrib import MaskablePPO

from rummy_agents.sb3 import SB3Agent
from rummy_env import BatchEnv
from rummy_training import tournament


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

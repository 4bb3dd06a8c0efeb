"""The sample checkpoints play as they did in release 0.3.0, which computed the pinned numbers."""

import json
from pathlib import Path

import numpy as np
import pytest

import rummy_agents
from rummy_env import Game

SAMPLES = Path(__file__).parents[1] / "samples"
PINS = Path(__file__).with_name("stored_networks.json")


def outputs(sample):
    """The log-probability of the last legal action, and any value, through one game."""
    agent, game = rummy_agents.make(SAMPLES / sample, "robbers"), Game("robbers", seed=0)
    greedy, found = rummy_agents.make("greedy", "robbers"), []
    while len(found) < 40:
        seen = game.observation(), game.action_mask()
        if len(game.legal_actions()) > 1:
            found.append(np.log(agent.probabilities(*seen)[game.legal_actions()[-1]]))
            if (values := agent.estimate_value(*seen)) is not None:
                found.append(values[0])
        game.step(greedy.act(*seen))
    return found


@pytest.mark.parametrize("sample", ["run-v1/best.safetensors", "run-v1-cards/best.safetensors"])
def test_a_stored_network_gives_the_same_policy_and_values(sample):
    assert outputs(sample) == pytest.approx(json.loads(PINS.read_text())[sample], abs=2e-4)

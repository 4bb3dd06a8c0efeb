"""Checkpoint files: damaged ones, those of other games and versions, and their inputs."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import rummy_agents
from rummy_agents.networks import checkpoint, features, scoring
from rummy_agents.networks.features import network
from rummy_agents.networks.features.agent import FeaturesAgent
from rummy_env import BatchEnv

SAMPLE = Path(__file__).parents[1] / "samples" / "run-v1" / "best.safetensors"


def random_weights(variant="american"):
    rng = np.random.default_rng(0)
    shapes = network.shapes(variant, 8)
    return {key: rng.normal(size=shape).astype(np.float32) for key, shape in shapes.items()}


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "agent.safetensors"
    checkpoint.write(path, "american", random_weights(), {"steps": 3})
    return path


def test_a_checkpoint_keeps_its_weights_and_details(saved):
    weights, metadata = checkpoint.read(saved, "american")
    assert all(np.array_equal(weights[key], value) for key, value in random_weights().items())
    assert (metadata["steps"], metadata["env"]) == (3, "american_v0")


def test_the_sample_of_format_1_opens():
    assert checkpoint.read(SAMPLE, "robbers")[1]["format_version"] == 1
    assert isinstance(rummy_agents.make(SAMPLE, "robbers"), FeaturesAgent)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "damaged"),
        (lambda data: data[:-5], "damaged"),
        (lambda data: data[:40], "damaged"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "checksum"),
        (lambda data: data.replace(b'"F32"', b'"I32"'), "damaged"),
        (lambda data: pickle.dumps({"weights": 1}), "not a checkpoint"),
        (lambda data: b"PK\x03\x04" + data, "SB3Agent"),
        (lambda data: safetensors.numpy.save(random_weights()), "not one written by rummy-env"),
    ],
)
def test_a_damaged_file_is_refused_by_name(saved, damage, message):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(ValueError, match=rf"agent\.safetensors.*{message}"):
        rummy_agents.make(saved, "american")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"env": "robbers_v0"}, "environment robbers_v0, but american_v0"),
        ({"env": "american_v7"}, "environment american_v7, but american_v0"),
        ({"format_version": 3}, "format version 3, but this release reads only 1 to 2"),
        ({"inputs_version": 99}, f"inputs have version 99, not {features.VERSION}"),
        ({"format": "rummy-resume"}, "format rummy-resume"),
    ],
)
def test_a_checkpoint_for_another_game_or_version_is_refused_by_name(saved, change, message):
    weights, metadata = checkpoint.read(saved, "american")
    del metadata[checkpoint.DETAILS_CHECKSUM]
    safetensors.numpy.save_file(weights, saved, {"rummy": json.dumps(metadata | change)})
    with pytest.raises(ValueError, match=rf"agent\.safetensors.*{message}"):
        rummy_agents.make(saved, "american")


@pytest.mark.parametrize(
    ("tensor", "message"),
    [
        (np.zeros((1, 7), np.float32), "form a policy"),
        (np.full((1, 8), np.nan, "f4"), "NaN"),
        (np.full((1, 8), np.inf, "f4"), "finite"),
    ],
)
def test_unusable_tensors_are_refused(saved, tensor, message):
    checkpoint.write(saved, "american", random_weights() | {"score.weight": tensor}, {})
    with pytest.raises(ValueError, match=message):
        rummy_agents.make(saved, "american")


def test_an_oversized_file_is_refused(saved, monkeypatch):
    monkeypatch.setattr(checkpoint, "MAX_BYTES", 100)
    with pytest.raises(ValueError, match="larger than the limit"):
        rummy_agents.make(saved, "american")


def test_best_moves_takes_the_first_highest_of_each_decision():
    scores = np.array([1.0, 3, 3, -2, 0, 5])
    assert scoring.best_moves(scores, np.array([0, 3, 4, 6])).tolist() == [1, 3, 5]


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_the_agent_plays_its_most_probable_legal_move(variant):
    agent, games = rummy_agents.make("ppo", variant), BatchEnv(variant, 16, seed=0)
    out = games.reset()
    for _ in range(100):
        shares = agent.probabilities(out.observation, out.action_mask)
        actions = agent.act(out.observation, out.action_mask)
        assert np.allclose(shares.sum(axis=1), 1)
        assert not shares[out.action_mask == 0].any()
        assert np.allclose(shares[np.arange(16), actions], shares.max(axis=1))
        out = games.step(actions)


def test_the_shipped_agents_are_small_and_need_no_torch():
    files = list(Path(rummy_agents.__file__).with_name("weights").glob("*.safetensors"))
    assert len(files) == 7  # ppo, selfplay and a belief for each large game, and Robbers' expert
    assert all(path.stat().st_size < 2_000_000 for path in files)
    code = (
        "import sys, rummy_agents; rummy_agents.make('ppo', 'robbers');"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def mean_features(variant):
    games, agent = BatchEnv(variant, 16, seed=range(16)), rummy_agents.make("heuristic", variant)
    out, seen = games.reset(), []
    for _ in range(200):
        seen.append(features.encode(variant, out.observation, out.action_mask)[:2])
        out = games.step(agent.act(out.observation, out.action_mask))
    return np.concatenate([np.vstack(rows).mean(0, float) for rows in zip(*seen, strict=True)])


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_the_features_are_those_that_stored_checkpoints_were_trained_on(variant):
    stored = json.loads((SAMPLE.parents[1] / "features-v1.json").read_text())
    assert mean_features(variant) == pytest.approx(stored[variant], abs=1e-4)

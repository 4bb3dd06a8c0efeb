"""Modules as agents, as checkpoints and as the start of a run, and the built-in ones as modules."""

from pathlib import Path

import numpy as np
import pytest
import torch
from own_networks import Small
from safetensors.numpy import load_file
from short_runs import positions, resume, train

import rummy_agents
from rummy_env import spec
from rummy_training import Cards, Planes, evaluate, load_network, save_network, tournament

pytestmark = pytest.mark.usefixtures("no_pictures")
ROBBERS = spec("robbers")


class Sharp(Small):
    """`scale` changes the policy, and is in no tensor."""

    def __init__(self, spec, scale=1):
        super().__init__(spec)
        self.scale = scale

    def forward(self, observation, action_mask):
        logits, value = super().forward(observation, action_mask)
        return logits * self.scale, value


def policy(module, variant="robbers"):
    observation, mask = map(torch.tensor, positions(variant))
    return module(observation.float(), mask > 0)[0].softmax(dim=1).detach().numpy()


@pytest.mark.parametrize("kind", [Small, Cards, Planes])
def test_a_saved_module_plays_enters_a_tournament_and_starts_a_run(tmp_path, kind):
    module = kind(ROBBERS, width=5)
    path = save_network(module, tmp_path / "mine.safetensors", "robbers", {"width": 5})
    named = f"{path}@own_networks:Small" if kind is Small else path
    assert np.allclose(policy(load_network(named, "robbers")), policy(module))
    agent = rummy_agents.make(named, "robbers")
    assert np.allclose(agent.probabilities(*positions()), policy(module), atol=1e-4)
    entrants = {"file": named, "module": module}
    results = tournament(
        entrants, "robbers", opponents="greedy", games=8, workers=1, progress=False
    )
    assert results.evaluation("file").mean_score == results.evaluation("module").mean_score

    settings = {"network": kind, "network_options": {"width": 5}, "learning_rate": 0, "steps": 256}
    run = train(tmp_path / "run", init=path, **settings)
    np.testing.assert_equal(load_file(run.last), load_file(path))


@pytest.mark.parametrize("kind", [Small, Cards, Planes])
def test_a_run_starts_from_a_copy_of_a_module(tmp_path, kind):
    module = kind(ROBBERS, width=5)
    before = policy(module)
    run = train(tmp_path, network=module, steps=256, learning_rate=1e-4)
    after = policy(load_network(run.last, "robbers", network=module))
    assert np.array_equal(policy(module), before) and 0 < abs(after - before).max() < 0.01
    assert evaluate(module, "robbers", "random", games=8).games == 8 and module.training
    assert resume(tmp_path, steps=512, **{"network": module} if kind is Small else {}).steps == 512


def test_a_class_that_plays_otherwise_than_the_saved_module_is_refused(tmp_path):
    module = Sharp(ROBBERS, scale=3)
    run = train(tmp_path / "run", network=module, steps=256)
    for path in (save_network(module, tmp_path / "mine.safetensors", "robbers"), run.last):
        with pytest.raises(ValueError, match="plays another policy than the module that was saved"):
            rummy_agents.make(path, "robbers", network=Sharp)
        assert rummy_agents.make(path, "robbers", network=module).network.scale == 3
    with pytest.raises(ValueError, match="plays another policy"):
        resume(run.folder, steps=512)


@pytest.mark.parametrize("kind", [Cards, Planes])
def test_a_built_in_module_with_a_hook_that_changes_its_outputs_is_refused(tmp_path, kind):
    module, path = kind(ROBBERS, width=5), tmp_path / "mine.safetensors"
    module.register_forward_hook(lambda *_: None)
    save_network(module, tmp_path / "watched.safetensors", "robbers")
    module.register_forward_hook(lambda _, given, found: (3 * found[0], found[1]))
    with pytest.raises(ValueError, match="Remove its forward hooks"):
        save_network(module, path, "robbers")
    with pytest.raises(ValueError, match="Remove its forward hooks"):
        train(tmp_path / "run", network=module)
    assert not path.exists() and not (tmp_path / "run").exists()


def test_the_sample_of_a_saved_module_opens():
    path = Path(__file__).parents[1] / "samples" / "checkpoint-v2-module.safetensors"
    assert load_network(path, "robbers", Small).logits.in_features == 2


def test_a_module_for_another_game_is_not_saved(tmp_path):
    with pytest.raises(ValueError, match=r"Small\.forward raised RuntimeError"):
        save_network(Small(ROBBERS), tmp_path / "mine.safetensors", "american")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_the_shipped_network_is_an_ordinary_module(variant):
    module, agent = load_network("selfplay", variant), rummy_agents.make("selfplay", variant)
    observation, mask = positions(variant)
    assert np.allclose(policy(module, variant), agent.probabilities(observation, mask), atol=1e-5)
    activations = []
    module.layers["card"].register_forward_hook(lambda *given: activations.append(given[2]))
    logits, value = module(observation, mask)
    assert np.allclose(value.detach(), agent.estimate_value(observation, mask), atol=1e-5)
    assert activations[0].min() < 0

    weights, entropy = list(module.parameters()), -(logits.softmax(1) * logits.log_softmax(1)).sum()
    first = torch.autograd.grad(entropy + value.square().sum(), weights, create_graph=True)
    second = torch.autograd.grad(sum(x.square().sum() for x in first), weights)
    assert all(x.isfinite().all() for x in second) and second[0].any()


def test_planes_shares_its_weights_across_suits():
    module, (observation, mask) = Planes(ROBBERS), positions()
    turned, turned_mask = observation.copy(), mask.copy()
    cards = np.roll(np.arange(52), 13)
    for field in (field for field in ROBBERS.fields if field.shape == (53,)):
        turned[:, field.start : field.start + 52] = observation[:, field.start + cards]
    turned_mask[:, :52] = mask[:, cards]
    (logits, value), (new_logits, new_value) = (
        module(observation, mask),
        module(turned, turned_mask),
    )
    assert torch.allclose(new_logits[:, :52], logits[:, cards], atol=1e-5)
    assert torch.allclose(new_value, value, atol=1e-5) and value.std() > 1e-4


@pytest.mark.parametrize("temperature", [0.5, 1, 3])
def test_a_trained_agent_samples_at_its_temperature(temperature):
    observation, mask = (rows[:1].repeat(4000, axis=0) for rows in positions("american"))
    greedy = rummy_agents.make("selfplay", "american")
    odds = greedy.probabilities(observation[0], mask[0]) ** (1 / temperature)
    first, again = (
        rummy_agents.make("selfplay", "american", temperature=temperature) for _ in "ab"
    )
    actions = first.act(observation, mask)
    assert np.array_equal(actions, again.act(observation, mask)) and mask[0, actions].all()
    assert np.allclose(
        np.bincount(actions, minlength=len(odds)) / 4000, odds / odds.sum(), atol=0.03
    )
    assert np.allclose(first.probabilities(observation[0], mask[0]), odds / odds.sum())
    assert len(set(greedy.act(observation, mask))) == 1


@pytest.mark.parametrize(("name", "value"), [("selfplay", -1), ("ppo", "hot"), ("greedy", 1)])
def test_a_wrong_temperature_is_refused(name, value):
    with pytest.raises(ValueError, match="temperature"):
        rummy_agents.make(name, "robbers", temperature=value)

"""`train` with every kind of network, and everything that takes their checkpoints."""

import numpy as np
import pytest
import torch
from own_networks import Faulty, Remembering, Small
from safetensors.numpy import load_file
from short_runs import SHORT, positions, resume, train

import rummy_agents
from rummy_agents.networks.ties import TIE
from rummy_env import BatchEnv
from rummy_training import cli, exploit, tournament

pytestmark = pytest.mark.usefixtures("no_pictures")


@pytest.mark.parametrize("network", ["features", "cards", "planes", Small, "own_networks:Small"])
def test_every_network_takes_every_setting_and_plays_the_policy_that_it_learns(tmp_path, network):
    def watch(batch):
        if batch.remaining == 0.5 and not seen:  # Before the second update.
            seen.extend([batch.observation, batch.action_mask, batch.log_probs.detach().exp()])
        return {}

    seen, settings = [], {"kl_coef": 0.2, "tables": [{"players": 3}, {"late_share": 1}]}
    settings |= {"opponents": {"self": 1, "past": 1}, "oracle_critic": True, "loss": watch}
    run = train(tmp_path, network=network, **settings)
    observation, mask, learned = (tensor.numpy() for tensor in seen)
    agent = rummy_agents.make(run.snapshots[0], "robbers", network=Small)
    assert np.allclose(agent.probabilities(observation, mask), learned, rtol=TIE, atol=1e-5)
    assert resume(tmp_path, steps=768, loss=watch).metrics()["steps"].tolist() == [256, 512, 768]
    assert load_file(tmp_path / "resume.safetensors")["adam.0.step"] == 6 * run.config.n_epochs


def test_a_checkpoint_names_its_network_and_never_imports_it(tmp_path, capsys):
    run = train(tmp_path / "run", network=Small, network_options={"width": 5})
    with pytest.raises(ValueError, match="network own_networks:Small, and a file never imports"):
        rummy_agents.make(run.best, "robbers")
    with pytest.raises(ValueError, match="network_options"):
        rummy_agents.make(run.best, "robbers", network=Faulty)
    named = f"{run.best}@own_networks:Small"
    agents = (
        rummy_agents.make(run.best, "robbers", network=Small),
        rummy_agents.make(named, "robbers"),
    )
    observation, mask = positions()
    logits = agents[0].network(torch.tensor(observation).float(), torch.tensor(mask) > 0)[0]
    for agent in agents:
        assert np.allclose(agent.probabilities(observation, mask), logits.softmax(1), atol=1e-6)
        assert agent.act(observation, mask).tolist() == logits.argmax(1).tolist()

    entrants = {"mine": {"agent": run.best, "network": Small}, "random": "random"}
    results = tournament(
        entrants, "robbers", games=8, workers=1, progress=False, out=tmp_path / "t"
    )
    assert results.evaluation("mine").games > 0
    assert cli.main(["evaluate", "robbers", named, "--opponents", "random", "--games", "8"]) == 0
    assert "run/best" in capsys.readouterr().out


def test_a_class_that_cannot_be_imported_is_passed_again_to_resume(tmp_path):
    class Local(Small):
        pass

    train(tmp_path, network=Local, steps=256)
    with pytest.raises(ValueError, match="pass it from Python again"):
        resume(tmp_path, steps=512)
    assert train(tmp_path, network=Local, resume=True).steps == 512


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("alone", "Faulty.forward must return two tensors"),
        ("column", r"Faulty.forward returned value of shape \(\d+, 1\), not \(\d+,\)"),
        ("narrow", r"Faulty.forward returned logits of shape \(\d+, 108\), not \(\d+, 109\)"),
        ("nan", "Faulty.forward returned NaN in logits"),
        ("infinite", "Faulty.forward returned infinity in value"),
        ("gradient", r"the gradient of Faulty.value.bias is NaN"),
    ],
)
def test_a_faulty_network_is_named_at_once(tmp_path, fault, message):
    with pytest.raises(ValueError, match=message):
        train(tmp_path / "run", network=Faulty, network_options={"fault": fault})
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"network": dict}, "a network is features, cards"),
        ({"network": Small, "network_options": {"depth": 1}}, r"cannot call Small\(spec"),
        ({"network_options": {"facts": ["out"]}}, "did you mean 'outs'"),
        ({"network": "features", "network_options": {"depth": 1}}, "takes no network_options"),
        ({"sequence_length": 4}, "sequence_length would have no effect"),
        ({"tables": [{}, {"opponents": "gredy"}]}, "did you mean 'greedy'"),
    ],
)
def test_a_bad_setting_is_refused_before_anything_is_written(tmp_path, settings, message):
    with pytest.raises(ValueError, match=message):
        train(tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    "settings",
    [{"network": Remembering}, {"network": "cards", "network_options": {"history": 32}}],
    ids=["own", "cards"],
)
def test_a_network_that_asks_for_the_history_gets_it_in_training_and_in_play(tmp_path, settings):
    tables = [{"players": 2}, {"players": 5}]
    run = train(tmp_path, variant="robbers", discard_pile=True, tables=tables, **settings)
    agent = rummy_agents.make(run.last, "robbers", network=Remembering)
    batch = BatchEnv("robbers", 8, seed=0, history=64, discard_pile=True)
    out = batch.reset()
    for _ in range(30):
        out = batch.step(out.action_mask.shape[1] - 1 - out.action_mask[:, ::-1].argmax(axis=1))
    context = batch.context()
    seen = agent.probabilities(out.observation, out.action_mask, context)
    context.history[:] = 0
    assert not np.array_equal(seen, agent.probabilities(out.observation, out.action_mask, context))
    with pytest.raises(ValueError, match="needs a context"):
        agent.act(out.observation, out.action_mask)
    values = agent.estimate_value(out.observation, out.action_mask, context)
    assert values.shape == (8,) and values.std() > 0


@pytest.mark.parametrize("network", ["features", "cards", Small])
def test_exploit_goes_on_from_any_network(tmp_path, network):
    target = train(tmp_path / "target", network=network, steps=256).last
    config = SHORT | {"learning_rate": 0, "steps": 256, "tables": [{"opponents": "random"}]}
    named = f"{target}@own_networks:Small" if network is Small else target
    response = exploit(named, config=config, games=8, out=tmp_path / "x", progress=False).run
    np.testing.assert_equal(load_file(target), load_file(response.last))
    assert response.config.tables == [{}]
    other = exploit(
        named, config=config, network="planes", games=8, out=tmp_path / "y", progress=False
    )
    assert other.run.config.init is None

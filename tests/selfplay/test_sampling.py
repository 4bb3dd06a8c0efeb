"""The fast routes through `cards` give what plain torch gives."""

import numpy as np
import pytest
import torch

from rummy_agents.networks.inputs import Moves
from rummy_training import SelfPlay, load_network
from rummy_training.selfplay.sampling import CardsSampler, sample_moves


def test_moves_are_drawn_with_their_probabilities():
    chances = np.array([0.2, 0, 0.5, 0.3, 0])
    logits = np.tile(np.log(chances + 1e-300) + 50, 20_000)
    places, log_probs = sample_moves(logits, np.arange(0, 100_001, 5), np.random.default_rng(0))
    assert np.bincount(places, minlength=5) / 20_000 == pytest.approx(chances, abs=0.01)
    assert np.exp(log_probs) == pytest.approx(chances[places], rel=1e-4)


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_the_sampler_and_the_trainers_gradient_agree_with_autograd(variant):
    network = load_network("selfplay", variant)
    sampler = CardsSampler(variant, network.options, np.random.default_rng(0))
    sampler.load({name: x.numpy() for name, x in network.state_dict().items()})
    steps = SelfPlay(variant, 4, seed=0).collect(sampler, 300)
    logits, values = network(steps.observation, steps.action_mask)
    log_probs = logits.log_softmax(dim=1)[np.arange(300), steps.action]
    assert steps.extras["log_prob"] == pytest.approx(log_probs.detach().numpy(), abs=1e-4)
    assert steps.extras["value"] == pytest.approx(values.detach().numpy(), abs=1e-4)

    def gradients(legal, values):
        loss = legal @ torch.arange(len(legal)).sin() + values @ torch.arange(300).cos()
        return torch.autograd.grad(loss, list(network.parameters()))

    inputs = steps.extras["inputs"].take(np.arange(300))
    given = inputs, Moves.of(inputs, network.encoder.kinds)
    fast = gradients(*network.score(*(x._make(map(torch.from_numpy, x)) for x in given)))
    for ours, plain in zip(fast, gradients(logits[steps.action_mask], values), strict=True):
        torch.testing.assert_close(ours, plain, rtol=1e-3, atol=1e-3 * max(plain.abs().max(), 1))

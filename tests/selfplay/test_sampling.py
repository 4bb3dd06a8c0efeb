"""The fast routes through `cards` and `planes` give what plain torch gives."""

import numpy as np
import pytest
import torch

from rummy_agents.networks.inputs import Moves
from rummy_training import SelfPlay, TrainConfig
from rummy_training.learning.policy import Policy
from rummy_training.selfplay.sampling import Sampler, sample_moves


def test_moves_are_drawn_with_their_probabilities():
    chances = np.array([0.2, 0, 0.5, 0.3, 0])
    logits = np.tile(np.log(chances + 1e-300) + 50, 20_000)
    places, log_probs = sample_moves(logits, np.arange(0, 100_001, 5), np.random.default_rng(0))
    assert np.bincount(places, minlength=5) / 20_000 == pytest.approx(chances, abs=0.01)
    assert np.exp(log_probs) == pytest.approx(chances[places], rel=1e-4)


@pytest.mark.parametrize(
    ("variant", "name", "options"),
    [
        ("american", "cards", {"depth": 2, "history": 8}),
        ("robbers", "cards", {"depth": 0}),
        ("american", "planes", {"depth": 1}),
        ("robbers", "planes", {"depth": 2}),
        ("tiny", "planes", {"depth": 0}),
    ],
)
def test_the_sampler_and_the_trainers_gradient_agree_with_autograd(variant, name, options):
    policy = Policy(TrainConfig(variant=variant, network=name, network_options=options), "cpu")
    network, generator = policy.network, torch.Generator().manual_seed(0)
    for weights in network.parameters():
        weights.data += 0.1 * torch.randn(weights.shape, generator=generator)
    sampler = Sampler(variant, name, options, np.random.default_rng(0))
    sampler.load({key: x.numpy() for key, x in network.state_dict().items()})
    steps = SelfPlay(variant, 4, seed=0, history=sampler.history).collect(sampler, 300)
    logits, values = network(
        steps.observation, steps.action_mask, *[steps.history][: policy.history]
    )
    log_probs = logits.log_softmax(dim=1)[np.arange(300), steps.action]
    assert steps.extras["log_prob"] == pytest.approx(log_probs.detach().numpy(), abs=1e-4)
    assert steps.extras["value"] == pytest.approx(values.detach().numpy(), abs=1e-4)

    def gradients(legal, values):
        loss = legal @ torch.arange(len(legal)).sin() + values @ torch.arange(300).cos()
        return torch.autograd.grad(loss, list(network.parameters()))

    inputs, expected = steps.extras["inputs"], gradients(logits[steps.action_mask], values)
    for _ in ("in numpy", "in torch, as on a GPU"):
        scores = policy.score(inputs, Moves.of(inputs, policy.spec.action_kinds), {})
        for ours, plain in zip(gradients(*scores[:2]), expected, strict=True):
            torch.testing.assert_close(
                ours, plain, rtol=1e-3, atol=1e-3 * max(plain.abs().max(), 1)
            )
        policy._in_numpy = None

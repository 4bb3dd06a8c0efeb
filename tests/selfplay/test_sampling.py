"""The fast routes through `cards` and `planes` give what plain torch gives."""

import numpy as np
import pytest
import torch

from rummy_training import SelfPlay, TrainConfig
from rummy_training.learning.actor import Actor, Order, Seating, Share
from rummy_training.learning.controls import Controls
from rummy_training.learning.networks import arrays
from rummy_training.learning.peers import Peers
from rummy_training.learning.policy import Policy
from rummy_training.learning.ppo import Learner
from rummy_training.selfplay.sampling import Sampler, sample_moves

NETWORKS = [
    ("american", "cards", {"depth": 2, "history": 8}),
    ("robbers", "cards", {"depth": 0}),
    ("american", "planes", {"depth": 1}),
    ("robbers", "planes", {"depth": 2}),
    ("tiny", "planes", {"depth": 0}),
]


def test_moves_are_drawn_with_their_probabilities():
    chances = np.array([0.2, 0, 0.5, 0.3, 0])
    logits = np.tile(np.log(chances + 1e-300) + 50, 20_000)
    places, log_probs = sample_moves(logits, np.arange(0, 100_001, 5), np.random.default_rng(0))
    assert np.bincount(places, minlength=5) / 20_000 == pytest.approx(chances, abs=0.01)
    assert np.exp(log_probs) == pytest.approx(chances[places], rel=1e-4)


def stirred(config):
    """A policy none of whose weights is near 0."""
    policy, generator = Policy(config, "cpu"), torch.Generator().manual_seed(0)
    for weights in policy.parameters():
        weights.data += 0.1 * torch.randn(weights.shape, generator=generator)
    return policy


@pytest.mark.parametrize(("variant", "name", "options"), NETWORKS)
def test_the_sampler_plays_the_modules_policy(variant, name, options):
    policy = stirred(TrainConfig(variant=variant, network=name, network_options=options))
    network = policy.network
    sampler = Sampler(variant, name, options, np.random.default_rng(0))
    sampler.load({key: x.numpy() for key, x in network.state_dict().items()})
    steps = SelfPlay(variant, 4, seed=0, history=sampler.history).collect(sampler, 300)
    logits, values = network(
        steps.observation, steps.action_mask, *[steps.history][: policy.history]
    )
    log_probs = logits.log_softmax(dim=1)[np.arange(300), steps.action]
    assert steps.extras["log_prob"] == pytest.approx(log_probs.detach().numpy(), abs=1e-4)
    assert steps.extras["value"] == pytest.approx(values.detach().numpy(), abs=1e-4)


@pytest.mark.parametrize("teaching", [{}, {"teacher": "greedy"}])
@pytest.mark.parametrize(("variant", "name", "options"), NETWORKS)
def test_steps_in_numpy_are_those_of_torch(variant, name, options, teaching):
    config = TrainConfig(variant=variant, network=name, network_options=options, **teaching)
    using = Controls(config, {}).at(0)._replace(n_epochs=2, ent_coef=0.1, clip_range=0.02)
    quick, plain = (Learner(config, stirred(config), Peers()) for _ in range(2))
    plain.policy.network.register_forward_hook(lambda *_: None)
    assert quick.policy.can_learn_in_numpy() and not plain.policy.can_learn_in_numpy()
    seating, weights = Seating(config.opponents, []), arrays(quick.policy.state_dict())
    order = Order(weights, seating, bool(teaching), 1.0, 0.7)
    minibatches = Actor(config, Share(4, 200, 2, (0,))).play(order).minibatches
    for rate in (0.0, 1e-4):  # At first only the moments change, and they hold the gradients.
        ours, theirs = (
            x.update(minibatches, using._replace(learning_rate=rate)) for x in (quick, plain)
        )
        assert ours == pytest.approx(theirs, rel=2e-3, abs=1e-5)
        ours, theirs = quick.state(), plain.state()
        assert ours.keys() == theirs.keys()
        for key in (key for key in theirs if key.startswith("adam") and not rate):
            scale = max(abs(theirs[key]).max(), 1e-5 if key.endswith("avg") else 1e-10)
            np.testing.assert_allclose(ours[key], theirs[key], atol=2e-3 * scale, err_msg=key)
    moved = [np.concatenate([(x[k] - weights[k]).ravel() for k in weights]) for x in (ours, theirs)]
    assert np.linalg.norm(moved[0] - moved[1]) < 0.03 * np.linalg.norm(moved[1])
    assert teaching or quick.update(minibatches, using)["clip_fraction"] > 0.1

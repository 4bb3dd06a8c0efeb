"""The network that is trained, saved and played is one network, or it is refused at the start."""

import warnings

import numpy as np
import pytest
import torch
from short_runs import positions, resume, train
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn

import rummy_agents

pytestmark = pytest.mark.usefixtures("no_pictures")


class Quirky(nn.Module):
    """A small network with one of the things that users' networks have."""

    def __init__(self, spec, quirk):
        super().__init__()
        self.quirk, self.calls = quirk, 0
        self.conv, self.out = nn.Conv2d(4, 4, 2), nn.Linear(48, spec.num_actions + 1)
        self.middle = {
            "lazy": lambda: nn.LazyLinear(48),
            "dropout": lambda: nn.Dropout(0.1),
            "batch_norm": lambda: nn.BatchNorm1d(48),
            "weight_norm": lambda: nn.utils.parametrizations.weight_norm(nn.Linear(48, 48)),
            "transformer": lambda: nn.TransformerEncoderLayer(4, 2, 8, batch_first=True),
            "across_rows": lambda: nn.TransformerEncoderLayer(48, 2, 8, dropout=0),
        }.get(quirk, nn.Identity)()
        self.counts = nn.Embedding(3, 48, sparse=quirk == "sparse")
        self.register_buffer("shift", torch.randn(48), persistent=quirk != "buffer")
        self.plain = torch.tensor(np.random.rand(48)).float() if quirk == "numpy" else 0
        self.listed = [nn.Linear(48, 48)] if quirk == "list" else []
        if quirk == "channels_last":
            self.conv.to(memory_format=torch.channels_last)
        if quirk == "transposed":
            self.out.weight = nn.Parameter(self.out.weight.detach().T.contiguous().T)
        if quirk == "unused_lazy":
            self.unused = nn.LazyLinear(3)
        if quirk in ("bfloat16", "float16", "float64"):
            self.to(getattr(torch, quirk))

    def forward(self, observation, action_mask):
        cards = observation[:, :208].reshape(-1, 4, 4, 13).to(self.conv.weight.dtype)
        hidden = self.conv(cards)[:, :, 0].flatten(1) + self.counts(observation[:, 0].long())
        hidden = hidden + self.shift + self.plain
        tokens = hidden.unflatten(1, (12, 4)) if self.quirk == "transformer" else hidden
        hidden = self.middle(tokens).flatten(1).tanh()
        for layer in self.listed:
            hidden = layer(hidden)
        self.calls += torch.is_grad_enabled()
        if self.quirk == "counter":
            hidden = hidden * (1 + self.calls)
        if self.quirk == "noise":
            hidden = hidden + torch.randn_like(hidden)
        if self.quirk == "squeeze":
            hidden = hidden.squeeze()
        out = self.out(hidden)
        return out[:, 1:], out[:, 0]


def run_of(out, quirk, **settings):
    return train(out, network=Quirky, network_options={"quirk": quirk}, **settings)


def policy_of(path):
    return rummy_agents.make(path, "robbers", network=Quirky).probabilities(*positions())


class KeepsTheNetwork(BaseCallback):
    def _on_step(self):
        return True

    def _on_training_end(self):
        self.network = next(x for x in self.model.policy.modules() if isinstance(x, Quirky))


@pytest.mark.parametrize("quirk", ["lazy", "sparse", "weight_norm", "float64"])
def test_an_unusual_network_trains_saves_plays_and_resumes(tmp_path, quirk):
    with warnings.catch_warnings(action="error", category=UserWarning):
        run_of(tmp_path, quirk, steps=256)
        run = resume(tmp_path, steps=512, callback=(kept := KeepsTheNetwork()))
    observation, mask = map(torch.tensor, positions())
    logits = kept.network.eval()(observation.float(), mask > 0)[0].masked_fill(mask == 0, -1e9)
    assert np.allclose(policy_of(run.last), logits.softmax(1).detach(), atol=1e-5)
    assert not np.allclose(policy_of(run.last), policy_of(run.snapshots[0]), atol=1e-5)


@pytest.mark.parametrize("quirk", ["channels_last", "transposed"])
def test_the_layout_of_the_weights_changes_no_update_before_or_after_resuming(tmp_path, quirk):
    policies = []
    for name in ("none", quirk):
        run_of(tmp_path / name, name, steps=256)
        policies.append(policy_of(resume(tmp_path / name, steps=512).last))
    assert np.allclose(*policies, atol=1e-4)


@pytest.mark.parametrize(
    ("quirk", "message"),
    [
        ("buffer", "outside its state_dict"),
        ("numpy", "outside its state_dict"),
        ("list", "nn.ModuleList"),
        ("counter", "outside its state_dict"),
        ("across_rows", "depends on the other rows of the batch"),
        ("batch_norm", "changes middle.running_mean, as batch normalisation does"),
        ("noise", "gives other outputs each time"),
        ("squeeze", "Quirky.forward raised IndexError"),
        ("bfloat16", "is torch.bfloat16: keep the weights in float32"),
        ("float16", "is torch.float16: keep the weights in float32"),
        ("unused_lazy", "Quirky.unused.weight has no size yet"),
    ],
)
def test_a_network_that_would_go_wrong_is_refused_before_the_first_rollout(
    tmp_path, quirk, message
):
    with pytest.raises(ValueError, match=message):
        run_of(tmp_path / "run", quirk)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("quirk", ["dropout", "transformer"])
def test_with_dropout_a_step_is_learned_by_the_policy_that_played_it(tmp_path, quirk):
    frozen = run_of(tmp_path / "frozen", quirk, learning_rate=0).metrics()
    assert frozen["clip_fraction"].max() == 0 and frozen["approx_kl"].abs().max() < 1e-6
    first, last = map(policy_of, run_of(tmp_path / "learning", quirk).snapshots)
    assert not np.allclose(first, last, atol=1e-4)


def test_training_leaves_the_global_generators_as_they_were(tmp_path):
    before = torch.get_rng_state(), np.random.get_state()[1].copy()
    run_of(tmp_path, "none", steps=256)
    assert torch.equal(torch.get_rng_state(), before[0])
    assert np.array_equal(np.random.get_state()[1], before[1])

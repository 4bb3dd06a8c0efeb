"""Trying a network and its hooks before a run begins: play, learn, save, load and play again."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import torch

from rummy_agents.networks import own_network, trained
from rummy_agents.reference import naming_errors
from rummy_training.learning import networks
from rummy_training.learning.policy import Policy
from rummy_training.learning.ppo import SelfPlayPPO
from rummy_training.selfplay import Steps

_GAMES, _STEPS, _UPDATES, _LEARNING_RATE = 8, 64, 2, 0.01


def try_network(model: SelfPlayPPO, resuming: bool) -> None:
    """Refuse what would fail later or go wrong in silence.

    The trial trains a copy. Of a run that is already under way, it only warns.
    """
    config, rng = model.config, np.random.default_rng(0)
    policy = model.new_policy(seed=1)
    policy.load_state_dict(model.policy.state_dict())
    for message in _missed_hooks(policy.network):
        warnings.warn(f"{policy.name}.{message}", stacklevel=2)
    games = model.new_games(_GAMES, rng, tables=[], late_share=0)
    with networks.seeded(0):
        steps = model.play(policy.eval(), games, rng, _STEPS)
        model.estimate(policy, steps)
        _learn(model, policy, steps, rng)
        if not config.has_own_network:
            return
        name, rows = policy.name, steps[:16]
        played, again = (_outputs(policy.network.eval(), rows) for _ in range(2))
        is_random = _differ(played, again)
        alone = torch.cat([_outputs(policy.network, rows[n : n + 1]) for n in (0, 15)])
        state = policy.weights()
        two_modes = _differ(played, _outputs(policy.network.train(), rows))
        changes = any(not np.array_equal(x, state[key]) for key, x in policy.weights().items())

    faults = []
    if not is_random and _differ(played[[0, 15]], alone):
        faults.append(
            f"{name}'s output for one decision depends on the other rows of the batch, so it would "
            "play another policy than it learns. Look for a missing batch_first=True, or a "
            "statistic over dimension 0"
        )
    if _differ(*(_seeded_outputs(x, rows) for x in (policy.network, _reloaded(model, policy)))):
        faults.append(
            f"{name} plays another policy once it is saved and loaded, so it keeps something "
            "outside its state_dict. Hold every random or changing tensor in an nn.Parameter or in "
            "register_buffer(..., persistent=True), and lists of layers in an nn.ModuleList"
        )
    for fault in faults:
        if not resuming:
            raise ValueError(fault)
        warnings.warn(fault, stacklevel=2)
    if is_random or two_modes:
        cause = "draws random numbers" if is_random else "differs between train() and eval() mode"
        warnings.warn(
            f"{name} {cause}, as with dropout or batch normalisation. PPO's probability ratios are "
            "then off before any update, and some steps are clipped for nothing. Set dropout=0, "
            "and use LayerNorm in place of BatchNorm",
            stacklevel=2,
        )
    if (is_random or two_modes or changes) and not config.threads:
        model.use_threads(1)
    elif (is_random or two_modes or changes) and config.threads > 1:
        warnings.warn(
            f"{name} changes itself or draws random numbers in forward, and the threads share it, "
            "so this run cannot be repeated: use threads=1",
            stacklevel=2,
        )


def _missed_hooks(network: Any) -> Iterator[str]:
    """What looks like a hook but is none. Older networks use these names, so it is no error."""

    def takes(function: Any, parameter: str) -> bool:
        function = getattr(function, "forward", function)
        return inspect.isroutine(function) and parameter in inspect.signature(function).parameters

    if takes(getattr(network, "critic", None), "state") and not own_network.has_critic(network):
        yield (
            "critic is not used as a central critic, which must be a method of the network: "
            "def critic(self, observation, state). If it is an ordinary value head, rename it"
        )
    if takes(network, "memory") and not hasattr(network, "memory_size"):
        yield "forward gets no memory, since the network has no attribute memory_size"


def _learn(model: SelfPlayPPO, policy: Policy, steps: Steps, rng: np.random.Generator) -> None:
    """A few large steps, so that layers which start at zero take part in what follows."""
    model.prepare_update(steps.extras["advantage"], steps.extras["value"])
    policy.optimizer.param_groups[0]["lr"] = _LEARNING_RATE
    for _ in range(_UPDATES):
        (picks,) = model.minibatches(steps, rng, parts=1)
        with naming_errors(f"training {policy.name}", besides=ValueError):
            gradients = model.gradient(policy.train(), steps, picks)[0]
            with suppress(ValueError):  # The run itself names a gradient that is not finite.
                policy.step(gradients, 1.0)


def _reloaded(model: SelfPlayPPO, policy: Policy) -> Any:
    config = model.config
    with networks.seeded(2):
        weights = policy.weights()
        agent: Any = trained.agent_of(config.variant, weights, model.about, 0, config.own_network)
    return agent.network


def _seeded_outputs(network: Any, rows: Steps) -> torch.Tensor:
    with networks.seeded(3):
        return _outputs(network.cpu().eval(), rows)


@torch.no_grad()
def _outputs(network: Any, rows: Steps) -> torch.Tensor:
    """For each row the legal actions' logits, the value and the memory."""
    device = next(network.parameters()).device
    columns = rows.observation, rows.action_mask, rows.history, rows.memory
    given = [torch.from_numpy(column).to(device) for column in columns]
    found = own_network.outputs(network, *given)
    parts = found.logits.where(given[1], 0), found.value[:, None], found.memory
    return torch.cat([part.float() for part in parts], dim=1)


def _differ(first: torch.Tensor, second: torch.Tensor) -> bool:
    """By more than rounding, which depends on the size of a batch and on the largest numbers."""
    return bool((first - second).abs().max() > 1e-4 * max(float(first.abs().max()), 1))

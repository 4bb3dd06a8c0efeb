"""Networks going in and out: building one for a run, saving one, and loading one."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from rummy_agents import reference as references
from rummy_agents.networks import checkpoint, own_network, trained
from rummy_agents.networks.cards.agent import CardsAgent, plan
from rummy_agents.networks.own_network import OwnNetworkAgent
from rummy_agents.networks.trained import BUILT_IN, CARDS
from rummy_env import spec
from rummy_env._util.files import StrPath, printable, user_path
from rummy_env.history import COLUMNS
from rummy_env.kernels.jit import Array
from rummy_training.learning.cards import Cards
from rummy_training.learning.config import TrainConfig, plain
from rummy_training.learning.learner import arrays
from rummy_training.selfplay import Turn


def save_network(
    module: nn.Module, path: StrPath, variant: str, network_options: Any = None
) -> Path:
    """Write a module as a checkpoint, which then plays, enters tournaments and serves as `init`.

    A checkpoint holds no code. One of a `Cards` or `Planes` module needs none. For any other, name
    its class when you load it, as in "mine.safetensors@my_file:MyNet", and give here the
    `network_options` that the class needs besides `spec`. The file records a few of the module's
    outputs, and loading refuses a class that does not repeat them.
    """
    if not isinstance(module, nn.Module):
        raise ValueError(f"save_network takes a torch.nn.Module, not {type(module).__name__}")
    own_network.check_storable(module)
    agent = OwnNetworkAgent(variant, own_network.build(module, variant, {}), 0)
    probe, name = own_network.probe(agent), trained.network_name(type(module))
    options: Any = module.options if name in BUILT_IN else network_options or {}
    details = trained.about(name, plain("network_options", options))
    details |= {} if name in BUILT_IN else {"probe": probe}
    checkpoint.write(path, variant, arrays(module.state_dict()), details)
    return user_path(path)


def load_network(source: StrPath, variant: str, network: Any = None) -> nn.Module:
    """A checkpoint, or a shipped agent such as "selfplay", as a module that is ready to train.

    `module(observation, action_mask)` returns all actions' logits and the value. A checkpoint
    of your own network needs its class or an instance as `network`, or "PATH@module:Class".
    """
    source, named = references.with_network(source)
    agent = trained.load(source, variant, 0, named.get("network", network))
    if isinstance(agent, OwnNetworkAgent):
        for name, weights in agent.network.named_parameters():
            weights.requires_grad_(name in agent.trainable)
        return agent.network  # type: ignore[no-any-return]
    if not isinstance(agent, CardsAgent):
        raise ValueError(f"{printable(source)} holds no network that takes observations and masks")
    with seeded(0):
        module = Cards(agent.spec, **agent.options)
    own_network.load_weights(module, agent.weights)
    return module.eval()


def make_network(config: TrainConfig) -> nn.Module:
    """A new network for a run, or a copy of the module that the run was given."""
    options = config.options_of_network()
    if config.network == CARDS and config.module is None:
        plan(config.variant, options)  # It refuses a wrong option by name.
        return Cards(spec(config.variant), **options)
    given = config.network if config.module is None else config.module
    network = own_network.build(given, config.variant, options)
    own_network.check_storable(network)
    return network  # type: ignore[no-any-return]


def turn_of(observations: Array, masks: Array, events: int, memory_size: int) -> Turn:
    """Decisions with an empty history and memory."""
    history = np.zeros((len(masks), events, len(COLUMNS)), np.int8)
    memory = np.zeros((len(masks), memory_size), np.float32)
    return Turn(observations, masks != 0, history, np.arange(len(masks)), memory)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators that a network may draw from, and put them back afterwards."""
    before = np.random.get_state(), random.getstate()
    gpus = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []
    with torch.random.fork_rng(devices=gpus):
        for generator in (
            torch.default_generator,
            *(torch.cuda.default_generators[n] for n in gpus),
        ):
            generator.manual_seed(seed)
        np.random.seed(seed % 2**32)
        random.seed(seed)
        try:
            yield
        finally:
            np.random.set_state(before[0])
            random.setstate(before[1])

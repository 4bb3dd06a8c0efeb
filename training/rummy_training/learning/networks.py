"""Networks going in and out: building one for a run, saving one, and loading one."""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from rummy_agents.networks import checkpoint, trained
from rummy_agents.networks.cards.agent import CardsAgent, plan
from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.names import BUILT_IN, CARDS, FEATURES, PLANES, network_name
from rummy_agents.networks.own import module as modules
from rummy_agents.networks.own.agent import OwnNetworkAgent
from rummy_agents.networks.own.probe import probe
from rummy_agents.networks.scoring import ScoringAgent
from rummy_agents.reference import Reference
from rummy_env import Context, spec
from rummy_env._util.files import StrPath, printable, user_path
from rummy_training.learning import values
from rummy_training.learning.cards import Cards
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.features import Features
from rummy_training.selfplay import SelfPlay, Turn
from rummy_training.settings import about

_GAMES, _DECISIONS = 8, 256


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
    modules.check_storable(module)
    agent, name = trained.module_agent(variant, module, 0), network_name(type(module))
    with about("network_options"):
        options: Any = module.options if name in BUILT_IN else network_options or {}
        details = trained.about(name, values.plain(options))
    weights = arrays(module.state_dict())
    if name in BUILT_IN:
        check_same_network(name, agent, trained.agent_of(variant, weights, details))
    else:
        details["probe"] = probe(agent)
    checkpoint.write(path, variant, weights, details)
    return user_path(path)


def check_same_network(name: str, given: ScoringAgent, loaded: ScoringAgent) -> None:
    """Refuse a module of a built-in network that has been made to compute something else."""

    def compare(turn: Turn) -> Any:
        rows = turn.observation, turn.action_mask, Context(turn.history, turn.key)
        for question in ("probabilities", "estimate_value"):
            before, after = (getattr(agent, question)(*rows) for agent in (given, loaded))
            if not np.allclose(before, after, rtol=1e-3, atol=1e-4):
                raise ValueError(
                    f"this module computes something else than a plain {name} network with its "
                    "weights, which is what its checkpoint would hold. Remove its forward hooks "
                    "and other changes, or make them in a subclass"
                )
        return (turn.action_mask * (1 + rng.random(turn.action_mask.shape))).argmax(axis=1)

    rng = np.random.default_rng(0)
    SelfPlay(given.variant, _GAMES, 0, history=loaded.history_length).collect(compare, _DECISIONS)


def load_network(source: StrPath, variant: str, network: Any = None) -> nn.Module:
    """A checkpoint, or a shipped agent such as "selfplay", as a module that is ready to train.

    `module(observation, action_mask)` returns all actions' logits and the value. A checkpoint
    of your own network needs its class or an instance as `network`, or "PATH@module:Class".
    """
    reference = Reference.parse(source)
    if network is not None and reference.is_checkpoint and "network" not in reference.options:
        reference = reference.with_options(network=network)
    agent = reference.build(variant)
    if isinstance(agent, OwnNetworkAgent):
        for name, weights in agent.network.named_parameters():
            weights.requires_grad_(name in agent.trainable)
        return agent.network
    if not isinstance(agent, CardsAgent):
        raise ValueError(f"{printable(source)} holds no network that takes observations and masks")
    with seeded(0):
        module = Cards(agent.spec, **agent.options)
    modules.load_weights(module, agent.weights)
    return module.eval()


def make_network(config: TrainConfig) -> nn.Module:
    """A new network for a run, or a copy of the module that the run was given."""
    variant, options = config.variant, config.options_of_network()
    if config.network == CARDS:
        plan(variant, options)  # It refuses a wrong option by name.
        return Cards(spec(variant), **options)
    if config.network == FEATURES:
        if config.network_options:
            raise ValueError("the features network takes no network_options, only width")
        return Features(spec(variant), config.width)
    code = config.network.code() if isinstance(config.network, Reference) else PLANES
    network: nn.Module = modules.build(code, variant, options)
    modules.check_storable(network)
    return network


def arrays(state: Mapping[str, torch.Tensor]) -> Tensors:
    return {key: tensor.cpu().numpy().copy() for key, tensor in state.items()}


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

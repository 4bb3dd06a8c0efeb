"""The agent that plays a torch module."""

from typing import Any, NamedTuple

import numpy as np
import torch

from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.inputs import NO_HISTORY
from rummy_agents.networks.own import module
from rummy_agents.networks.own.memory import Memories
from rummy_agents.networks.own.probe import probe
from rummy_agents.networks.scoring import ScoringAgent
from rummy_env import Context
from rummy_env.kernels.jit import Array


class _Pass(NamedTuple):
    logits: Array
    """Of the legal actions."""
    values: Array
    before: Array
    after: Array
    """The memory."""


class OwnNetworkAgent(ScoringAgent):
    """Plays a module. A recurrent one has a memory for each seat, which only `act` changes."""

    def __init__(self, variant: str, network: torch.nn.Module, seed: int | None) -> None:
        super().__init__(variant, seed)
        self.trainable = {name for name, x in network.named_parameters() if x.requires_grad}
        self.network = network.requires_grad_(False).eval()
        self._events, self.memory_size = module.events_read(network), module.memory_size(network)
        self.history_length = max(self._events, int(self.memory_size > 0))
        self._memories = Memories(self.memory_size)

    def logits(self, observation: Array, action_mask: Array, context: Context | None) -> Array:
        return self._forward(observation, action_mask, context).logits

    def logits_to_play(
        self, observation: Array, action_mask: Array, context: Context | None
    ) -> Array:
        found = self._forward(observation, action_mask, context)
        if context is not None and self.memory_size:
            # As in training, a forced move leaves the memory as it is.
            at = np.count_nonzero(action_mask, axis=1) > 1
            self._memories.store(observation[at], context[at], found.before[at], found.after[at])
        return found.logits

    def values(self, observation: Array, action_mask: Array, context: Context | None) -> Array:
        return self._forward(observation, action_mask, context).values

    def forget(self, keys: Array) -> None:
        self._memories.forget(keys)

    def _forward(self, observation: Array, action_mask: Array, context: Any) -> _Pass:
        history = context.history if self._events else NO_HISTORY
        before = np.zeros((len(observation), 0), np.float32)
        if self.memory_size:
            before = self._memories.recall(observation, context)
        given = observation, action_mask != 0, history, before
        with torch.no_grad():
            found = module.outputs(self.network, *map(torch.from_numpy, given))
        logits, values, after = (part.detach().float().numpy() for part in found[:3])
        module.check_finite(self.network, logits=logits[action_mask != 0])
        return _Pass(logits[action_mask != 0], values, before, after)

    def __getstate__(self) -> dict[str, Any]:
        """A copy of the agent plays other games."""
        return vars(self) | {"_memories": Memories(self.memory_size)}


def of_module(variant: str, network: torch.nn.Module, seed: int | None) -> OwnNetworkAgent:
    """The agent of a copy of a module."""
    return OwnNetworkAgent(variant, module.build(network, variant, {}), seed)


def of_checkpoint(
    variant: str, network: Any, weights: Tensors, details: dict[str, Any], seed: int | None
) -> OwnNetworkAgent:
    """The agent of stored weights in `network`, which is a class or a module."""
    with torch.random.fork_rng(devices=[]):
        built = module.build(network, variant, details.get("network_options", {}))
    try:
        module.load_weights(built, weights)
    except ValueError as error:
        if network == module.PLANES:
            raise
        advice = "Save it with its network_options, or pass a module of the right sizes as network"
        raise ValueError(f"{error} {advice}") from None
    agent = OwnNetworkAgent(variant, built, seed)
    agent.weights = weights
    if "probe" in details and not np.allclose(probe(agent), details["probe"], 0, 1e-3):
        raise ValueError(
            f"with its weights, {type(built).__name__} plays another policy than the module that "
            "was saved. Pass a module that is built like that one as network, and keep every "
            "random tensor in the state_dict"
        )
    return agent

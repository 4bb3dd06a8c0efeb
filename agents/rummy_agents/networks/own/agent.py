"""The agent that plays a torch module."""

from collections import OrderedDict
from typing import Any

import numpy as np
import torch

from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.inputs import NO_HISTORY
from rummy_agents.networks.own import module
from rummy_agents.networks.own.probe import probe
from rummy_agents.networks.scoring import ScoringAgent
from rummy_env import Context
from rummy_env.kernels.jit import Array

_LEAST_MEMORIES = 2**16


class OwnNetworkAgent(ScoringAgent):
    """Plays a module. A recurrent one has a memory for each `context.key`."""

    def __init__(self, variant: str, network: torch.nn.Module, seed: int | None) -> None:
        super().__init__(variant, seed)
        self.trainable = {name for name, x in network.named_parameters() if x.requires_grad}
        self.network = network.requires_grad_(False).eval()
        self._events, self.memory_size = module.events_read(network), module.memory_size(network)
        self.history_length = max(self._events, int(self.memory_size > 0))
        # By key: a hash of the seat's last decision, and its memory before and after that.
        self._memories: OrderedDict[int, tuple[int, Array, Array]] = OrderedDict()
        self._most_memories = _LEAST_MEMORIES

    def logits(self, observation: Array, action_mask: Array, context: Context | None) -> Array:
        logits = self._forward(observation, action_mask, context)[0][action_mask != 0]
        module.check_finite(self.network, logits=logits)
        return logits

    def values(self, observation: Array, action_mask: Array, context: Context | None) -> Array:
        return self._forward(observation, action_mask, context)[1]

    def _forward(self, observation: Array, action_mask: Array, context: Any) -> list[Array]:
        keys = context.key if self.memory_size else None
        history = context.history if self._events else NO_HISTORY
        before = self._recall(observation, keys)
        given = observation, action_mask != 0, history, before
        with torch.no_grad():
            found = module.outputs(self.network, *map(torch.from_numpy, given))
        logits, value, after = (part.detach().float().numpy() for part in found[:3])
        if keys is not None:
            self._most_memories = max(self._most_memories, 64 * len(keys))
            # As in training, a forced move leaves the memory as it is.
            for row in np.flatnonzero(np.count_nonzero(action_mask, axis=1) > 1):
                self._memories.pop(key := int(keys[row]), None)
                seen = hash(observation[row].tobytes())
                self._memories[key] = seen, before[row].copy(), after[row].copy()
            while len(self._memories) > self._most_memories:  # No call announces a game's end.
                self._memories.popitem(last=False)
        return [logits, value]

    def _recall(self, observation: Array, keys: Array | None) -> Array:
        """Asking again about one decision, say for its value, gives the same memory again."""
        memory = np.zeros((len(observation), self.memory_size), np.float32)
        for row, key in enumerate(() if keys is None else keys.tolist()):
            if (kept := self._memories.get(key)) is not None:
                memory[row] = kept[1 if kept[0] == hash(observation[row].tobytes()) else 2]
        return memory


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

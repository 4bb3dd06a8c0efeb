"""A user's torch network: building it, checking what it returns, and playing it."""

import copy
import functools
import inspect
import pkgutil
import sys
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rummy_agents import reference as references
from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.scoring import ScoringAgent
from rummy_env import BatchEnv, Context, spec
from rummy_env._util.checks import whole_number
from rummy_env._util.files import printable
from rummy_env.extras import require
from rummy_env.history import COLUMNS
from rummy_env.kernels.jit import Array

PLANES, PLANES_CLASS = "planes", "rummy_training.learning.planes:Planes"
"""An ordinary torch network, whose class comes with the package."""
_LEAST_MEMORIES = 2**16


class Outputs(NamedTuple):
    logits: Any
    value: Any
    memory: Any
    further: dict[Any, Any]


def is_module(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.nn.Module)


def is_network(player: object) -> bool:
    """Whether it is a module that has no `act` of its own."""
    return is_module(player) and not references.is_object(player)


def adopt(player: Any, variant: str, seed: int | None = 0) -> Any:
    """The agent of a copy of such a module; anything else as it is."""
    if not is_network(player):
        return player
    return OwnNetworkAgent(variant, build(player, variant, {}), seed)


def build(network: Any, variant: str, options: dict[str, Any]) -> Any:
    """A new module of a class or a copy of a module, either perhaps named as "module:Name"."""
    torch = require("torch", "train")
    found = references.code_of(network) if isinstance(network, str) else network
    if found is None and network == PLANES:
        found = pkgutil.resolve_name(PLANES_CLASS)
    if is_module(found):
        with references.naming_errors(f"copying {type(found).__name__}"):
            module = copy.deepcopy(found).cpu()
    elif isinstance(found, type) and issubclass(found, torch.nn.Module):
        takes_spec = inspect.signature(found).parameters.keys() - options.keys()
        try:
            module = found(spec(variant), **options) if takes_spec else found(**options)
        except TypeError as error:
            raise ValueError(
                f"cannot call {found.__name__}(spec, **network_options): {printable(error)}"
            ) from error
    else:
        raise ValueError(
            f"a network is features, cards, planes, a torch.nn.Module or module:Class, "
            f"not {printable(network if isinstance(network, str) else type(network))}"
        )
    if any(map(torch.nn.parameter.is_lazy, _tensors(module).values())):
        _run_once(module.eval(), variant)
    return module


def _tensors(network: Any) -> dict[str, Any]:
    return dict(network.state_dict(keep_vars=True))


def _run_once(network: Any, variant: str) -> None:
    """Lazy layers take their sizes from their first input."""
    torch, (observations, masks, states) = require("torch", "train"), _some_decisions(variant)
    history = torch.zeros(len(masks), events_read(network), len(COLUMNS))
    memory = torch.zeros(len(masks), memory_size(network))
    with torch.no_grad():
        outputs(network, torch.tensor(observations), torch.tensor(masks != 0), history, memory)
        if has_critic(network):
            with references.naming_errors(f"{type(network).__name__}.critic"):
                network.critic(torch.tensor(observations).float(), torch.tensor(states).float())


@functools.cache
def _some_decisions(variant: str) -> tuple[Array, Array, Array]:
    """Observations, masks and states. Stored probes rely on these, so they never change."""
    batch, slots = BatchEnv(variant, 8, seed=0), np.arange(8)
    out = batch.reset()
    for step in slots[1:]:
        batch.step(out.action_mask[step:].argmax(axis=1), envs=slots[step:])
        out = batch.current()
    return out.observation, out.action_mask, batch.state()


def events_read(network: Any) -> int:
    """A `forward` that names `history` gets 256 events, or the network's `history_length`."""
    if "history" not in inspect.signature(network.forward).parameters:
        return 0
    return whole_number("history_length", getattr(network, "history_length", 256), 0, 4096)


def memory_size(network: Any) -> int:
    """A `forward` that names `memory` gets so many numbers, if the network has a `memory_size`."""
    if "memory" not in inspect.signature(network.forward).parameters:
        return 0
    return whole_number("memory_size", getattr(network, "memory_size", 0), 0, 65_536)


def has_critic(network: Any) -> bool:
    """Whether it has a method `critic(observation, state)`. A layer of that name is none."""
    method = getattr(network, "critic", None)
    return inspect.ismethod(method) and len(inspect.signature(method).parameters) > 1


def check_storable(network: Any) -> None:
    torch, name = require("torch", "train"), type(network).__name__
    for key, tensor in _tensors(network).items():
        if not isinstance(tensor, torch.Tensor) or tensor.layout != torch.strided:
            raise ValueError(f"{name}.{key} is not a dense tensor, so a checkpoint cannot hold it")
        if torch.nn.parameter.is_lazy(tensor):
            raise ValueError(f"{name}.{key} has no size yet, since forward does not use its layer")
        if tensor.isnan().any():
            raise ValueError(f"{name}.{key} holds NaN, which marks a checkpoint as damaged")
        too_short = tensor.dtype == torch.float16 and tensor.requires_grad
        if too_short or tensor.is_complex() or tensor.dtype == torch.bfloat16:
            raise ValueError(
                f"{name}.{key} is {tensor.dtype}: keep the weights in float32, and use "
                "torch.autocast inside forward for lower precision"
            )


def outputs(network: Any, observation: Any, action_mask: Any, history: Any, memory: Any) -> Outputs:
    """What `forward` returns for a batch of tensors, if it has the right shapes."""
    more = {"history": history.long()} if history.numel() else {}
    shapes = {"logits": tuple(action_mask.shape), "value": (len(action_mask),)}
    if memory.numel():
        more["memory"], shapes["memory"] = memory, tuple(memory.shape)
    with references.naming_errors(name := f"{type(network).__name__}.forward"):
        found = network(observation.float(), action_mask, **more)
    if not isinstance(found, tuple | list) or len(found) < len(shapes):
        wanted = "three tensors: logits, value and memory" if memory.numel() else ""
        raise ValueError(f"{name} must return {wanted or 'two tensors: logits and value'}")
    for (part, shape), tensor in zip(shapes.items(), found, strict=False):
        if (given := tuple(getattr(tensor, "shape", ()))) != shape:
            raise ValueError(f"{name} returned {part} of shape {given}, not {shape}")
    rest = found[len(shapes) :]
    further = rest[0] if len(rest) == 1 and isinstance(rest[0], Mapping) else enumerate(rest)
    return Outputs(
        found[0], found[1], found[2].float() if memory.numel() else memory, dict(further)
    )


def check_finite(network: Any, **parts: Array) -> None:
    for part, values in parts.items():
        if not np.isfinite(values).all():
            what = "NaN" if np.isnan(values).any() else "infinity"
            raise ValueError(f"{type(network).__name__}.forward returned {what} in {part}")


def load_weights(network: Any, weights: Tensors) -> None:
    torch = require("torch", "train")
    try:
        network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    except RuntimeError as error:
        cause = printable(" ".join(str(error).split()), 400)
        raise ValueError(f"its tensors do not fit {type(network).__name__}: {cause}") from None


def probe(agent: Any) -> list[float]:
    """The policy at a few fixed decisions, by which to tell a network from a similar one."""
    observations, masks, _ = _some_decisions(agent.variant)
    history = np.zeros((len(masks), agent.history_length, len(COLUMNS)), np.int8)
    with (torch := require("torch", "train")).random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        chances = agent.probabilities(observations, masks, Context(history, -1 - np.arange(8)))
    return [round(chance, 6) for chance in chances[masks != 0].tolist()]


class OwnNetworkAgent(ScoringAgent):
    """Plays a module. A recurrent one has a memory for each `context.key`."""

    def __init__(self, variant: str, network: Any, seed: int | None) -> None:
        super().__init__(variant, seed)
        self.trainable = {name for name, x in network.named_parameters() if x.requires_grad}
        self.network = network.requires_grad_(False).eval()
        self._events, self.memory_size = events_read(network), memory_size(network)
        self.history_length = max(self._events, int(self.memory_size > 0))
        # By key: a hash of the seat's last decision, and its memory before and after that.
        self._memories: OrderedDict[int, tuple[int, Array, Array]] = OrderedDict()
        self._most_memories = _LEAST_MEMORIES

    def logits(self, observation: Array, action_mask: Array, history: Array, *keys: Array) -> Array:
        logits = self._forward(observation, action_mask, history, *keys)[0][action_mask != 0]
        check_finite(self.network, logits=logits)
        return logits

    def values(self, observation: Array, action_mask: Array, history: Array, *keys: Array) -> Array:
        return self._forward(observation, action_mask, history, *keys)[1]

    def _inputs(
        self, observation: Array, action_mask: Array, context: Context | None
    ) -> tuple[Array, ...]:
        if not self.memory_size:
            return super()._inputs(observation, action_mask, context)
        if context is None:
            raise ValueError("this agent's network has a memory, so it needs a context")
        return *super()._inputs(observation, action_mask, context), np.reshape(context.key, -1)

    def _forward(
        self, observation: Array, action_mask: Array, history: Array, keys: Array | None = None
    ) -> list[Array]:
        torch, before = require("torch", "train"), self._recall(observation, keys)
        given = observation, action_mask != 0, history[:, : self._events], before
        with torch.no_grad():
            found = outputs(self.network, *map(torch.from_numpy, given))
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

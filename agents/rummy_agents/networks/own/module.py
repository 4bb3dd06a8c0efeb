"""A user's torch network: building it, calling it, and checking what it returns."""

import copy
import inspect
import pkgutil
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch

from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.names import PLANES, PLANES_CLASS
from rummy_agents.networks.own.probe import some_decisions
from rummy_agents.user_code.errors import naming_errors
from rummy_env import spec
from rummy_env._util.checks import whole_number
from rummy_env._util.files import printable
from rummy_env.history import COLUMNS
from rummy_env.kernels.jit import Array


class Outputs(NamedTuple):
    logits: Any
    value: Any
    memory: Any
    further: dict[Any, Any]


def build(network: Any, variant: str, options: dict[str, Any]) -> Any:
    """A new module of a class or of the name "planes", or a copy of a module."""
    found = pkgutil.resolve_name(PLANES_CLASS) if network == PLANES else network
    if isinstance(found, torch.nn.Module):
        with naming_errors(f"copying {type(found).__name__}"):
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
    observations, masks, states = some_decisions(variant)
    history = torch.zeros(len(masks), events_read(network), len(COLUMNS))
    memory = torch.zeros(len(masks), memory_size(network))
    with torch.no_grad():
        outputs(network, torch.tensor(observations), torch.tensor(masks != 0), history, memory)
        if has_critic(network):
            with naming_errors(f"{type(network).__name__}.critic"):
                network.critic(torch.tensor(observations).float(), torch.tensor(states).float())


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
    name = type(network).__name__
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
    """What `forward` returns for a batch, if it has the right shapes. It may change its inputs."""
    more = {"history": history.to(torch.int64, copy=True)} if history.numel() else {}
    shapes = {"logits": tuple(action_mask.shape), "value": (len(action_mask),)}
    if memory.numel():
        more["memory"], shapes["memory"] = memory.clone(), tuple(memory.shape)
    with naming_errors(name := f"{type(network).__name__}.forward"):
        found = network(observation.to(torch.float32, copy=True), action_mask.clone(), **more)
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
    try:
        network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    except RuntimeError as error:
        cause = printable(" ".join(str(error).split()), 400)
        raise ValueError(f"its tensors do not fit {type(network).__name__}: {cause}") from None

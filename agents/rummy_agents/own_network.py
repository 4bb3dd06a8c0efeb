"""A user's torch network: building it, checking what it returns, and playing it."""

import inspect
from typing import Any

import numpy as np

from rummy_agents import references
from rummy_agents.checkpoint import Tensors
from rummy_agents.scoring import ScoringAgent
from rummy_env import spec
from rummy_env._util.checks import whole_number
from rummy_env._util.files import printable
from rummy_env.extras import require
from rummy_env.kernels.jit import Array


def build(network: Any, variant: str, options: dict[str, Any]) -> Any:
    """A new module of a class, or of the class that "module:Class" names."""
    module = require("torch", "train").nn.Module
    found = references.code_of(network) if isinstance(network, str) else network
    if not (isinstance(found, type) and issubclass(found, module)):
        raise ValueError(
            f"a network is features, cards, a torch.nn.Module class or module:Class, "
            f"not {printable(network if isinstance(network, str) else type(network))}"
        )
    try:
        return found(spec(variant), **options)
    except TypeError as error:
        raise ValueError(
            f"cannot call {found.__name__}(spec, **network_options): {printable(error)}"
        ) from error


def events_read(network: Any) -> int:
    """A `forward` that names `history` gets 256 events, or the network's `history_length`."""
    if "history" not in inspect.signature(network.forward).parameters:
        return 0
    return whole_number("history_length", getattr(network, "history_length", 256), 1, 4096)


history_length = events_read


def outputs(network: Any, observation: Any, action_mask: Any, history: Any) -> tuple[Any, Any]:
    """The logits and values of a batch of tensors, if they have the right shapes."""
    more = {"history": history.long()} if history.numel() else {}
    name, found = type(network).__name__, network(observation.float(), action_mask, **more)
    if not isinstance(found, tuple | list) or len(found) != 2:
        raise ValueError(f"{name}.forward must return two tensors: logits and value")
    shapes = {"logits": tuple(action_mask.shape), "value": (len(action_mask),)}
    for (part, wanted), tensor in zip(shapes.items(), found, strict=True):
        if (shape := tuple(getattr(tensor, "shape", ()))) != wanted:
            raise ValueError(f"{name}.forward returned {part} of shape {shape}, not {wanted}")
    return found[0], found[1]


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


class OwnNetworkAgent(ScoringAgent):
    def __init__(
        self, variant: str, weights: Tensors, seed: int, network: Any, options: dict[str, Any]
    ) -> None:
        super().__init__(variant, seed)
        with require("torch", "train").random.fork_rng(devices=[]):
            self.network = build(network, variant, options).requires_grad_(False).eval()
        load_weights(self.network, weights)
        self.weights, self.history_length = weights, events_read(self.network)

    def logits(self, observation: Array, action_mask: Array, history: Array) -> Array:
        logits = self._forward(observation, action_mask, history)[0][action_mask != 0]
        check_finite(self.network, logits=logits)
        return logits

    def values(self, observation: Array, action_mask: Array, history: Array) -> Array:
        return self._forward(observation, action_mask, history)[1]

    def _forward(self, observation: Array, action_mask: Array, history: Array) -> list[Array]:
        inputs = map(require("torch", "train").from_numpy, (observation, action_mask != 0, history))
        return [part.detach().float().numpy() for part in outputs(self.network, *inputs)]

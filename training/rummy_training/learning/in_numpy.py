"""A whole network that runs in numpy, as one step of torch's autograd."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from rummy_agents.networks.inputs import Inputs, Moves


def in_numpy(
    module: nn.Module, build: Callable[..., Any], inputs: Inputs, moves: Moves
) -> tuple[Tensor, Tensor]:
    """The legal logits and the values, by the network that `build` makes of a module's weights.

    It calls no hooks, and can be differentiated only once.
    """
    weights = dict(module.named_parameters())
    network = build({name: tensor.detach().numpy() for name, tensor in weights.items()})
    return _Step.apply(network, (inputs, moves), list(weights), *weights.values())


class _Step(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, network: Any, given: Any, names: list[str], *weights: Tensor) -> Any:
        done = network.forward(*given)
        context.network, context.given, context.names = network, (*given, done), names
        return torch.from_numpy(done.logits), torch.from_numpy(done.values)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, *gradients: Tensor) -> Any:
        of_outputs = (gradient.contiguous().numpy() for gradient in gradients)
        found = context.network.backward(*context.given, *of_outputs)
        return None, None, None, *(torch.from_numpy(found[name]) for name in context.names)

"""A network with its optimizer."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from rummy_agents import own_network
from rummy_agents.checkpoint import Tensors
from rummy_training.learning.learner import arrays, load_moments, moments
from rummy_training.learning.networks import Network


class Policy(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.trained = [weights for weights in network.parameters() if weights.requires_grad]
        self.optimizer = torch.optim.Adam(self.trained, betas=(0.9, 0.99), fused=True)

    def step(self, gradients: Sequence[Sequence[Tensor]], max_norm: float) -> None:
        """Follow the sum of several gradients."""
        sums = [sum(parts[1:], parts[0]).contiguous() for parts in zip(*gradients, strict=True)]
        for weights, gradient in zip(self.trained, sums, strict=True):
            weights.grad = gradient
        norm = nn.utils.get_total_norm(sums, foreach=True)
        if not norm.isfinite():
            raise ValueError(f"the gradient of {self._broken()} is NaN or infinite")
        nn.utils.clip_grads_with_norm_(self.trained, max_norm, norm, foreach=True)
        self.optimizer.step()

    def _broken(self) -> str:
        name = type(self.network.own).__name__
        for part, weights in self.network.own.named_parameters():
            if weights.grad is not None and not weights.grad.isfinite().all():
                return f"{name}.{part}"
        return name

    def weights(self) -> Tensors:
        """A copy of the network, as a checkpoint holds it."""
        return arrays(self.network.own.state_dict())

    def load_weights(self, weights: Tensors) -> None:
        own_network.load_weights(self.network.own, weights)

    def training_state(self) -> Tensors:
        weights = {f"network.{name}": value for name, value in self.weights().items()}
        return weights | moments(self.optimizer)

    def load_training_state(self, state: Tensors) -> None:
        weights = load_moments(self.optimizer, state)
        self.load_weights({name.removeprefix("network."): x for name, x in weights.items()})

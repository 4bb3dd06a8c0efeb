"""The networks that learn by self-play, behind one interface: `cards`, and a user's own."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rummy_agents import own_network, trained
from rummy_agents.cards import network as cards
from rummy_agents.cards.agent import plan
from rummy_agents.inputs import Inputs, Moves, kinds_of
from rummy_env import spec
from rummy_env.history import COLUMNS
from rummy_env.kernels.jit import Array


class Network(nn.Module):
    """Gives the logits of the legal moves only, and a value for each decision."""

    kinds: Array
    history: int
    """How many events it reads."""

    def encode(self, observations: Array, masks: Array, history: Array) -> Inputs:
        """What is kept of some decisions, for now and for learning from them."""
        raise NotImplementedError

    def forward(self, inputs: Any, moves: Any) -> tuple[Tensor, Tensor]:
        """Both are tuples of tensors with the fields of `Inputs` and `Moves`."""
        raise NotImplementedError

    @property
    def own(self) -> nn.Module:
        """The module whose weights a checkpoint holds."""
        return self

    def evaluate(self, inputs: Inputs, device: torch.device) -> tuple[Any, Tensor, Tensor]:
        """The legal moves as tensors, their logits, and the values."""
        parts: Any = inputs, Moves.of(inputs, self.kinds)
        tensors = [part._make(torch.from_numpy(x).to(device) for x in part) for part in parts]
        logits, values = self(*tensors)
        return tensors[1], logits, values


def _mean(rows: Tensor, counts: Tensor) -> Tensor:
    owners = torch.repeat_interleave(counts, output_size=len(rows))
    return rows.new_zeros(len(counts), rows.shape[1]).index_add_(0, owners, rows) / counts[:, None]


_TORCH = cards.Operations(torch.relu_, lambda x, indices: x.index_select(0, indices), _mean)


class _NumpyLinear(torch.autograd.Function):
    """torch's BLAS takes a slow path on AMD processors, and numpy's does not."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.arrays = inputs.detach().numpy(), weight.detach().numpy()
        return torch.from_numpy(context.arrays[0] @ context.arrays[1].T).add_(bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        (inputs, weight), found = context.arrays, gradient.contiguous().numpy()
        of_inputs = torch.from_numpy(found @ weight) if context.needs_input_grad[0] else None
        return of_inputs, torch.from_numpy(found.T @ inputs), gradient.sum(0)


class _Linear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.is_cpu and self.out_features > 1:
            return _NumpyLinear.apply(inputs, self.weight, self.bias)
        return super().forward(inputs)


class CardsNetwork(Network):
    def __init__(self, variant: str, options: dict[str, Any]) -> None:
        super().__init__()
        self._encoder, sizes = plan(variant, options)
        self.kinds, self.history = self._encoder.kinds, self._encoder.history
        layers = {name: _Linear(*size) for name, size in sizes.items()}
        for name, layer in layers.items():
            gain = 0.01 if name in ("logit", "kind", "value") else 1.0
            nn.init.normal_(layer.weight, std=gain * layer.in_features**-0.5)
            nn.init.zeros_(layer.bias)
        self.layers: Any = nn.ModuleDict(layers)

    def encode(self, observations: Array, masks: Array, history: Array) -> Inputs:
        return self._encoder(observations, masks, history)

    def forward(self, inputs: Any, moves: Any) -> tuple[Tensor, Tensor]:
        return cards.forward(self.layers, _TORCH, inputs, moves)


class OwnNetwork(Network):
    """Keeps the observation and history as the context, and the mask as the legal actions."""

    def __init__(self, variant: str, network: Any, options: dict[str, Any]) -> None:
        super().__init__()
        self.module: nn.Module = own_network.build(network, variant, options)
        self.kinds = kinds_of(spec(variant).action_names)
        self.history = own_network.history_length(self.module)
        self._size = spec(variant).observation_size
        if not any(weights.requires_grad for weights in self.module.parameters()):
            raise ValueError(f"{type(self.module).__name__} has no parameters to train")

    @property
    def own(self) -> nn.Module:
        return self.module

    def encode(self, observations: Array, masks: Array, history: Array) -> Inputs:
        owners, actions = np.divmod(np.flatnonzero(masks != 0), masks.shape[1])
        counts = np.bincount(owners, minlength=len(masks))
        if self.history:
            observations = np.hstack([observations, history.reshape(len(masks), -1)])
        return Inputs(observations, np.empty((len(actions), 0), np.float32), actions, counts)

    def forward(self, inputs: Any, moves: Any) -> tuple[Tensor, Tensor]:
        masks = inputs.context.new_zeros(len(inputs.context), len(self.kinds), dtype=torch.bool)
        masks[moves.owners, moves.actions] = True
        seen, history = inputs.context[:, : self._size], inputs.context[:, self._size :]
        history = history.reshape(len(masks), self.history, len(COLUMNS))
        logits, values = own_network.outputs(self.module, seen, masks, history)
        legal = logits.reshape(-1).index_select(0, moves.owners * len(self.kinds) + moves.actions)
        return legal.float(), values.float()


def make_network(variant: str, name: str, options: dict[str, Any]) -> Network:
    if name == trained.CARDS:
        return CardsNetwork(variant, options)
    return OwnNetwork(variant, name, options)


def log_softmax(logits: Tensor, owners: Tensor, decisions: int) -> Tensor:
    """The log-probability of each move within its decision."""
    blank = logits.new_zeros(decisions)
    highest = blank.scatter_reduce(0, owners, logits.detach(), "amax", include_self=False)
    logits = logits - highest.index_select(0, owners)
    return logits - blank.index_add(0, owners, logits.exp()).log().index_select(0, owners)

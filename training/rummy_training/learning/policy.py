"""A network as a run uses it: scoring the legal moves, with or without a critic."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.inputs import Inputs, Moves
from rummy_agents.networks.names import CARDS, PLANES
from rummy_agents.networks.own import module as modules
from rummy_agents.user_code.errors import naming_errors
from rummy_env import spec
from rummy_env.kernels.jit import Array
from rummy_training.learning import networks
from rummy_training.learning.cards import Cards
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.features import Features
from rummy_training.learning.legal_moves import tensors
from rummy_training.learning.oracle import Oracle
from rummy_training.learning.planes import Planes
from rummy_training.learning.samples import TURN_COLUMNS
from rummy_training.selfplay import Steps, Turn
from rummy_training.selfplay.sampling import InNumpy, sample_moves

ADAM: dict[str, Any] = {"betas": (0.9, 0.99), "eps": 1e-8}
_ROWS_AT_ONCE = 1024


class Scores(NamedTuple):
    logits: Tensor
    """One for each legal move."""
    value: Tensor
    memory: Any
    further: dict[Any, Tensor]


class Policy(nn.Module):
    """A run's network, and the critic that only training uses."""

    def __init__(self, config: TrainConfig, device: str, seed: int | None = None) -> None:
        super().__init__()
        self.spec, self.device = spec(config.variant), _device(device)
        with networks.seeded(config.seed if seed is None else seed):
            self.network: Any = networks.make_network(config)
            self.oracle = Oracle(self.spec) if config.oracle_critic else None
        network, self.name = self.network, type(self.network).__name__
        self.history = modules.events_read(network)
        self.memory_size = modules.memory_size(network)
        self.encode: Any = network.encoder if type(network) in (Cards, Features) else None
        """Computes its inputs once, outside torch, for both playing and learning. Or None."""
        self.in_numpy: Any = None
        if config.network in (CARDS, PLANES):  # A user's module may have hooks, or other layers.
            options = config.options_of_network()
            self.in_numpy = InNumpy.of(config.variant, config.network_name, options)
            self.encode = self.in_numpy.encode
        if config.oracle_critic and modules.has_critic(network):
            raise ValueError(f"{self.name} has a critic of its own: leave oracle_critic off")
        self.has_critic = config.oracle_critic or modules.has_critic(network)
        self.to(self.device)
        self.train()
        self.trained = [weights for weights in self.parameters() if weights.requires_grad]
        # The fused step pairs a weight with its gradient and moments by their places in memory.
        self.is_fused = all(weights.is_contiguous() for weights in self.trained)
        self.moments: defaultdict[Tensor, Any] = defaultdict(dict)
        """Adam's state for each of `trained`."""
        self._optimizer: Any = None
        self._learning_rate = config.learning_rate

    def train(self, mode: bool = True) -> "Policy":
        """Stay in eval mode. With dropout, another policy would learn a step than played it.

        cuDNN differentiates a recurrent layer only in training mode.
        """
        super().train(False)
        for layer in self.modules():
            if isinstance(layer, nn.RNNBase):
                layer.training, layer.dropout = True, 0.0
        return self

    def score(
        self,
        inputs: Inputs | None,
        moves: Moves,
        columns: Mapping[str, Array],
        widths: Sequence[int] = (),
    ) -> Scores:
        """Run the network. `widths` is that of `Picks`."""
        if inputs is not None:
            return Scores(*self._score_inputs(inputs, moves), None, {})
        *seen, memory = (torch.from_numpy(columns[name]).to(self.device) for name in TURN_COLUMNS)

        # A sequence starts from the memory that it had in play, and is differentiated through time.
        outputs = []
        times = [column.split(list(widths) or [len(memory)]) for column in seen]
        for observation, mask, history in zip(*times, strict=True):
            memory = memory[: len(observation)]
            outputs.append(modules.outputs(self.network, observation, mask, history, memory))
            memory = outputs[-1].memory
        logits, value = _joined([x.logits for x in outputs]), _joined([x.value for x in outputs])
        further = {key: _joined([x.further[key] for x in outputs]) for key in outputs[0].further}
        legal = logits.reshape(-1).index_select(0, self._places(moves))
        return Scores(legal.float(), value.float(), memory, further)

    def _score_inputs(self, inputs: Inputs, moves: Moves) -> tuple[Tensor, Tensor]:
        network, device = self.network, self.device
        if not isinstance(network, Planes):
            return network.score(tensors(inputs, device), tensors(moves, device))
        places = self._places(moves)
        mask = places.new_zeros(len(inputs.context), self.spec.num_actions, dtype=torch.bool)
        logits, value = network(inputs.context, mask.put_(places, mask.new_ones(len(places))))
        return logits.reshape(-1).index_select(0, places), value

    def _places(self, moves: Moves) -> Tensor:
        """Of the legal moves among the logits of all actions."""
        places = moves.owners * self.spec.num_actions + moves.actions
        return torch.from_numpy(places).to(self.device)

    def critic(self, observation: Tensor, state: Tensor, value: Tensor) -> Tensor:
        """The value that training uses, given the one that `forward` returned."""
        if self.oracle is not None:
            return torch.as_tensor(self.oracle(state, value.detach()))
        with naming_errors(name := f"{self.name}.critic"):
            found = self.network.critic(observation, state)
        if (shape := tuple(getattr(found, "shape", ()))) != value.shape:
            raise ValueError(f"{name} returned the shape {shape}, not {tuple(value.shape)}")
        if not found.isfinite().all():
            raise ValueError(f"{name} returned NaN or infinity")
        return torch.as_tensor(found).float()

    @property
    def optimizer(self) -> torch.optim.Optimizer:
        """Made when it is first needed, since torch then imports for seconds. It is read-only."""
        if self._optimizer is None:
            adam = torch.optim.Adam(self.trained, self._learning_rate, fused=self.is_fused, **ADAM)
            self._optimizer, adam.state = adam, self.moments
        return self._optimizer

    def set_learning_rate(self, rate: float) -> None:
        self._learning_rate = rate
        for group in self._optimizer.param_groups if self._optimizer else ():
            group["lr"] = rate

    def can_learn_in_numpy(self) -> bool:
        """Whether it is one of our networks on a CPU, and no callback has changed how it learns."""
        if self.in_numpy is None or self.has_critic or self.device.type != "cpu":
            return False
        if adam := self._optimizer:
            usual = [adam.defaults | {"params": self.trained, "lr": self._learning_rate}]
            has_hooks = adam._optimizer_step_pre_hooks or adam._optimizer_step_post_hooks
            if adam.param_groups != usual or has_hooks:
                return False
        counts = {int(self.moments.get(x, {}).get("step", 0)) for x in self.trained}
        is_hooked = any(x._forward_hooks or x._forward_pre_hooks for x in self.modules())
        is_free = all(x.requires_grad and not x._backward_hooks for x in self.trained)
        return len(counts) == 1 and is_free and not is_hooked

    @property
    def stored(self) -> nn.Module:
        """The part that a checkpoint holds."""
        network: nn.Module = self.network
        return network.actor if isinstance(network, Features) else network


class Player:
    """Samples the moves of any network, as `Sampler` does for ours without torch."""

    def __init__(self, config: TrainConfig, rng: np.random.Generator, device: str) -> None:
        self._policy, self._rng = Policy(config, device), rng
        self.history, self.memory_size = self._policy.history, self._policy.memory_size
        self.has_critic = self._policy.has_critic

    def load(self, weights: Tensors) -> None:
        modules.load_weights(self._policy, weights)

    @torch.no_grad()
    def __call__(self, turn: Turn) -> tuple[Array, dict[str, Any]]:
        policy, kinds = self._policy, self._policy.spec.action_kinds
        extras: dict[str, Any] = {}
        if policy.encode is not None:
            masks = turn.action_mask.view(np.int8)
            extras["inputs"] = policy.encode(turn.observation, masks, turn.history)
            moves = Moves.of(extras["inputs"], kinds)
        else:
            moves = Moves.of_masks(turn.action_mask, kinds)
        scores = policy.score(extras.get("inputs"), moves, vars(turn))
        found = {"logits": scores.logits.cpu().numpy(), "value": scores.value.cpu().numpy()}
        if self.memory_size:
            found["memory"] = scores.memory.cpu().numpy()
        modules.check_finite(policy.network, **found)
        place, log_prob = sample_moves(found.pop("logits"), moves.offsets, self._rng)
        extras |= {**found, "place": place, "log_prob": log_prob}
        return moves.actions[moves.offsets[:-1] + place], extras

    @torch.no_grad()
    def critic_values(self, steps: Steps) -> Array:
        values = np.zeros(len(steps), np.float32)
        columns = steps.observation, steps.state, steps.extras["value"]
        for start in range(0, len(steps), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            given = (torch.from_numpy(x[rows]).to(self._policy.device).float() for x in columns)
            values[rows] = self._policy.critic(*given).cpu().numpy()
        return values


def _joined(parts: list[Tensor]) -> Tensor:
    """Outputs of successive time steps as one. Numbers, such as a penalty, are averaged."""
    if len(parts) == 1:
        return parts[0]
    return torch.cat(parts) if parts[0].ndim else torch.stack(parts).mean()


def _device(name: str) -> torch.device:
    gpus = torch.cuda.device_count()
    if name == "auto":
        name = "cuda" if gpus else "cpu"
    if name != "cpu" and int(name.partition(":")[2] or 0) >= gpus:
        raise ValueError(f"device is {name}, but torch finds {gpus} GPUs: use cpu or auto")
    return torch.device(name)

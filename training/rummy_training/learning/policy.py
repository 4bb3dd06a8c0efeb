"""A network as the trainer runs it: sampling moves, scoring minibatches, and taking a step."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from rummy_agents.networks import own_network
from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.inputs import Inputs, Moves
from rummy_agents.networks.scoring import best_moves
from rummy_agents.reference import naming_errors
from rummy_env.kernels.jit import Array
from rummy_env.spaces import Spec
from rummy_training.learning.cards import Cards
from rummy_training.learning.learner import arrays, load_moments, moments
from rummy_training.learning.legal_moves import log_softmax, tensors
from rummy_training.learning.minibatch import Picks
from rummy_training.learning.oracle import Oracle
from rummy_training.selfplay import Steps, Turn

_ROWS_AT_ONCE = 1024


class Scores(NamedTuple):
    moves: Any
    """The legal moves, as tensors in the fields of `Moves`."""
    logits: Tensor
    """One for each of them."""
    value: Tensor
    memory: Any = None
    further: dict[Any, Tensor] = {}  # noqa: RUF012


class Policy(nn.Module):
    """A network with its optimizer, and with the critic that training uses."""

    def __init__(self, spec: Spec, network: Any, oracle: bool, device: torch.device) -> None:
        super().__init__()
        self.spec, self.network, self.device = spec, network, device
        self.name = type(network).__name__
        self.history = own_network.events_read(network)
        self.memory_size = own_network.memory_size(network)
        self._encodes = type(network).forward is Cards.forward
        if oracle and own_network.has_critic(network):
            raise ValueError(f"{self.name} has a critic of its own: leave oracle_critic off")
        self.oracle = Oracle(spec) if oracle else None
        self.has_critic = oracle or own_network.has_critic(network)
        self.to(device)
        self.trained = [weights for weights in self.parameters() if weights.requires_grad]
        if not any(weights.requires_grad for weights in network.parameters()):
            raise ValueError(f"{self.name} has no parameters to train")
        # The fused step pairs a weight with its gradient and moments by their places in memory.
        fused = all(weights.is_contiguous() for weights in self.trained)
        self.optimizer = torch.optim.Adam(self.trained, betas=(0.9, 0.99), fused=fused)

    @torch.no_grad()
    def sample(self, turn: Turn, rng: np.random.Generator) -> tuple[Array, dict[str, Any]]:
        """Each row's action, by the Gumbel-max trick, and what the update will need."""
        extras: dict[str, Any] = {}
        if self._encodes:
            rows = turn.observation, turn.action_mask.view(np.int8), turn.history
            extras["inputs"] = self.network.encoder(*rows)
        moves, logits, value, memory, _ = self.score(turn, extras.get("inputs"))
        found = logits, value, log_softmax(logits, moves.owners, len(turn)), *moves[1:4:2]
        odds, values, log_probs, actions, offsets = (x.cpu().numpy() for x in found)
        own_network.check_finite(self.network, logits=odds, value=values)
        if self.memory_size:
            extras["memory"] = memory.cpu().numpy()
            own_network.check_finite(self.network, memory=extras["memory"])
        chosen = best_moves(log_probs + rng.gumbel(size=len(log_probs)), offsets)
        extras |= {"place": chosen - offsets[:-1], "log_prob": log_probs[chosen], "value": values}
        return actions[chosen], extras

    def score(self, turn: Turn, inputs: Inputs | None, picks: Picks | None = None) -> Scores:
        """Run the network on all decisions, or on some. `inputs` is what `sample` encoded."""
        if inputs is not None:
            inputs = inputs if picks is None else inputs.take(picks.rows)
            moves = tensors(Moves.of(inputs, self.spec.action_kinds), self.device)
            return Scores(moves, *self.network.score(tensors(inputs, self.device), moves))
        columns: Any = turn.observation, turn.action_mask, turn.history, turn.memory
        columns = [x if picks is None else x.take(picks.rows, axis=0) for x in columns]
        moves = tensors(Moves.of_masks(columns[1], self.spec.action_kinds), self.device)
        *seen, memory = (torch.from_numpy(column).to(self.device) for column in columns)
        places = moves.owners * self.spec.num_actions + moves.actions

        # A sequence starts from the memory that it had in play, and is differentiated through time.
        widths, outputs = (picks and picks.widths) or [len(memory)], []
        for rows, masks, events in zip(*(x.split(list(widths)) for x in seen), strict=True):
            memory = memory[: len(rows)]
            outputs.append(own_network.outputs(self.network, rows, masks, events, memory))
            memory = outputs[-1].memory
        logits, value = _joined([x.logits for x in outputs]), _joined([x.value for x in outputs])
        further = {key: _joined([x.further[key] for x in outputs]) for key in outputs[0].further}
        legal = logits.reshape(-1).index_select(0, places)
        return Scores(moves, legal.float(), value.float(), memory, further)

    @torch.no_grad()
    def reassess(self, steps: Steps) -> tuple[Array, Array]:
        """Each step's value now, and the ratio of its action's probability now to that in play."""
        values, log_probs = np.zeros((2, len(steps)), np.float32)
        for start in range(0, len(steps), _ROWS_AT_ONCE):
            rows = np.arange(start, min(start + _ROWS_AT_ONCE, len(steps)))
            moves, logits, value, _, _ = self.score(steps, steps.extras.get("inputs"), Picks(rows))
            chosen = moves.offsets[:-1].cpu().numpy() + steps.extras["place"][rows]
            log_probs[rows] = log_softmax(logits, moves.owners, len(rows)).cpu().numpy()[chosen]
            values[rows] = value.cpu().numpy()
        return values, np.exp(log_probs - steps.extras["log_prob"])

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

    @torch.no_grad()
    def critic_values(self, observation: Array, state: Array, value: Array) -> Array:
        parts = (torch.from_numpy(x).split(_ROWS_AT_ONCE) for x in (observation, state, value))
        found = (
            self.critic(*(x.to(self.device).float() for x in part)).cpu()
            if len(part[2])
            else part[2]
            for part in zip(*parts, strict=True)
        )
        return torch.cat(list(found)).numpy()

    def step(self, gradients: Sequence[Tensor], max_norm: float) -> None:
        for weights, gradient in zip(self.trained, gradients, strict=True):
            weights.grad = gradient.contiguous()
        norm = nn.utils.get_total_norm(
            [x.grad for x in self.trained if x.grad is not None], foreach=True
        )
        if not norm.isfinite():
            raise ValueError(f"the gradient of {self._broken()} is NaN or infinite")
        nn.utils.clip_grads_with_norm_(self.trained, max_norm, norm, foreach=True)
        self.optimizer.step()

    def _broken(self) -> str:
        for part, weights in self.network.named_parameters():
            if weights.grad is not None and not weights.grad.isfinite().all():
                return f"{self.name}.{part}"
        return self.name

    def weights(self) -> Tensors:
        """A copy of the network, as a checkpoint holds it."""
        return arrays(self.network.state_dict())

    def load_weights(self, weights: Tensors) -> None:
        own_network.load_weights(self.network, weights)

    def training_state(self) -> Tensors:
        """A copy of the network, the oracle and the optimizer's moments."""
        return arrays(self.state_dict()) | moments(self.optimizer)

    def load_training_state(self, state: Tensors) -> None:
        own_network.load_weights(self, load_moments(self.optimizer, state))


def _joined(parts: list[Tensor]) -> Tensor:
    """Outputs of successive time steps as one. Numbers, such as a penalty, are averaged."""
    if len(parts) == 1:
        return parts[0]
    return torch.cat(parts) if parts[0].ndim else torch.stack(parts).mean()

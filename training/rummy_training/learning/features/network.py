"""The policy and its critic in torch. `rummy_agents.networks.features` has its numpy twin."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from rummy_agents.networks import own_network
from rummy_agents.networks.checkpoint import Tensors
from rummy_training.learning.learner import arrays, load_moments, moments
from rummy_training.learning.legal_moves import log_softmax

CRITIC_WIDTH = 128


class FeatureTensors(NamedTuple):
    """A ragged batch: `context` and `critic` have a row a decision, `moves` a row a move."""

    context: Tensor
    critic: Tensor
    moves: Tensor
    owner: Tensor  # the decision to which each move belongs


class Actor(nn.Module):
    """Scores every legal move with the same weights."""

    def __init__(self, context_size: int, move_size: int, width: int) -> None:
        super().__init__()
        self.context = nn.Linear(context_size, width)
        self.move = nn.Linear(move_size, width, bias=False)
        self.hidden = nn.Linear(width, width)
        self.score = nn.Linear(width, 1, bias=False)

    def forward(self, batch: FeatureTensors) -> Tensor:
        """The log-probability of each move within its decision."""
        context = self.context(batch.context).index_select(0, batch.owner)
        layer = context.addmm_(batch.moves, self.move.weight.T).relu_()
        logits: Tensor = self.hidden(layer).relu_() @ self.score.weight[0]
        return log_softmax(logits, batch.owner, len(batch.context))


class FeaturesPolicy(nn.Module):
    """An actor and a critic, with the methods that MaskablePPO's update calls."""

    def __init__(self, context_size: int, move_size: int, critic_size: int, width: int) -> None:
        super().__init__()
        self.actor = Actor(context_size, move_size, width)
        self.critic = nn.Sequential(
            nn.Linear(critic_size, CRITIC_WIDTH),
            nn.ReLU(),
            nn.Linear(CRITIC_WIDTH, CRITIC_WIDTH // 2),
            nn.ReLU(),
            nn.Linear(CRITIC_WIDTH // 2, 1),
            nn.Flatten(0),
        )
        self.optimizer = torch.optim.Adam(self.parameters(), eps=1e-6, fused=True)

    def set_training_mode(self, mode: bool) -> None:
        self.train(mode)

    def evaluate_actions(
        self, batch: FeatureTensors, chosen: Tensor, action_masks: None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Values, log-probabilities of the `chosen` rows of moves, and entropies.

        There is nothing to mask: a batch holds legal moves only.
        """
        log_probs = self.actor(batch)
        surprise = -log_probs.exp() * log_probs
        entropy = surprise.new_zeros(len(chosen)).index_add(0, batch.owner, surprise)
        return self.critic(batch.critic), log_probs.index_select(0, chosen), entropy

    def weights(self) -> Tensors:
        """A copy of the actor, as a checkpoint holds it."""
        return arrays(self.actor.state_dict())

    def load_weights(self, weights: Tensors) -> None:
        own_network.load_weights(self.actor, weights)

    def training_state(self) -> Tensors:
        """A copy of the actor, the critic and the optimizer's moments."""
        return arrays(self.state_dict()) | moments(self.optimizer)

    def load_training_state(self, state: Tensors) -> None:
        own_network.load_weights(self, load_moments(self.optimizer, state))

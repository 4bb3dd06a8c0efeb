"""The `features` network in torch. `rummy_agents.networks.features` plays its actor in numpy."""

import numpy as np
from torch import Tensor, nn

from rummy_agents.networks.features import encode, sizes
from rummy_agents.networks.inputs import Inputs, Moves
from rummy_env.kernels.jit import Array
from rummy_env.spaces import Spec

_VALUE_WIDTH = 128


class Features(nn.Module):
    """Scores each legal move from hand-made features. A checkpoint holds only `actor`."""

    def __init__(self, spec: Spec, width: int) -> None:
        super().__init__()
        self.variant = spec.variant
        context, move = sizes(spec.variant)
        self.actor = nn.ModuleDict(
            {
                "context": nn.Linear(context, width),
                "move": nn.Linear(move, width, bias=False),
                "hidden": nn.Linear(width, width),
                "score": nn.Linear(width, 1, bias=False),
            }
        )
        self.value = nn.Sequential(
            nn.Linear(context, _VALUE_WIDTH),
            nn.ReLU(),
            nn.Linear(_VALUE_WIDTH, _VALUE_WIDTH // 2),
            nn.ReLU(),
            nn.Linear(_VALUE_WIDTH // 2, 1),
        )

    def encoder(self, observation: Array, action_mask: Array, history: Array) -> Inputs:
        found = encode(self.variant, observation, action_mask)
        return Inputs(found.context, found.moves, found.actions, np.diff(found.offsets))

    def score(self, inputs: Inputs, moves: Moves) -> tuple[Tensor, Tensor]:
        """The logits of the legal moves and the values, from the tensors of `encoder`'s inputs."""
        layers = self.actor
        context = layers["context"](inputs.context).index_select(0, moves.owners)
        hidden = layers["hidden"]((context + layers["move"](inputs.rows)).relu()).relu()
        return layers["score"](hidden)[:, 0], self.value(inputs.context)[:, 0]

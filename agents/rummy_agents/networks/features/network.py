"""The trained policy in numpy: one small network that scores each legal move in turn.

The same weights score every move, whatever its suit or rank. A batch is ragged: the moves of
decision `i` are rows `offsets[i]` to `offsets[i + 1]`.
"""

import numpy as np
from numpy.typing import NDArray

from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.features import Features, sizes


def shapes(variant: str, width: int) -> dict[str, tuple[int, ...]]:
    """The name and shape of each tensor of a policy."""
    context, move = sizes(variant)
    return {
        "context.weight": (width, context),
        "context.bias": (width,),
        "move.weight": (width, move),
        "hidden.weight": (width, width),
        "hidden.bias": (width,),
        "score.weight": (1, width),
    }


def score_moves(weights: Tensors, features: Features) -> NDArray[np.float32]:
    """The logit of each legal move."""
    context = features.context @ weights["context.weight"].T + weights["context.bias"]
    layer = features.moves @ weights["move.weight"].T
    layer += np.repeat(context, np.diff(features.offsets), axis=0)
    layer = np.maximum(layer, 0, out=layer) @ weights["hidden.weight"].T
    layer += weights["hidden.bias"]
    scores: NDArray[np.float32] = np.maximum(layer, 0, out=layer) @ weights["score.weight"][0]
    return scores

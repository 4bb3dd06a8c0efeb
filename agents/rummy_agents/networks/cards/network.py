"""The layers of the `cards` network, written once for numpy and for torch."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rummy_agents.networks.cards.encoder import Encoder
from rummy_agents.networks.inputs import starts_of
from rummy_env.kernels.jit import Array


class Operations(NamedTuple):
    """What the two libraries spell differently."""

    relu: Callable[..., Any]
    take: Callable[..., Any]
    """The rows of an array at some indices."""
    mean: Callable[..., Any]
    """The mean of each decision's rows, given their counts."""


NUMPY = Operations(
    relu=lambda x: np.maximum(x, 0, out=x),
    take=lambda x, indices: x.take(indices, axis=0),
    mean=lambda x, counts: np.add.reduceat(x, starts_of(counts)) / counts[:, None].astype(x.dtype),
)


def numpy_layers(weights: Mapping[str, Array]) -> dict[str, Any]:
    names = [key.split(".")[1] for key in weights if key.endswith(".weight")]
    return {
        name: partial(_linear, weights[f"layers.{name}.weight"], weights[f"layers.{name}.bias"])
        for name in sorted(names, key=lambda name: (len(name), name))
    }


def _linear(weight: Array, bias: Array, inputs: Array) -> Array:
    outputs: Array = inputs @ weight.T
    outputs += bias
    return outputs


def layer_sizes(encoder: Encoder, width: int, depth: int) -> dict[str, tuple[int, int]]:
    """The inputs and outputs of each linear layer."""
    whole = 2 * width
    return {
        "card": (encoder.row_size, width),
        "context": (encoder.context_size, whole),
        "pooled": (width, whole),
        **{f"whole{n}": (whole, whole) for n in range(depth)},
        "tell": (whole, width),
        "move": (width, width),
        "logit": (width, 1),
        "kind": (whole, int(encoder.kinds.max()) + 1),
        "value": (whole, 1),
    }


def forward(layers: Mapping[str, Any], do: Operations, inputs: Any, moves: Any) -> tuple[Any, Any]:
    """The logit of each of `moves`, and the value of each decision.

    The rows are pooled into one view of the whole position, which then tells each move's row what
    matters. The logits are added to the prior, so a new network chooses evenly among kinds of move.
    """
    cards = do.relu(layers["card"](inputs.rows))
    whole = layers["context"](inputs.context) + layers["pooled"](do.mean(cards, inputs.counts))
    whole = do.relu(whole)
    for name in layers:
        if name.startswith("whole"):
            whole = whole + do.relu(layers[name](whole))
    told = layers["move"](do.take(cards, moves.rows)) + do.take(layers["tell"](whole), moves.owners)
    kinds = layers["kind"](whole)
    of_kind = do.take(kinds.reshape(-1), moves.owners * kinds.shape[1] + moves.kinds)
    logits = layers["logit"](do.relu(told))[:, 0] + of_kind + moves.prior
    return logits, layers["value"](whole)[:, 0]

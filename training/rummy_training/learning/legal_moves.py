"""Tensors with one entry for each legal move. Most actions are illegal, so this saves work."""

from typing import Any

import torch
from torch import Tensor

ILLEGAL = -1e9  # Finite, so that a probability of 0 times its logarithm is 0.


def tensors(arrays: Any, device: torch.device, floats: torch.dtype = torch.float32) -> Any:
    """A named tuple of arrays as the same tuple of tensors."""
    kinds = (floats if array.dtype.kind == "f" else None for array in arrays)
    return arrays._make(
        torch.from_numpy(x).to(device, k) for x, k in zip(arrays, kinds, strict=True)
    )


def dense(values: Tensor, owners: Tensor, actions: Tensor, shape: tuple[int, ...]) -> Tensor:
    """The values in the shape of the masks, with ILLEGAL for every other action."""
    return values.new_full(shape, ILLEGAL).index_put_((owners, actions), values)


def log_softmax(logits: Tensor, owners: Tensor, decisions: int) -> Tensor:
    """The log-probability of each move within its decision."""
    blank = logits.new_zeros(decisions)
    highest = blank.scatter_reduce(0, owners, logits.detach(), "amax", include_self=False)
    logits = logits - highest.index_select(0, owners)
    return logits - blank.index_add(0, owners, logits.exp()).log().index_select(0, owners)

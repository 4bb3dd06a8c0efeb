"""The processes of one run under `torchrun`, and what they exchange."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed

from rummy_env._util.files import printable
from rummy_env.kernels.jit import Array

_LAUNCHED = "RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"


class Peers:
    """Every process makes the same calls in the same order. A lone process needs no network."""

    def __init__(self, rank: int = 0, size: int = 1) -> None:
        self.rank, self.size = rank, size
        self.local = int(os.environ.get("LOCAL_WORLD_SIZE", size)) if size > 1 else 1
        """How many of them share this machine."""

    def device(self, name: str) -> str:
        """Processes that were given no GPU by number each take their own."""
        if self.size > 1 and name in ("auto", "cuda") and torch.cuda.is_available():
            return f"cuda:{torch.cuda.current_device()}"
        return name

    def gather(self, value: Any) -> list[Any]:
        """Each process's value, by rank."""
        values = [value] * self.size
        if self.size > 1:
            with _talking():
                distributed.all_gather_object(values, value)
        return values

    def concatenate(self, parts: Sequence[Array]) -> Array:
        return np.concatenate([part for theirs in self.gather(parts) for part in theirs])

    def add(self, tensors: Sequence[Tensor]) -> Sequence[Tensor]:
        """The sum of each tensor over all processes."""
        if self.size == 1:
            return tensors
        flat = torch.cat([tensor.reshape(-1) for tensor in tensors])
        with _talking():
            distributed.all_reduce(flat)
        sums = flat.split([tensor.numel() for tensor in tensors])
        return [x.view(y.shape).to(y.dtype) for x, y in zip(sums, tensors, strict=True)]


@contextmanager
def joined(wanted: bool) -> Iterator[Peers]:
    """The process group that the caller has set up, or else the one that `torchrun` describes."""
    own = wanted and not distributed.is_initialized()
    if own:
        if missing := [name for name in _LAUNCHED if name not in os.environ]:
            raise ValueError(f"start a distributed run with torchrun: {missing[0]} is not set")
        if gpus := torch.cuda.device_count():
            torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)) % gpus)
        distributed.init_process_group("cpu:gloo,cuda:nccl" if gpus else "gloo")
    try:
        yield Peers(distributed.get_rank(), distributed.get_world_size()) if wanted else Peers()
    finally:
        if own:
            distributed.destroy_process_group()


@contextmanager
def _talking() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = printable(str(error).partition("\n")[0])
        raise ConnectionError(f"another process of this run has stopped ({cause})") from error

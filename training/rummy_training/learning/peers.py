"""The processes of one run under `torchrun`, and what they exchange."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import numpy as np
import torch

# Its functions take the default group as a default argument. Imported once a group exists, as
# the optimizer would, they keep it and its threads alive, and those abort the interpreter's exit.
import torch.distributed.nn
from torch import Tensor, distributed

from rummy_env._util.files import printable
from rummy_env.kernels.jit import Array

_LAUNCHED = "RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"
# The others wait while the first evaluates or runs a callback. A dead one is noticed at once.
_PATIENCE = timedelta(days=7)


class Peers:
    """Every process makes the same calls in the same order. A lone process needs no network."""

    def __init__(self, rank: int = 0, size: int = 1, group: Any = None) -> None:
        self.rank, self.size, self.group = rank, size, group
        self.local = int(os.environ.get("LOCAL_WORLD_SIZE", size)) if size > 1 else 1
        """How many of them share this machine."""

    def gather(self, value: Any) -> list[Any]:
        """Each process's value, by rank."""
        values = [value] * self.size
        if self.size > 1:
            with _talking():
                distributed.all_gather_object(values, value, self.group)
        return values

    def from_first(self, value: Any) -> Any:
        """The first process's value."""
        values = [value]
        if self.size > 1:
            with _talking():
                distributed.broadcast_object_list(values, 0, self.group)
        return values[0]

    def concatenate(self, parts: Sequence[Array]) -> Array:
        return np.concatenate([part for theirs in self.gather(parts) for part in theirs])

    def add(self, tensors: Sequence[Tensor]) -> Sequence[Tensor]:
        """The sum of each tensor over all processes."""
        if self.size == 1:
            return tensors
        flat = torch.cat([tensor.reshape(-1) for tensor in tensors])
        with _talking():
            distributed.all_reduce(flat, group=self.group if flat.is_cpu else None)
        sums = flat.split([tensor.numel() for tensor in tensors])
        return [x.view(y.shape).to(y.dtype) for x, y in zip(sums, tensors, strict=True)]


@contextmanager
def joined(device: str) -> Iterator[Peers]:
    """Join the process group that the caller has set up, or else the one `torchrun` describes."""
    own = not distributed.is_initialized()
    if own:
        if missing := [name for name in _LAUNCHED if name not in os.environ]:
            raise ValueError(f"start a distributed run with torchrun: {missing[0]} is not set")
        if gpus := torch.cuda.device_count():
            torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)) % gpus)
        local = int(os.environ.get("LOCAL_WORLD_SIZE", os.environ["WORLD_SIZE"]))
        distributed.init_process_group(backend(device, gpus, local))
    waiting = distributed.new_group(backend="gloo", timeout=_PATIENCE)
    peers = Peers(distributed.get_rank(), distributed.get_world_size(), waiting)
    del waiting
    try:
        yield peers
    finally:
        distributed.destroy_process_group(None if own else peers.group)
        peers.group = None


def backend(device: str, gpus: int, processes: int) -> str:
    """For so many processes on one machine. NCCL forbids that two of them share a GPU."""
    each_has_its_own = device in ("auto", "cuda") and processes <= gpus
    return "cpu:gloo,cuda:nccl" if each_has_its_own else "gloo"


@contextmanager
def _talking() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = printable(str(error).partition("\n")[0])
        raise ConnectionError(f"another process of this run has stopped ({cause})") from error

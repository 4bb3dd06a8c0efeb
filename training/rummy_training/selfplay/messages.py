"""What passes between an actor process and its parent: frames on a pipe, and arrays in rooms.

A *room* is a file in memory that has no name, so it needs no space in /dev/shm, and it is gone with
the last process that holds it. Only Linux has these. Without a free room, arrays take the pipe.
"""

import io
import mmap
import os
import pickle
import random
import sys
import weakref
from collections.abc import Callable, Sequence
from typing import IO, Any, NamedTuple

import cloudpickle
import numpy as np

from rummy_env.kernels.jit import Array

GREETING = b"rummy actor\n"
_ALIGNMENT = 64  # Some libraries round differently for arrays that begin elsewhere.


class Call(NamedTuple):
    pickled: bytes
    room: int | None
    """The file descriptor to which the result's arrays go, or None for the pipe."""


class Pulse(NamedTuple):
    """What a busy actor says once a second."""

    moves: int
    place: str


class Result(NamedTuple):
    pickled: bytes
    sizes: list[int]
    """Of its arrays, in bytes."""


class Failure(NamedTuple):
    pickled: bytes
    traceback: str


def write(pipe: IO[bytes], frame: Any) -> None:
    pipe.write(pickle.dumps(frame))
    pipe.flush()


def write_result(pipe: IO[bytes], value: Any, room: int | None) -> None:
    buffers: list[pickle.PickleBuffer] = []
    pickled = cloudpickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    arrays = [buffer.raw() for buffer in buffers]
    sizes = [len(array) for array in arrays]
    if room is not None:
        with open(room, "r+b", closefd=False) as file:
            for start, array in zip(_starts(sizes), arrays, strict=False):
                file.seek(start)
                file.write(array)
    write(pipe, Result(pickled, sizes))
    if room is None:
        pipe.writelines(arrays)
        pipe.flush()


def read_arrays(pipe: io.BufferedReader, sizes: Sequence[int], room: "Room | None") -> list[Array]:
    """The bytes of the arrays of a `Result` that has just arrived."""
    starts = _starts(sizes)
    if room is None or not any(sizes):
        memory = np.empty(starts[-1] + _ALIGNMENT, np.uint8)
        memory = memory[-memory.ctypes.data % _ALIGNMENT :]
    else:
        memory = room.lend()
    arrays = [memory[start : start + size] for start, size in zip(starts, sizes, strict=False)]
    if room is None and sum(pipe.readinto(array.data) for array in arrays) < sum(sizes):
        raise EOFError
    return arrays


def _starts(sizes: Sequence[int]) -> list[int]:
    starts = [0]
    for size in sizes:
        starts.append(starts[-1] + size + -size % _ALIGNMENT)
    return starts


class Room:
    """The parent's side of a room. It is free when no array in it is referred to any more."""

    def __init__(self) -> None:
        self.descriptor = os.memfd_create("rummy-actor")
        weakref.finalize(self, os.close, self.descriptor)
        self._mapped: mmap.mmap | None = None
        self._lent: Callable[[], Array | None] = lambda: None

    @property
    def is_free(self) -> bool:
        return self._lent() is None

    def lend(self) -> Array:
        size = os.fstat(self.descriptor).st_size
        if self._mapped is None or len(self._mapped) < size:
            self._mapped = mmap.mmap(self.descriptor, size)
        memory = np.frombuffer(self._mapped, np.uint8)
        self._lent = weakref.ref(memory)
        return memory


def new_rooms() -> list[Room]:
    """One for the result that is in use, one for the next, and one for an actor that is ahead."""
    return [Room() for _ in range(3)] if hasattr(os, "memfd_create") else []


def pickled(value: Any, *, new_generators: bool = False) -> bytes:
    """With `new_generators`, each random generator within arrives as a freshly seeded one."""
    file = io.BytesIO()
    try:
        (_ReseedingPickler if new_generators else cloudpickle.Pickler)(file).dump(value)
    except Exception as error:
        raise ValueError(
            f"something cannot be sent to the actor processes ({error}): "
            "give its class in place of the object, or play in one process"
        ) from error
    return file.getvalue()


class _ReseedingPickler(cloudpickle.Pickler):
    """Copies of one generator would give every actor the same numbers, at every call."""

    def reducer_override(self, value: Any) -> Any:
        kinds = [np.random.Generator, np.random.RandomState, random.Random]
        if torch := sys.modules.get("torch"):
            kinds.append(torch.Generator)
        if type(value) in kinds:
            return _new_generator, (type(value),)
        return super().reducer_override(value)


def _new_generator(kind: type) -> Any:
    seed = random.getrandbits(63)  # The actor seeds this generator at every call.
    if kind in (np.random.Generator, np.random.RandomState):
        return kind(np.random.PCG64(seed))
    return kind(seed) if kind is random.Random else kind().manual_seed(seed)

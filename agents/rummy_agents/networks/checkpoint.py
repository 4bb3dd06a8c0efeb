"""The checkpoint format: tensors in a safetensors file, with versions and a checksum."""

import hashlib
import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from rummy_agents.networks import migrations
from rummy_env import spec
from rummy_env._util.files import StrPath, printable, user_path, write_atomic

FORMAT_VERSION = 2
MAX_BYTES = 2**30
POLICY = "rummy-policy"
DETAILS_CHECKSUM = "metadata_sha256"
"""Files from releases before 0.3.0 lack it."""

# All metadata is one JSON text: safetensors writes several keys in random order, and equal runs
# should give equal bytes.
_KEY = "rummy"
# A type that numpy lacks, such as bfloat16, is a KeyError.
_DAMAGE = (
    safetensors.SafetensorError,
    ValueError,
    TypeError,
    KeyError,
    AttributeError,
    RecursionError,
)

Tensors = dict[str, NDArray[np.float32]]


def write(
    path: StrPath, variant: str, tensors: Tensors, details: Mapping[str, Any], kind: str = POLICY
) -> None:
    """Replace `path` in one step. `details` is JSON data, stored beside the versions."""
    # safetensors takes an array's memory as it lies, whatever its strides.
    tensors = {k: np.asarray(x, x.dtype.newbyteorder("<"), order="C") for k, x in tensors.items()}
    metadata = {
        **details,
        "format": kind,
        "env": spec(variant).env_id,
        "format_version": FORMAT_VERSION,
        "sha256": _checksum(tensors),
    }
    metadata[DETAILS_CHECKSUM] = _details_checksum(json.loads(json.dumps(metadata)), tensors)
    header = {_KEY: json.dumps(metadata, sort_keys=True)}
    write_atomic(path, safetensors.numpy.save(tensors, header))


def read(path: StrPath, variant: str, kind: str = POLICY) -> tuple[Tensors, dict[str, Any]]:
    """The tensors and metadata of a file that is whole and made for this version of the game."""
    return parse(content_of(path), path, variant, kind)


def content_of(path: StrPath) -> bytes:
    with open(user_path(path), "rb") as file:
        if (size := os.fstat(file.fileno()).st_size) > MAX_BYTES:
            raise ValueError(f"{printable(path)} is larger than the limit of {MAX_BYTES:,} bytes")
        return file.read(size)


def parse(
    content: bytes, path: StrPath, variant: str, kind: str = POLICY
) -> tuple[Tensors, dict[str, Any]]:
    """As `read`, for a file that has been read already."""
    name = printable(path)
    if content.startswith(b"PK\x03\x04"):
        raise ValueError(
            f"{name} is a zip file, as Stable-Baselines3 and torch save them. Opening one can run "
            "code, so load it yourself and wrap the model in rummy_agents.sb3.SB3Agent"
        )
    try:
        tensors: Tensors = dict(sorted(safetensors.numpy.load(content).items()))
        # The library gives the metadata only of a file. The header follows its length.
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        metadata = json.loads(header.get("__metadata__", {}).get(_KEY, "null"))
    except _DAMAGE as error:
        raise ValueError(f"{name} is damaged or not a checkpoint: {printable(error)}") from None
    if not isinstance(metadata, dict):
        raise ValueError(f"{name} is a safetensors file, but not one written by rummy-env")
    for key, label, wanted in (
        ("format", "format", kind),
        ("env", "environment", spec(variant).env_id),
    ):
        if metadata.get(key) != wanted:
            found = printable(metadata.get(key))
            raise ValueError(f"{name} was saved with {label} {found}, but {wanted} is needed here")
    if (version := metadata.get("format_version")) not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"{name} was saved with format version {printable(version)}, "
            f"but this release reads only 1 to {FORMAT_VERSION}"
        )
    if metadata.get("sha256") != _checksum(tensors):
        raise ValueError(f"{name} is damaged: its tensors do not match their checksum")
    if metadata.get(DETAILS_CHECKSUM) not in (None, _details_checksum(metadata, tensors)):
        raise ValueError(f"{name} is damaged: its metadata does not match its checksum")
    for key, tensor in tensors.items():
        if np.isnan(tensor).any():  # A user's network may keep masks of infinity.
            raise ValueError(f"{name} is damaged: {printable(key)} holds NaN")
    return tensors, migrations.upgraded(metadata)


def _details_checksum(metadata: Mapping[str, Any], tensors: Tensors) -> str:
    """Of the rest of the metadata, and of each tensor's name, type and shape."""
    rest = {key: value for key, value in metadata.items() if key != DETAILS_CHECKSUM}
    layout = {key: [tensor.dtype.name, tensor.shape] for key, tensor in tensors.items()}
    return hashlib.sha256(json.dumps([rest, layout], sort_keys=True).encode()).hexdigest()


def _checksum(tensors: Tensors) -> str:
    digest = hashlib.sha256()
    for key in sorted(tensors):
        digest.update(tensors[key].tobytes())
    return digest.hexdigest()

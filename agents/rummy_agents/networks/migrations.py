"""The checkpoints of earlier releases, as the current version would describe them."""

from typing import Any


def upgraded(metadata: dict[str, Any]) -> dict[str, Any]:
    """The metadata with all keys of the current version. `format_version` stays the file's."""
    if metadata.get("format_version") == 1:
        return _from_version_1(metadata)
    return metadata


def _from_version_1(metadata: dict[str, Any]) -> dict[str, Any]:
    """Version 1 knew only one network, and had its own name for the version of its inputs."""
    rest = {key: value for key, value in metadata.items() if key != "features_version"}
    return rest | {"network": "features", "inputs_version": metadata.get("features_version")}

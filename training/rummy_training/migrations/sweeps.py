"""Sweep files of version 1, and the folders of releases 0.1.0 and 0.2.0, which have no file."""

from collections.abc import Mapping
from typing import Any

from rummy_training.migrations.runs import upgrade_settings, without_former_keys
from rummy_training.sweep_folder import DEFAULT_ARM, version_of


def upgraded(file: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of a sweep file of any version, as the current one has them."""
    settings = without_former_keys(file)
    settings.pop("config_version", None)
    if isinstance(arms := settings.get("arms"), Mapping):
        settings["arms"] = {
            name: without_former_keys(own) if isinstance(own, Mapping) else own
            for name, own in arms.items()
        }
    if version_of(file) > 1 or "config" in settings:
        return settings
    if not _varies_network(settings):  # Only then is it known which settings were ignored.
        meant = upgrade_settings(settings)
        settings = {key: meant[key] for key in settings if key in meant}
    # An empty training config of version 1 stands for the defaults of its time.
    return settings | {"config": {"config_version": 1}}


def file_of_runs(seeds: list[int], config: Mapping[str, Any]) -> dict[str, Any]:
    """The sweep file of a folder that holds only runs, given the config of one of them."""
    shared = {key: value for key, value in config.items() if key != "seed"}
    arms: dict[str, Any] = {DEFAULT_ARM: {}}
    return {"variant": config["variant"], "config": shared, "seeds": seeds, "arms": arms}


def _varies_network(settings: Mapping[str, Any]) -> bool:
    arms = settings.get("arms")
    tables = [settings.get("grid"), *(arms.values() if isinstance(arms, Mapping) else ())]
    return any(isinstance(x, Mapping) and x.keys() & {"network", "config"} for x in tables)

"""An arm's settings in full: those that it names, and the rest as its sweep began with them."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from rummy_training.learning import values
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.sources import resolve_config
from rummy_training.sweeps.arms import Flat, flat, nested

_OPTION = "network_options."


@dataclass(frozen=True)
class Earlier:
    """What a sweep's folder holds. Defaults and recipes may have changed since it was written."""

    own: dict[str, Any] = field(default_factory=dict)
    """The stored `SweepSettings`, but for the arms."""
    shared: Flat = field(default_factory=dict)
    arms: dict[str, Flat] = field(default_factory=dict)
    begun: Mapping[str, TrainConfig] = field(default_factory=dict)
    """The config of one run of each arm that has any."""

    def completed(self, arm: str, shared: Flat, own: Flat) -> Flat:
        """An arm's settings, with those that it does not name as the earlier runs have them."""
        named = settings_of(shared, own)
        config = named.get("config")
        if _is_file(config):  # It may have been edited, which must not go unnoticed.
            return named
        alike = [name for name in self.begun if self._named(name).get("config") == config]
        if arm in alike:
            return self._unnamed(arm) | named | {"config": None}
        if arm in self.begun or not alike:
            return named
        return settings_of(self._outdated(alike[0]) | shared, own)

    def _named(self, arm: str) -> Flat:
        return settings_of(self.shared, self.arms[arm])

    def _unnamed(self, arm: str) -> Flat:
        left_out = {*self._named(arm), "config_version", "seed"}
        settings = flat(self.begun[arm].to_dict())
        return {key: value for key, value in settings.items() if key not in left_out}

    def _outdated(self, arm: str) -> Flat:
        """What an arm left to defaults that are different today."""
        today: Flat = {}
        with suppress(ValueError):
            today = flat(recipe_of(self._named(arm)).to_dict())
        today.pop("late_share", None)  # Without it, an earlier `late_stock` would be refused.
        return {key: value for key, value in self._unnamed(arm).items() if today.get(key) != value}


def settings_of(shared: Flat, own: Flat) -> Flat:
    """An arm's own settings over the shared ones, less those that its own make meaningless."""
    left_out = set()
    if "network" in own:
        network = values.network(own["network"])
        if "network" in shared and network != values.network(shared["network"]):
            left_out |= {key for key in shared if key.startswith(_OPTION)}
        if not isinstance(network, str):  # It is no built-in one.
            left_out.add("width")
    if f"{_OPTION}width" in own:
        left_out.add("width")
    if own.get("teacher") and not shared.get("imitation_steps"):
        left_out.add("imitation_steps")
    return {key: value for key, value in shared.items() if key not in left_out} | own


def recipe_of(settings: Flat) -> TrainConfig:
    """One core for each run, unless `threads` says more: the sweep's runs share the cores."""
    given = nested(settings)
    recipe = resolve_config(given.pop("config", None), **given)
    return recipe if recipe.threads else recipe.replace(threads=1)


def _is_file(config: Any) -> bool:
    return isinstance(config, str | os.PathLike) and os.path.isfile(config)

"""Where a run's settings come from: files, recipes, dicts and keywords, of which the later win."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rummy_env._util.checks import suggestion
from rummy_env._util.files import StrPath, printable, read_toml
from rummy_env.variant import game_names, resolve_variant
from rummy_training.learning.config import CONFIG_VERSION, TrainConfig
from rummy_training.learning.starts import network_of_init
from rummy_training.learning.values import with_reward_function
from rummy_training.migrations.runs import upgrade_settings, without_former_keys
from rummy_training.settings import layered, table

ConfigSource = TrainConfig | Mapping[str, Any] | StrPath | None

_RECIPES = Path(__file__).parents[1] / "recipes"


def resolve_config(*sources: ConfigSource, **settings: Any) -> TrainConfig:
    """Merge configs and then `settings`. A setting of None counts as not given."""
    given = merge_settings(*sources, **settings)
    return TrainConfig(**network_of_init(given) | given)


def merge_settings(*sources: ConfigSource, **settings: Any) -> dict[str, Any]:
    """The arguments of `resolve_config`'s result, without defaults and unchecked."""
    merged: dict[str, Any] = {}
    for source in (*sources, settings):
        layer = with_reward_function(
            _read(source, settings.get("variant") or merged.get("variant"))
        )
        version = layer.pop("config_version", None)
        if version is not None and version not in range(1, CONFIG_VERSION + 1):
            raise ValueError(
                f"config_version is {printable(repr(version))}, "
                f"but this release reads 1 to {CONFIG_VERSION}"
            )
        if layer.get("teacher") and not merged.get("imitation_steps"):
            merged.pop("imitation_steps", None)  # A whole config's 0 must not silence the teacher.
        merged = layered(merged, upgrade_settings(layer, settings) if version == 1 else layer)
    return merged


def recipes(variant: str = "*") -> dict[str, Path]:
    """The built-in configs of a game, or of any, by name."""
    paths = sorted(_RECIPES.glob(f"{variant}-*.toml"))
    return {path.stem.partition("-")[2]: path for path in paths}


def _read(source: ConfigSource, variant: str | None) -> dict[str, Any]:
    if isinstance(source, TrainConfig):
        return dict(source)
    if isinstance(source, str) and re.fullmatch(r"[\w-]+", source) and not os.path.isfile(source):
        source = _recipe(source, variant)
    if isinstance(source, str | os.PathLike):
        return without_former_keys(read_toml(source))
    return {} if source is None else table("config", source)


def _recipe(name: str, variant: str | None) -> Path:
    if variant is None:
        raise ValueError(f"name the game, {game_names()}, whose {printable(name)} recipe is meant")
    known = recipes(variant := resolve_variant(variant))
    if name.lower() not in known:
        advice = f": {suggestion(name, known)}" if known else ""
        raise ValueError(f"{printable(name)} is no file, and no recipe of {variant}{advice}")
    return known[name.lower()]

"""What a sweep trains, from its arguments, its TOML file and what its folder already holds."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from rummy_agents.networks.trained import FEATURES
from rummy_agents.reference import as_text
from rummy_env._util.files import printable, user_path
from rummy_env.extras import require
from rummy_training.arena.schedule import MAX_GAMES, MAX_SEED, count
from rummy_training.arena.sweep_folder import DEFAULT_ARM, MAX_BYTES, read_file
from rummy_training.learning.config import (
    CONFIG_VERSION,
    ConfigSource,
    TrainConfig,
    merge_settings,
    resolve_config,
)
from rummy_training.statistics import measures
from rummy_training.sweeps.arms import MAX_RUNS, Settings, expand

MAX_SEEDS = 100
CURVE_POINTS = 10
DEFAULTS: Settings = {"seeds": (0, 1, 2), "games": 1000, "measure": None, "checkpoint": "best"}
OWN_KEYS = (*DEFAULTS, "arms", "grid")
PLACES = ("out", "workers", "ray_address")  # a file may give them, and they are not stored


@dataclass(frozen=True)
class Plan:
    shared: Settings
    arms: dict[str, Settings]
    seeds: list[int]
    games: Any
    measure: Any
    checkpoint: str

    @cached_property
    def recipes(self) -> dict[str, TrainConfig]:
        """Each arm's settings, but for the seed."""
        recipes = {}
        for name, own in self.arms.items():
            with about_arm(name):
                recipes[name] = _recipe(self.shared, own)
                _check_comparable(recipes[name], next(iter(recipes.values())))
        return recipes

    @property
    def first(self) -> TrainConfig:
        """The recipe whose rules and opponent the final games have."""
        return next(iter(self.recipes.values()))

    def to_toml(self) -> str:
        """A sweep file that gives this plan."""
        own = {key: getattr(self, key) for key in (*DEFAULTS, "arms")}
        data = _plain({"config_version": CONFIG_VERSION, **self.shared, **own})
        return str(require("tomli_w", "train").dumps(data))


def read(config: ConfigSource) -> Settings:
    """The keys of a sweep file, or of anything else that `train` takes as its config."""
    if isinstance(config, TrainConfig):
        return config.to_dict()
    if isinstance(config, Mapping):
        return dict(config)
    if isinstance(config, str | os.PathLike) and (user_path(config).exists() or "." in str(config)):
        return read_file(config)
    return {"config": config}  # the name of a recipe


def outline(stored: Settings, asked: Settings | None = None) -> Plan:
    """The arms and seeds of both, with no shared settings yet."""
    asked = asked or {}
    chosen = DEFAULTS | {key: x for key, x in (stored | asked).items() if key in DEFAULTS}
    before, now = (expand(x.get("arms"), x.get("grid")) for x in (stored, asked))
    arms = (now if now.keys() >= before.keys() else before | now) or {DEFAULT_ARM: {}}
    seeds = _seeds(chosen["seeds"])
    if list(arms) != [DEFAULT_ARM] and "seeds" in stored:
        seeds = _seeds(dict.fromkeys([*_seeds(stored["seeds"]), *seeds]))
    if (runs := len(arms) * len(seeds)) > MAX_RUNS:
        raise ValueError(f"that makes {runs:,} runs, and the limit is {MAX_RUNS}")
    if (checkpoint := str(chosen["checkpoint"]).strip().lower()) not in ("best", "last"):
        raise ValueError(f"checkpoint must be best or last, not {printable(checkpoint)!r}")
    return Plan({}, arms, seeds, chosen["games"], chosen["measure"], checkpoint)


def make_plan(stored: Settings, file: Settings, call: Settings) -> Plan:
    """A call on top of its file, and both on top of what the sweep's folder has stored."""
    shared = _layered(stored, file, call)
    plan = replace(outline(stored, file | call), shared=shared)
    # A curve needs some points. A sweep without arms trains just as `train` does.
    if not stored and list(plan.arms) != [DEFAULT_ARM] and "checkpoint_every" not in shared:
        recipes = plan.recipes.values()
        every = min(min(x.checkpoint_every, -(-x.steps // CURVE_POINTS)) for x in recipes)
        shared = shared | {"checkpoint_every": every}
    rules, runs = plan.first.rules, len(plan.arms) * len(plan.seeds)
    games = count("games", plan.games, 2 * rules["players"], MAX_GAMES // (runs + 1))
    plan = replace(plan, shared=shared, games=games, measure=measures.choose(plan.measure, rules))
    if len(plan.to_toml().encode()) > MAX_BYTES:  # It would train, and then not open.
        raise ValueError(f"as a file, these settings are over the limit of {MAX_BYTES:,} bytes")
    return plan


@contextmanager
def about_arm(name: str) -> Iterator[None]:
    """Say in which arm a mistake is."""
    try:
        yield
    except ValueError as error:
        if name == DEFAULT_ARM or type(error) is not ValueError:
            raise
        raise ValueError(f"in the arm {printable(name)!r}: {error}") from error


def _layered(*layers: Settings) -> Settings:
    """Training settings, of which later ones win. A `config` among them is kept unread."""
    configs = [layer["config"] for layer in layers if layer.get("config") is not None]
    others = dict.fromkeys([*OWN_KEYS, *PLACES, "config", "seed"])
    merged = merge_settings(*(layer | others for layer in layers))
    return {**merged, "config": configs[-1]} if configs else merged


def _recipe(shared: Settings, own: Settings) -> TrainConfig:
    for key in own.keys() & {*OWN_KEYS, *PLACES, "seed"}:
        name = "seeds" if key == "seed" else key
        raise ValueError(f"{name} is for the whole sweep; in a file, write it above the arms")
    settings = _layered(shared, own)
    tables = [layer.get("network_options", {}) for layer in (shared, own)]
    if "network" in shared and settings["network"] != shared["network"]:
        settings["network_options"] = own.get("network_options")
    elif all(isinstance(table, Mapping) for table in tables) and any(tables):
        settings["network_options"] = {**tables[0], **tables[1]}
    recipe = resolve_config(settings.pop("config", None), **settings)
    if recipe.network != FEATURES:  # The runs share the cores, and must not depend on them.
        recipe = replace(recipe, threads=recipe.threads or 1)
    return recipe


def _check_comparable(recipe: TrainConfig, first: TrainConfig) -> None:
    ours, theirs = (
        {"variant": x.variant, "eval_opponent": x.eval_opponent, **x.rules, "reward": None}
        for x in (recipe, first)
    )
    for key in ours:
        if ours[key] != theirs[key]:
            advice = "; to train under other rules, use tables" * (key in recipe.rules)
            raise ValueError(f"all arms are measured alike, so they need the same {key}{advice}")


def _seeds(seeds: Any) -> list[int]:
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        raise ValueError(f"seeds must be a list, such as [0, 1, 2], not {printable(repr(seeds))}")
    chosen = [count("a seed", seed, 0, MAX_SEED) for seed in islice(seeds, MAX_SEEDS + 1)]
    if not 1 <= len(chosen) <= MAX_SEEDS or len(set(chosen)) < len(chosen):
        raise ValueError(f"a sweep takes 1 to {MAX_SEEDS} seeds, all different")
    return chosen


def _plain(value: Any) -> Any:
    """Settings as TOML holds them, with text in place of classes, functions and objects."""
    if isinstance(value, TrainConfig):
        value = value.to_dict()
    if isinstance(value, Mapping):
        return {str(_plain(key)): _plain(x) for key, x in value.items() if x is not None}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    return value if isinstance(value, int | float) else str(as_text(value))

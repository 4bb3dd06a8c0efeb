"""What a sweep trains, from its arguments, its file and what its folder already holds."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import tomli_w

from rummy_agents.reference import Mixture, Reference
from rummy_env._util.checks import whole_number
from rummy_training.arena.schedule import MAX_GAMES
from rummy_training.learning.config import TrainConfig
from rummy_training.settings import about, unknown_setting
from rummy_training.statistics import measures
from rummy_training.sweep_folder import DEFAULT_ARM, MAX_BYTES, VERSION
from rummy_training.sweeps.arms import MAX_RUNS, Flat, expand, flat, nested, spoken
from rummy_training.sweeps.recipes import Earlier, recipe_of, settings_of
from rummy_training.sweeps.settings import SweepSettings

CURVE_POINTS = 10
PLACES = {"out", "workers", "ray_address"}  # A file may give them, and they are not stored.


@dataclass(frozen=True)
class Plan:
    settings: SweepSettings
    shared: Flat
    arms: dict[str, Flat]
    recipes: dict[str, TrainConfig]
    """Each arm's settings in full, but for the seed."""

    @property
    def first(self) -> TrainConfig:
        """The recipe whose rules and opponent the final games have."""
        return next(iter(self.recipes.values()))

    def to_toml(self) -> str:
        """A sweep file that gives this plan. Past the limit, it would train and then not open."""
        own = {key: x for key, x in self.settings if key not in {*PLACES, "arms", "grid"}}
        parts = [_toml({"config_version": VERSION, **own, **nested(self.shared)})]
        for name, settings in self.arms.items():
            if sum(len(part.encode()) + 1 for part in parts) > MAX_BYTES:
                break
            parts.append(_toml({"arms": {name: nested(settings)}}))
        text = "\n".join(parts)
        if len(text.encode()) > MAX_BYTES:
            raise ValueError(f"as a file, these settings are over the limit of {MAX_BYTES:,} bytes")
        return text


def make_plan(
    file: Mapping[str, Any], call: Mapping[str, Any], earlier: Earlier | None = None
) -> Plan:
    """A call on top of its file, and both on top of what the sweep's folder has stored."""
    earlier = earlier or Earlier()
    (file_own, file_shared), (call_own, call_shared) = split(file), split(call)
    asked = SweepSettings(**file_own | call_own)
    settings = SweepSettings(**earlier.own | asked.given())
    shared = earlier.shared | file_shared | call_shared
    # A run's config has a seed, which `seeds` replaces. The default seeds include the default one.
    if "seed" in call_shared or (shared.pop("seed", 0) and "seeds" not in settings.given()):
        raise ValueError("a sweep takes seeds, not seed")

    arms = expand(asked.arms, asked.grid, shared)
    if not arms.keys() >= earlier.arms.keys():  # Naming them all gives them a new order.
        arms = earlier.arms | arms
    arms = arms or {DEFAULT_ARM: {}}
    has_arms = list(arms) != [DEFAULT_ARM]
    if has_arms:
        seeds = dict.fromkeys([*earlier.own.get("seeds", ()), *settings.seeds])
        settings = settings.replace(seeds=seeds)
    if (runs := len(arms) * len(settings.seeds)) > MAX_RUNS:
        raise ValueError(f"that makes {runs:,} runs, and the limit is {MAX_RUNS}")
    plan = Plan(settings, shared, arms, {})
    plan.to_toml()  # checks the size, before anything is built for each arm
    recipes = _recipes(plan, earlier)
    changed = (key for key, x in call_shared.items() if _plain(x) != earlier.shared.get(key))
    _check_not_overridden(plan, changed)

    # A curve needs some points. A sweep without arms trains just as `train` does.
    if has_arms and not earlier.arms and "checkpoint_every" not in shared:
        every = min(min(x.checkpoint_every, -(-x.steps // CURVE_POINTS)) for x in recipes.values())
        plan = replace(plan, shared=shared | {"checkpoint_every": every})
        recipes = _recipes(plan, earlier)
    rules = next(iter(recipes.values())).rules
    whole_number("games", settings.games, 2 * rules["players"], MAX_GAMES // (runs + 1))
    settings = settings.replace(measure=measures.choose(settings.measure, rules))
    return replace(plan, settings=settings, recipes=recipes)


def split(settings: Mapping[str, Any]) -> tuple[dict[str, Any], Flat]:
    """The sweep's own settings, and those of `train` that its arms share."""
    given = {key: value for key, value in settings.items() if value is not None}
    own = {key: given.pop(key) for key in SweepSettings.model_fields if key in given}
    known = [*TrainConfig.known_keys(), "config"]
    shared = flat(given)
    for key in shared:
        if key.partition(".")[0] not in known:
            raise ValueError(unknown_setting(key, [*known, *SweepSettings.model_fields]))
    return own, shared


def about_arm(name: str) -> AbstractContextManager[None]:
    """Say in which arm a mistake is."""
    return nullcontext() if name == DEFAULT_ARM else about(f"in the arm {name!r}")


def _recipes(plan: Plan, earlier: Earlier) -> dict[str, TrainConfig]:
    recipes: dict[str, TrainConfig] = {}
    for name, own in plan.arms.items():
        with about_arm(name):
            for key in own.keys() & {*SweepSettings.model_fields, "seed"}:
                whole = "seeds" if key == "seed" else key
                raise ValueError(
                    f"{whole} is for the whole sweep; in a file, put it above the arms"
                )
            recipes[name] = recipe_of(earlier.completed(name, plan.shared, own))
            _check_comparable(recipes[name], next(iter(recipes.values())))
    return recipes


def _check_not_overridden(plan: Plan, keys: Iterable[str]) -> None:
    """Refuse a shared setting that no arm would train with."""
    for key in keys:
        # An arm that repeats the shared value trains with it.
        kept = (settings_of(plan.shared, own).get(key) for own in plan.arms.values())
        if not any(value == plan.shared[key] for value in kept):
            raise ValueError(
                f"{spoken(key)} is given for all arms, but each arm replaces it: leave it out"
            )


def _check_comparable(recipe: TrainConfig, first: TrainConfig) -> None:
    ours, theirs = (
        {"variant": x.variant, "eval_opponent": x.eval_opponent, **x.rules, "reward": None}
        for x in (recipe, first)
    )
    for key in ours:
        if ours[key] != theirs[key]:
            advice = "; to train under other rules, use tables" if key in recipe.rules else ""
            raise ValueError(f"all arms are measured alike, so they need the same {key}{advice}")


def _toml(data: Mapping[str, Any]) -> str:
    return tomli_w.dumps(_plain(data))


def _plain(value: Any) -> Any:
    """Settings as TOML holds them, with text in place of classes, functions and objects."""
    if isinstance(value, TrainConfig):
        return value.to_dict()
    if isinstance(value, Mixture):
        return value.stored()
    if isinstance(value, Mapping):
        return {_key(key): _plain(x) for key, x in value.items() if x is not None}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    try:
        return Reference.parse(value).stored()
    except ValueError:  # The arm's config will refuse it, by its key.
        return type(value).__name__


def _key(key: Any) -> str:
    plain = _plain(key)
    return plain if isinstance(plain, str) else json.dumps(plain)

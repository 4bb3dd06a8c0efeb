"""Registering a game here, with Gymnasium and with PettingZoo."""

import re
from collections.abc import Callable

import gymnasium
import pettingzoo

from rummy_env.variant import REGISTRY, Variant, find_variant

__all__ = ["register"]

ON_REGISTER: list[Callable[[Variant], None]] = []
"""Called with each new game. The OpenSpiel bridge adds itself here when it is imported."""


def registry_id(variant: str) -> str:
    """The versioned id under which both PettingZoo and Gymnasium know a game."""
    rules = find_variant(variant)
    return f"rummy/{rules.name}-v{rules.version}"


def register(variant: Variant) -> None:
    """Register a game, or a new version of one. Each versioned id can be registered only once."""
    if not re.fullmatch(r"[a-z][a-z0-9_]*_v\d+", variant.env_id) or variant.env_id in REGISTRY:
        raise ValueError(f"{variant.env_id!r} is taken, or is not a valid lower-case name")
    REGISTRY[variant.env_id] = variant
    name, arguments = registry_id(variant.key), {"variant": variant.key}
    vector = "rummy_env.vector:SeatVectorEnv"
    gymnasium.register(name, "rummy_env.gym:SeatEnv", vector_entry_point=vector, kwargs=arguments)
    if hasattr(pettingzoo, "register"):  # the registry came with PettingZoo 1.27
        pettingzoo.register("aec", name, "rummy_env.aec:env", kwargs=arguments)
    for listener in ON_REGISTER:
        listener(variant)

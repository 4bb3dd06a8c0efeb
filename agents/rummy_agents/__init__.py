"""Agents for rummy-env. Each decides from observations and masks alone, a batch at a time."""

import importlib
import os
from typing import Any

from rummy_agents.base import Agent
from rummy_agents.random_agent import RandomAgent
from rummy_env.checks import resolve_seed, suggestion
from rummy_env.files import printable
from rummy_env.variant import resolve_options, resolve_variant

__all__ = ["NAMES", "Agent", "make"]

NAMES = ("random", "greedy", "heuristic", "search", "ppo")
"""The built-in agents."""


def make(name: str | os.PathLike[str], variant: str, seed: int | None = 0, **options: Any) -> Agent:
    """A built-in agent by name, or a trained one by its checkpoint's path.

    Agents read the rules in force from their observations, so rule options are only checked.
    `search` also takes `budget`, the number of games it plays out for a decision.
    """
    variant = resolve_variant(variant)
    if not isinstance(name, str | os.PathLike):
        raise ValueError(f"an agent is a name or a checkpoint's path, not {printable(repr(name))}")
    key = name.strip().lower() if isinstance(name, str) else None
    own = {"budget": options.pop("budget")} if key == "search" and "budget" in options else {}
    resolve_options(variant, options)

    if key == "random":
        return RandomAgent(variant, seed)
    if key in ("greedy", "heuristic", "search"):
        classes = importlib.import_module(f"rummy_agents.{variant}").AGENTS
        agent: Agent = classes[key](variant, seed, **own)
        return agent
    if key and key.isidentifier() and key != "ppo" and not os.path.exists(name):
        hint = suggestion(name, NAMES)
        raise ValueError(f"'{printable(name)}' is no built-in agent and no file: {hint}")

    from rummy_agents import ppo

    return ppo.load("ppo" if key == "ppo" else name, variant, resolve_seed(seed))

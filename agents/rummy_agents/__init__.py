"""Agents for rummy-env. Each decides from observations and masks alone, a batch at a time."""

import importlib
import os
import sys
from pathlib import Path
from typing import Any

from rummy_agents import references, trained
from rummy_agents.base import Agent
from rummy_agents.features import agent as _features_agent
from rummy_agents.random_agent import RandomAgent
from rummy_agents.rollouts import rollout
from rummy_agents.text import TextAgent
from rummy_env._util.checks import resolve_seed, suggestion
from rummy_env._util.files import printable
from rummy_env.variant import find_variant, resolve_options, resolve_variant

__all__ = ["NAMES", "Agent", "TextAgent", "make", "rollout"]

NAMES = ("random", "greedy", "heuristic", "search", "ppo", "selfplay")
"""The built-in agents."""

sys.modules[f"{__name__}.ppo"] = _features_agent  # Its path in the pickles of version 0.1.0.


def make(name: Any, variant: str, seed: int | None = 0, **options: Any) -> Agent:
    """The agent that a reference stands for.

    That is a built-in name, a checkpoint's path, "module:Class", a class, a function that builds
    an agent, or an object with `act(observation, action_mask)` for a batch, which is not copied.
    A class gets those of `variant`, `seed` and the rule options that it names, and all other
    options. Built-in agents read the rules from their observations, so there the rule options are
    only checked. `search` also takes `budget`, the number of games it plays out for a decision.
    A checkpoint of your own network needs `network`, or the form "PATH@module:Class".
    """
    variant, (name, named) = resolve_variant(variant), references.with_network(name)
    options = named | options
    if (code := references.code_of(name)) is not None:
        given = {key: options.pop(key) for key in find_variant(variant).options if key in options}
        player = references.build(code, variant, seed, resolve_options(variant, given), options)
        return player if isinstance(player, Agent) else references.Adopted(player, variant, seed)
    key = name.strip().lower() if isinstance(name, str) else None
    network = options.pop("network", None)
    own = {"budget": options.pop("budget")} if key == "search" and "budget" in options else {}
    resolve_options(variant, options)

    if key == "random":
        return RandomAgent(variant, seed)
    if key in ("greedy", "heuristic", "search"):
        classes = importlib.import_module(f"rummy_agents.{variant}").AGENTS
        agent: Agent = classes[key](variant, seed, **own)
        return agent
    if key and key.isidentifier() and key not in NAMES and not os.path.exists(name):
        hint = suggestion(name, NAMES)
        raise ValueError(f"'{printable(name)}' is no built-in agent and no file: {hint}")

    source = key if key in trained.SHIPPED else Path(os.path.expanduser(name))
    return trained.load(source, variant, resolve_seed(seed), network)

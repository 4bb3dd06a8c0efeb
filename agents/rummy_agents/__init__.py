"""Agents for rummy-env. Each decides from observations and masks alone, a batch at a time."""

import inspect
import os
import sys
from pathlib import Path
from typing import Any

from rummy_agents import reference as references
from rummy_agents import registry
from rummy_agents.agent import Agent
from rummy_agents.inherited import InheritedAgent
from rummy_agents.networks import own_network, trained
from rummy_agents.networks.features import agent as _features_agent
from rummy_agents.random_agent import RandomAgent
from rummy_agents.registry import names, register
from rummy_agents.search.beliefs.fitting import train_belief
from rummy_agents.search.beliefs.model import Belief, belief
from rummy_agents.search.rollouts import rollout
from rummy_agents.search.searcher import Search
from rummy_agents.text import TextAgent
from rummy_env._util.checks import resolve_seed
from rummy_env.variant import find_variant, resolve_options, resolve_variant

__all__ = ["NAMES", "Agent", "TextAgent", "make", "names", "register", "rollout"]
__all__ += ["Belief", "Search", "belief", "train_belief"]

NAMES = ("random", "greedy", "heuristic", "search", "ppo", "selfplay", "expert")
"""The agents that both Double Rummy and Robbers' Rummy have. `names` lists those of any game."""

sys.modules[f"{__name__}.ppo"] = _features_agent  # Its path in the pickles of earlier releases.


def make(name: Any, variant: str, seed: int | None = 0, **options: Any) -> Agent:
    """The agent that a reference stands for.

    That is a built-in name, a checkpoint's path, "module:Class", a class, a function that builds
    an agent, or an object with `act(observation, action_mask)` for a batch, which is not copied.
    A class gets those of `variant`, `seed` and the rule options that it names, and all other
    options. Built-in agents read the rules from their observations, so there the rule options are
    only checked. `search` also takes `budget`, the number of games it plays out for a decision.
    A checkpoint of your own network needs `network`, or the form "PATH@module:Class". A torch
    module under the contract of `train` plays as a copy. Trained agents play their most probable
    move, or sample their moves at a `temperature` above 0.
    """
    variant, (name, named) = resolve_variant(variant), references.with_network(name)
    options = named | options
    if "temperature" in options and _is_trained(name, variant):
        temperature = options.pop("temperature")
        agent: Any = make(name, variant, seed, **options)
        return agent.at_temperature(temperature)  # type: ignore[no-any-return]
    if (code := own_network.adopt(references.code_of(name), variant, seed)) is not None:
        given = {key: options.pop(key) for key in find_variant(variant).options if key in options}
        player = references.build(code, variant, seed, resolve_options(variant, given), options)
        return player if isinstance(player, Agent) else references.Adopted(player, variant, seed)
    key = name.strip().lower() if isinstance(name, str) else None
    network = options.pop("network", None)
    if key and (found := registry.find(variant, "agents", key)):
        return _registered(found, variant, seed, options)
    resolve_options(variant, options)

    if key == "random":
        return RandomAgent(variant, seed)
    if key and key in names(variant):
        return trained.load(key, variant, resolve_seed(seed), network)
    if key and key.isidentifier() and not os.path.exists(name):
        raise ValueError(registry.no_agent(name, variant))
    return trained.load(Path(os.path.expanduser(name)), variant, resolve_seed(seed), network)


def _is_trained(name: Any, variant: str) -> bool:
    """Whether a reference stands for a checkpoint or a module, and not for an agent's code."""
    if (code := references.code_of(name)) is not None:
        return own_network.is_network(code)
    key = name.strip().lower() if isinstance(name, str) else ""
    return key != "random" and registry.find(variant, "agents", key) is None


def _registered(
    found: registry.Found, variant: str, seed: int | None, options: dict[str, Any]
) -> Agent:
    """Its class gets the options that it names. Any other must be a rule option."""
    parameters = inspect.signature(found.value).parameters
    own = {key: options.pop(key) for key in parameters if key in options}
    rules = find_variant(variant).options
    resolve_options(variant, options | {key: own[key] for key in own if key in rules})
    player = found.value(found.owner, seed, **own)
    agent = player if isinstance(player, Agent) else references.Adopted(player, found.owner, seed)
    return agent if found.owner == variant else InheritedAgent(agent, variant)

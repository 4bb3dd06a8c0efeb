"""From a checkpoint of any network to its agent."""

from typing import Any

from rummy_agents import registry
from rummy_agents.networks import checkpoint, features
from rummy_agents.networks.cards import encoder
from rummy_agents.networks.cards.agent import CardsAgent
from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.features.agent import FeaturesAgent
from rummy_agents.networks.names import BUILT_IN, CARDS, FEATURES, PLANES
from rummy_agents.networks.scoring import ScoringAgent
from rummy_env._util.files import StrPath, printable
from rummy_env.extras import extra

_INPUTS = {FEATURES: features.VERSION, CARDS: encoder.VERSION}


def read(source: StrPath, variant: str) -> tuple[Tensors, dict[str, Any]]:
    """The checkpoint of a path or of a shipped agent's name, which the game may have inherited."""
    shipped = registry.find(variant, "weights", source) if isinstance(source, str) else None
    return checkpoint.read(*(shipped or (source, variant)))


def about(network: str, options: dict[str, Any]) -> dict[str, Any]:
    """What a checkpoint says of its network."""
    inputs = {"inputs_version": _INPUTS[network]} if network in _INPUTS else {}
    return {"network": str(network), "network_options": options, **inputs}


def settings_of(weights: Tensors, details: dict[str, Any]) -> dict[str, Any]:
    """The settings of a run that goes on from a checkpoint."""
    name, options = details.get("network", FEATURES), dict(details.get("network_options", {}))
    if name == FEATURES:
        options["width"] = len(weights.get("hidden.bias", ()))
    width = {"width": options.pop("width", None)} if name in BUILT_IN else {}
    return {"network": name, "network_options": options, **width}


def agent_of(
    variant: str,
    weights: Tensors,
    details: dict[str, Any],
    seed: int | None = 0,
    network: Any = None,
) -> ScoringAgent:
    """The agent of a checkpoint's contents. `network` is the class of a user's own network."""
    agent = _scoring_agent(variant, weights, details, seed, network)
    rules = details.get("rules")
    trained_for = rules.get("reward") if isinstance(rules, dict) else None
    agent.value_reward = details.get("value_reward", trained_for)
    return agent.at_temperature(details.get("temperature", 0))


def module_agent(variant: str, network: Any, seed: int | None) -> ScoringAgent:
    """The agent of a copy of a torch module."""
    from rummy_agents.networks.own import agent

    return agent.of_module(variant, network, seed)


def _scoring_agent(
    variant: str, weights: Tensors, details: dict[str, Any], seed: int | None, network: Any
) -> ScoringAgent:
    name, options = details.get("network", FEATURES), details.get("network_options", {})
    if not (isinstance(name, str) and isinstance(options, dict)):
        raise ValueError("it is damaged: it lacks the name or the options of its network")
    if name in _INPUTS and (version := details.get("inputs_version", 1)) != _INPUTS[name]:
        raise ValueError(f"its inputs have version {printable(version)}, not {_INPUTS[name]}")
    if name == FEATURES:
        return FeaturesAgent(variant, weights, seed)
    if name == CARDS:
        return CardsAgent(variant, weights, seed, options)
    if name != PLANES and network is None:
        raise ValueError(
            f"it holds the network {printable(name)}, and a file never imports code. Pass "
            "network=ThatClass, or write the agent as PATH@module:Class"
        )
    with extra("train"):
        from rummy_agents.networks.own import agent

    return agent.of_checkpoint(
        variant, PLANES if name == PLANES else network, weights, details, seed
    )

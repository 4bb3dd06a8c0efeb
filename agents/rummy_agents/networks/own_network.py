"""FORMER: forwards to `networks.own` until the callers have moved."""

from typing import Any

from rummy_agents._former import code_of, is_object
from rummy_agents.networks.trained import PLANES  # noqa: F401
from rummy_agents.user_code.importing import is_torch_module as is_module


def is_network(player: object) -> bool:
    return is_module(player) and not is_object(player)


def build(network: Any, variant: str, options: dict[str, Any]) -> Any:
    found = code_of(network) if isinstance(network, str) else None
    return __getattr__("build")(network if found is None else found, variant, options)


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    from rummy_agents.networks.own import agent, module

    return getattr(module if hasattr(module, name) else agent, name)

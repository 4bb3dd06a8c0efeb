"""The settings of a run that name code or agents: reading them, and storing them as plain data."""

import json
from collections.abc import Mapping
from typing import Any

import tomli_w

from rummy_agents import sources
from rummy_agents.networks.names import BUILT_IN, network_name
from rummy_agents.reference import Mixture, Reference
from rummy_agents.user_code.importing import is_torch_module
from rummy_env._util.checks import suggestion
from rummy_env._util.files import printable


def agent(value: Any) -> Reference | None:
    """An empty text stands for none, so that a flag can take back what a file has set."""
    return (
        None if value is None or (isinstance(value, str) and not value) else Reference.parse(value)
    )


def hook(value: Any) -> Reference | None:
    if isinstance(value, str | Reference | None) or callable(value):
        reference = agent(value)
        if reference is None or _is_code(reference):
            return reference
    raise ValueError(f"a hook is a function or module:function, not {printable(repr(value))}")


def _is_code(reference: Reference) -> bool:
    return isinstance(reference.source, sources.Code | sources.Lost)


def network(value: Any) -> str | Reference:
    """A built-in network's name, or the reference of a class or a module."""
    if isinstance(value, type) and network_name(value) in BUILT_IN:
        return network_name(value)
    if isinstance(value, str) and value.strip().lower() in BUILT_IN:
        return value.strip().lower()
    may_be_code = isinstance(value, str | type | Reference) or is_torch_module(value)
    if may_be_code and _is_code(reference := Reference.parse(value)):
        return reference
    shown = printable(repr(value))
    advice = f": {suggestion(value, BUILT_IN)}" if isinstance(value, str) else ""
    raise ValueError(f"network must be a name, a torch module or its class, not {shown}{advice}")


def is_in_python(value: Any) -> bool:
    """Whether it stands for code that was passed as an object, so that nothing is imported."""
    return isinstance(value, Reference) and isinstance(value.source, sources.Object)


def table(value: Any) -> Any:
    """An entry of `tables`. Its opponents take every form that those of the run take."""
    if not isinstance(value, Mapping):
        return value
    rest = plain({key: x for key, x in value.items() if key != "opponents"})
    return rest | {"opponents": Mixture.parse(value["opponents"])} if "opponents" in value else rest


def plain(value: Any) -> Any:
    """A mapping as config.toml and a checkpoint will give it back."""
    if not isinstance(value, Mapping):
        return value
    try:
        data = json.loads(json.dumps(dict(value)))
        tomli_w.dumps(data)
    except TypeError:
        raise ValueError("it may hold only numbers, text, true, false and lists") from None
    return data


def stored(value: Any) -> Any:
    if isinstance(value, Mixture):
        return value.stored()
    if isinstance(value, Reference):
        return str(value)
    if isinstance(value, dict):
        return {key: stored(item) for key, item in value.items()}
    return [stored(item) for item in value] if isinstance(value, list) else value


def with_reward_function(settings: Mapping[str, Any]) -> dict[str, Any]:
    """`reward` is a rule option, unless it is a function or names one."""
    found = dict(settings)
    reward = found.get("reward")
    if callable(reward) or (isinstance(reward, str) and sources.CODE_TEXT.fullmatch(reward)):
        if found.get("reward_function"):
            raise ValueError("reward and reward_function are both functions: give only one")
        found["reward_function"] = found.pop("reward")
    return found

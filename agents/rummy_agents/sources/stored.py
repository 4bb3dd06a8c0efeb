"""Agents that are known by name, and checkpoints."""

import functools
import hashlib
import inspect
import os
from pathlib import Path
from typing import Any, Self

from rummy_agents import registry
from rummy_agents.agent import Adapter, Agent
from rummy_agents.networks import checkpoint, trained
from rummy_agents.random_agent import RandomAgent
from rummy_agents.sources.base import (
    AGENT_FILE,
    BEST_FILE,
    Options,
    Source,
    check_options,
)
from rummy_env._util.files import printable, user_path


class Name(Source):
    """An agent of the registry."""

    @classmethod
    def claim(cls, value: Any) -> Self | None:
        if not isinstance(value, str):
            return None
        if (name := value.strip().lower()) in registry.names():
            return cls(name)
        is_word = value == "" or value.strip().isidentifier()
        return cls(value) if is_word and not _holds_agent(value) else None

    def identity(self, variant: str) -> tuple[str, str]:
        version = registry.version(variant, self.text)
        return self.text if version == 1 else f"{self.text} v{version}", ""

    def build(self, variant: str, seed: int | None, rules: Options, options: Options) -> Agent:
        if self.text not in registry.names(variant):
            raise ValueError(_no_agent(self.text, variant))
        if weights := registry.find(variant, "weights", self.text):
            stored = checkpoint.read(weights.value, weights.owner)
            return _trained(self.text, stored, variant, seed, options)
        found = registry.find(variant, "agents", self.text) or registry.Found(RandomAgent, variant)
        parameters = list(inspect.signature(found.value).parameters)[2:]
        check_options(self.text, variant, options, parameters)
        wanted = {key: value for key, value in {**rules, **options}.items() if key in parameters}
        player = found.value(found.owner, seed, **wanted)
        if found.owner == variant and isinstance(player, Agent):
            return player
        return Adapter(player, variant, seed, registry.columns(found.owner, variant))


class Checkpoint(Source):
    """A file of weights, or a run folder, which stands for its best one."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        path = Path(os.path.abspath(user_path(text)))
        self.path = path / BEST_FILE if os.path.isfile(path / BEST_FILE) else path

    @classmethod
    def claim(cls, value: Any) -> Self | None:
        return cls(value) if isinstance(value, str) else None

    @functools.cached_property
    def content(self) -> bytes:
        if os.path.isdir(self.path):
            raise ValueError(
                f"{printable(self.text)} is not a run folder or an agent's folder: "
                f"it has neither {BEST_FILE} nor {AGENT_FILE}"
            )
        if not os.path.exists(self.path):
            raise ValueError(f"{printable(self.text)!r} is neither a built-in agent nor a file")
        return checkpoint.content_of(self.path)

    @property
    def label(self) -> str:
        folder, stem = self.path.parent, self.path.stem
        if folder.name == "snapshots":
            return f"{folder.parent.name}/{stem}"
        return f"{folder.name}/{stem}" if stem == "best" else stem

    def identity(self, variant: str) -> tuple[str, str]:
        return f"sha256:{hashlib.sha256(self.content).hexdigest()}", ""

    def absolute_text(self) -> str:
        return str(self.path)

    def read(self) -> None:
        self.content  # noqa: B018

    def build(self, variant: str, seed: int | None, rules: Options, options: Options) -> Agent:
        stored = checkpoint.parse(self.content, self.text, variant)
        return _trained(self.text, stored, variant, seed, options)


def _holds_agent(text: str) -> bool:
    path = user_path(text)
    return text != "" and any(map(os.path.isfile, [path, path / AGENT_FILE, path / BEST_FILE]))


def _no_agent(name: str, variant: str) -> str:
    if name and os.path.isdir(name):
        return f"{printable(name)} is a folder that has neither {AGENT_FILE} nor {BEST_FILE}"
    return registry.no_agent(name, variant)


def _trained(
    name: str, stored: tuple[Any, Any], variant: str, seed: int | None, options: Options
) -> Agent:
    check_options(name, variant, options, ["temperature", "network"])
    try:
        network = options.get("network")
        agent = trained.agent_of(variant, *stored, seed, network and _network(network))
    except ValueError as error:
        raise ValueError(f"cannot play {printable(name)}: {error}") from error
    return agent.at_temperature(options.get("temperature", agent.temperature))


def _network(reference: Any) -> Any:
    code = reference.code()
    return reference.text if code is None else code

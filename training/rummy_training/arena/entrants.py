"""Turning names, files, folders, classes and objects into agents that any worker can build."""

import copy
import hashlib
import os
import random
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import rummy_agents
from rummy_agents import reference as references
from rummy_agents.networks.own_network import OwnNetworkAgent, is_network
from rummy_env._util.files import printable
from rummy_training.arena import sweep_folder
from rummy_training.arena.schedule import MAX_ENTRANTS, MAX_LABEL, derive_seed


@dataclass(frozen=True)
class Entrant:
    """A named way to build an agent from a seed. It holds its weights, not a path to them."""

    label: str
    build: Callable[[Mapping[str, Any], int], Any]  # from the rules and a seed
    identity: str  # what must be unchanged for a tournament to resume
    source: dict[str, Any] | None  # how to enter it again, unless it was given as an object
    module: str | None = None  # where a user's class was defined

    def agent(self, rules: Mapping[str, Any], seed: int) -> Any:
        try:
            return self.build(rules, seed)
        except ValueError as error:
            raise ValueError(f"cannot build the entrant {self.label}: {error}") from error


def resolve(entries: Any, variant: str, rules: Mapping[str, Any]) -> list[Entrant]:
    """The entrants of one entry, a list of them, or a mapping from labels to them."""
    pairs: list[tuple[Any, Any]]
    if isinstance(entries, Mapping) and "agent" not in entries:
        pairs = list(entries.items())
    elif isinstance(entries, list | tuple):
        pairs = [(None, entry) for entry in entries]
    else:
        pairs = [(None, entries)]
    entrants: list[Entrant] = []
    for label, entry in pairs:
        settings = dict(entry) if isinstance(entry, Mapping) else {"agent": entry}
        label = settings.pop("label", label)
        if "agent" not in settings:
            raise ValueError(f"the entrant {printable(label or entry)} has no 'agent'")
        reference, named = references.with_network(settings.pop("agent"))
        settings = named | settings
        for agent, agent_label in _expand(reference, label):
            if len(entrants) == MAX_ENTRANTS:
                raise ValueError(f"there are more entrants than the limit of {MAX_ENTRANTS}")
            entrant = _entrant(agent, variant, rules, settings)
            name = _check_label(entrant.label if agent_label is None else agent_label)
            source = entrant.source and {**entrant.source, "label": name}
            entrant = replace(entrant, label=name, source=source)
            entrant.agent(rules, 0)  # so that a wrong entry is refused before any game is played
            entrants.append(entrant)
    return entrants


def with_distinct_labels(entrants: Iterable[Entrant]) -> list[Entrant]:
    """The same entrants, a repeated label being numbered: greedy, greedy #2."""
    named: dict[str, Entrant] = {}
    for entrant in entrants:
        label, number = entrant.label, 1
        while label in named:
            number += 1
            label = f"{entrant.label} #{number}"
        named[label] = replace(entrant, label=label)
    return list(named.values())


def _check_label(label: Any) -> str:
    if not (isinstance(label, str) and label.strip() and label.isprintable()):
        raise ValueError(f"a label must be one line of printable text, not {printable(label)!r}")
    if len(label) > MAX_LABEL:
        raise ValueError(f"the label {printable(label, 40)} is over {MAX_LABEL} characters long")
    return label.strip()


def is_built_in(agent: object) -> bool:
    return isinstance(agent, str) and agent.strip().lower() in rummy_agents.names()


def _expand(agent: Any, label: Any) -> list[tuple[Any, Any]]:
    """A run folder stands for each of its checkpoints, and a sweep's for one of each run."""
    if not isinstance(agent, str | os.PathLike) or is_built_in(agent) or agent == "":
        return [(agent, label)]
    folder = Path(os.path.expanduser(agent))
    if not os.path.isdir(folder):
        return [(agent, label)]
    files = sorted(folder.glob("snapshots/*.safetensors")) + list(folder.glob("best.safetensors"))
    named = {file.stem: file for file in files} or sweep_folder.checkpoints(folder)
    if not named:
        raise ValueError(
            f"{printable(folder)} is not a run folder, or a sweep's folder of them: "
            "it has neither snapshots/*.safetensors nor best.safetensors"
        )
    prefix = folder.resolve().name if label is None else label
    return [(file, f"{prefix}/{name}") for name, file in named.items()]


def _entrant(agent: Any, variant: str, rules: Mapping[str, Any], extra: dict[str, Any]) -> Entrant:
    suffix = "".join(f" {key}={value!r}" for key, value in sorted(extra.items()))
    if is_built_in(agent):
        name = agent.strip().lower()
        build = partial(_make, name, variant, extra)
        return Entrant(name + suffix, build, name + suffix, {"agent": name, **extra})
    code = _built_in_class(agent, variant) or references.code_of(agent)
    if code is None:
        if not os.path.isfile(text := os.path.expanduser(agent)):
            known = ", ".join(rummy_agents.names(variant))
            raise ValueError(
                f"{printable(text)!r} is not a built-in agent ({known}), "
                "a checkpoint file, a run folder or module:Class"
            )
        return _checkpoint(Path(text), _make(Path(text), variant, extra, rules, 0), extra)
    if is_network(code):
        kind, player = type(code), _make(code, variant, extra, rules, 0)
        identity = f"{kind.__module__}:{kind.__qualname__}{suffix}"
        build = partial(_build, player, variant, {})
        return Entrant(kind.__name__ + suffix, build, identity, None, kind.__module__)
    if isinstance(code, references.Adopted):
        code = code.player
    origin = code if hasattr(code, "__qualname__") else type(code)
    identity = f"{origin.__module__}:{origin.__qualname__}{suffix}"
    build = partial(_build, code, variant, extra)
    source = _source(agent, extra)
    return Entrant(origin.__name__ + suffix, build, identity, source, origin.__module__)


def _source(agent: Any, extra: dict[str, Any]) -> dict[str, Any] | None:
    """How another process can enter the user's code, if it can."""
    agent = agent.target if isinstance(agent, references.Named) else agent
    if isinstance(agent, str | os.PathLike):
        return {"agent": os.path.expanduser(agent), **extra}
    path = references.class_path(agent)
    plain = all(isinstance(value, str | int | float | None) for value in extra.values())
    return {"agent": path, **extra} if path and plain and agent.__module__ != "__main__" else None


def _built_in_class(agent: Any, variant: str) -> type | None:
    """Stored tournaments may name a built-in agent's class in a module that it has since left."""
    if isinstance(agent, str) and (match := re.fullmatch(r"rummy_agents\.[\w.]+:(\w+)", agent)):
        classes = (type(rummy_agents.make(name, variant)) for name in rummy_agents.names(variant))
        return next((found for found in classes if found.__name__ == match[1]), None)
    return None


def _checkpoint(path: Path, agent: Any, extra: dict[str, Any]) -> Entrant:
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    path = Path(os.path.abspath(path))
    run = path.parent.parent if path.parent.name == "snapshots" else path.parent
    in_run = path.parent.name == "snapshots" or path.stem == "best"
    label = f"{run.name}/{path.stem}" if in_run else path.stem
    source: Any = {"agent": str(path), **extra}
    module = None
    if isinstance(agent, OwnNetworkAgent) and "network" in extra:
        module, network = type(agent.network).__module__, _source(extra["network"], {})
        source = network and {**source, "network": network["agent"]}
    sampled = f" temperature={agent.temperature:g}" if agent.temperature else ""
    build = partial(_build, agent, agent.variant, {})
    return Entrant(label + sampled, build, f"sha256:{digest}{sampled}", source, module)


def _make(
    name: Any, variant: str, extra: Mapping[str, Any], rules: Mapping[str, Any], seed: int
) -> Any:
    return rummy_agents.make(name, variant, **{"seed": seed, **rules, **extra})


def _build(
    code: Any, variant: str, extra: Mapping[str, Any], rules: Mapping[str, Any], seed: int
) -> Any:
    """What `make` would adopt. The runner checks its answers itself, to say where one was wrong."""
    fresh = _copy(code, seed) if references.is_object(code) else code
    return references.build(fresh, variant, seed, rules, extra)


def _copy(agent: Any, seed: int) -> Any:
    """A copy of an agent, with every random generator inside it seeded afresh."""
    copied: dict[int, Any] = {}
    try:
        agent = copy.deepcopy(agent, copied)
    except Exception as error:
        raise ValueError(
            f"it cannot be copied ({error}); enter its class, or a function that builds it"
        ) from error
    kinds = np.random.Generator | np.random.RandomState | random.Random
    for number, generator in enumerate(x for x in copied.values() if isinstance(x, kinds)):
        own_seed = derive_seed(seed, number)
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = type(generator.bit_generator)(own_seed).state
        else:
            generator.seed(own_seed % 2**32)
    return agent

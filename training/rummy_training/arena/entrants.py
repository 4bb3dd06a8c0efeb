"""Turning names, files, folders, classes and objects into agents that any worker can build."""

import copy
import hashlib
import importlib
import inspect
import os
import random
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import rummy_agents
from rummy_env.files import printable
from rummy_training.arena.schedule import MAX_ENTRANTS, derive_seed

MAX_LABEL = 200
CLASS_PATH = re.compile(r"(?P<module>[\w.]+|.+\.py):(?P<name>\w[\w.]*)")


@dataclass(frozen=True)
class Entrant:
    """A named way to build an agent from a seed. It holds its weights, not a path to them."""

    label: str
    build: Callable[[int], Any]
    identity: str  # what must be unchanged for a tournament to resume
    source: dict[str, Any] | None  # how to enter it again, unless it was given as an object
    module: str | None = None  # where a user's class was defined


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
        for agent, agent_label in _expand(settings.pop("agent"), label):
            if len(entrants) == MAX_ENTRANTS:
                raise ValueError(f"there are more entrants than the limit of {MAX_ENTRANTS}")
            entrant = _entrant(agent, variant, rules, settings)
            name = _check_label(entrant.label if agent_label is None else agent_label)
            source = entrant.source and {**entrant.source, "label": name}
            entrant = replace(entrant, label=name, source=source)
            _try_out(entrant, variant)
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
    return isinstance(agent, str) and agent.strip().lower() in rummy_agents.NAMES


def _expand(agent: Any, label: Any) -> list[tuple[Any, Any]]:
    """A run folder stands for each of its checkpoints, anything else for itself."""
    if not isinstance(agent, str | os.PathLike) or is_built_in(agent) or agent == "":
        return [(agent, label)]
    folder = Path(os.path.expanduser(agent))
    if not os.path.isdir(folder):
        return [(agent, label)]
    files = sorted(folder.glob("snapshots/*.safetensors")) + list(folder.glob("best.safetensors"))
    if not files:
        raise ValueError(
            f"{printable(folder)} is not a run folder: "
            "it has neither snapshots/*.safetensors nor best.safetensors"
        )
    prefix = folder.resolve().name if label is None else label
    return [(file, f"{prefix}/{file.stem}") for file in files]


def _entrant(agent: Any, variant: str, rules: Mapping[str, Any], extra: dict[str, Any]) -> Entrant:
    suffix = "".join(f" {key}={value!r}" for key, value in sorted(extra.items()))
    if is_built_in(agent):
        name = agent.strip().lower()
        build = partial(_make, name, variant, {**rules, **extra})
        return Entrant(name + suffix, build, name + suffix, {"agent": name, **extra})
    if isinstance(agent, str | os.PathLike):
        text = os.path.expanduser(agent)
        if os.path.isfile(text):
            return _checkpoint(Path(text), _make(Path(text), variant, {**rules, **extra}, 0), extra)
        if not (match := CLASS_PATH.fullmatch(text)):
            raise ValueError(
                f"{printable(text)!r} is not a built-in agent ({', '.join(rummy_agents.NAMES)}), "
                "a checkpoint file, a run folder or module:Class"
            )
        entrant = _entrant(_import(match["module"], match["name"], variant), variant, rules, extra)
        return replace(entrant, source={"agent": text, **extra})
    is_object = hasattr(agent, "act") and not isinstance(agent, type)
    if not (is_object or callable(agent)):
        raise ValueError(f"{printable(repr(agent))} is not an agent: it has no act() method")
    if is_object and extra:
        raise ValueError(f"an agent that is already built takes no options:{printable(suffix)}")
    origin = agent if hasattr(agent, "__qualname__") else type(agent)
    maker = partial(_copy, agent) if is_object else partial(_call, agent, variant, rules, extra)
    identity = f"{origin.__module__}:{origin.__qualname__}{suffix}"
    return Entrant(origin.__name__ + suffix, maker, identity, None, origin.__module__)


def _checkpoint(path: Path, agent: Any, extra: dict[str, Any]) -> Entrant:
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    path = Path(os.path.abspath(path))
    run = path.parent.parent if path.parent.name == "snapshots" else path.parent
    in_run = path.parent.name == "snapshots" or path.stem == "best"
    label = f"{run.name}/{path.stem}" if in_run else path.stem
    return Entrant(label, partial(_copy, agent), f"sha256:{digest}", {"agent": str(path), **extra})


def _import(module: str, name: str, variant: str) -> Any:
    """The object `name` of a module or a .py file. The working folder is searched first."""
    if module.startswith("rummy_agents."):  # stored tournaments name modules that have since moved
        for built_in in rummy_agents.NAMES:
            if (kind := type(rummy_agents.make(built_in, variant))).__name__ == name:
                return kind
    folder, module_name = Path.cwd(), module
    if module.endswith(".py"):
        file = Path(module).resolve(strict=True)
        folder, module_name = file.parent, file.stem
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        found: Any = importlib.import_module(module_name)
        if module.endswith(".py") and Path(found.__file__).resolve() != file:
            raise ImportError(f"{found.__file__} has the same module name; rename the file")
        for part in name.split("."):
            found = getattr(found, part)
    except Exception as error:
        raise ValueError(
            f"cannot load {printable(f'{module}:{name}')}: {explain(error)}"
        ) from error
    return found


def explain(error: BaseException) -> str:
    return printable(f"{type(error).__name__}: {error}", limit=500)


def _try_out(entrant: Entrant, variant: str) -> None:
    """Build the agent once, so that a wrong entry is refused before any game is played."""
    try:
        agent = entrant.build(0)
    except Exception as error:
        raise ValueError(f"cannot build the entrant {entrant.label}: {explain(error)}") from error
    if not callable(getattr(agent, "act", None)):
        raise ValueError(f"the entrant {entrant.label} has no act(observation, action_mask) method")
    if getattr(agent, "variant", variant) != variant:
        raise ValueError(f"the entrant {entrant.label} plays {agent.variant}, not {variant}")


def _make(name: str | Path, variant: str, options: Mapping[str, Any], seed: int) -> Any:
    return rummy_agents.make(name, variant, seed=seed, **options)


def _call(
    factory: Callable[..., Any],
    variant: str,
    rules: Mapping[str, Any],
    extra: Mapping[str, Any],
    seed: int,
) -> Any:
    """Call a user's class with the game, and with the seed and rule options that it asks for."""
    parameters = inspect.signature(factory).parameters
    kinds = {parameter.kind for parameter in parameters.values()}
    offered = {"variant": variant, "seed": seed, **rules}
    wanted = {name: value for name, value in offered.items() if name in parameters}
    if inspect.Parameter.VAR_KEYWORD in kinds:
        wanted |= {"variant": variant, "seed": seed}
    return factory(**{**wanted, **extra})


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

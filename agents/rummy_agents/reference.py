"""What names an agent, or several with their shares, and `make`, which builds one."""

import contextlib
import copy
import hashlib
import json
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from rummy_agents import registry
from rummy_agents.agent import Agent, is_player
from rummy_agents.sources.base import CODE_TEXT, Source
from rummy_agents.sources.code import Code, File, Object
from rummy_agents.sources.kinds import source_of
from rummy_agents.sources.stored import Checkpoint, Name
from rummy_agents.user_code.fingerprint import GENERATORS, Fingerprint
from rummy_env._util.files import printable, user_path
from rummy_env.kernels.jit import Array
from rummy_env.variant import find_variant, resolve_options, resolve_variant

__all__ = ["Mixture", "Reference", "make"]

MAX_LABEL, MAX_SHARE = 200, 10**6
_NESTED = ("network", "policy", "opponents")
"""The options of built-in agents and checkpoints whose values are references themselves."""


@dataclass(frozen=True, eq=False)
class Reference:
    """One agent by any of its names, with its options. `parse` makes one.

    It reads its files once, when they are first needed, and its pickle holds them. Only `build`,
    `fresh` and `code` run a user's code.
    """

    source: Source
    _options: tuple[tuple[str, Any], ...] = ()
    _label: str | None = None

    @classmethod
    def parse(cls, value: Any) -> "Reference":
        """The reference for any of the forms that `make` takes."""
        if isinstance(value, Reference):
            return value
        if isinstance(value, str) and not os.path.exists(user_path(value)):
            value = _spelled_out(value)
        if isinstance(value, list | tuple) or (_is_mapping(value) and _are_shares(value)):
            raise ValueError(f"one agent is needed here, not several: {printable(value)}")
        if not _is_mapping(value):
            return cls(source_of(value))
        if "agent" not in value:
            raise ValueError(f"{printable(dict(value))} has no 'agent'")
        options = {key: x for key, x in value.items() if key not in ("agent", "label")}
        reference = cls.parse(value["agent"]).with_options(**options)
        return reference if value.get("label") is None else reference.with_label(value["label"])

    def with_options(self, **options: Any) -> Self:
        if not isinstance(self.source, Code):
            for key in _NESTED:
                if isinstance(value := options.get(key), list | tuple):
                    options[key] = tuple(map(Reference.parse, value))
                elif value is not None:
                    options[key] = Reference.parse(value)
        return replace(self, _options=tuple(sorted((self.options | options).items())))

    def with_label(self, label: str) -> Self:
        if not (isinstance(label, str) and label.strip() and label.isprintable()):
            raise ValueError(
                f"a label must be one line of printable text, not {printable(label)!r}"
            )
        if len(label) > MAX_LABEL:
            raise ValueError(
                f"the label {printable(label, 40)} is over {MAX_LABEL} characters long"
            )
        return replace(self, _label=label.strip())

    @property
    def text(self) -> str:
        """The name, path or `module:Class`, without options. An object is `<Class in Python>`."""
        return self.source.text

    @property
    def options(self) -> dict[str, Any]:
        return dict(self._options)

    @property
    def label(self) -> str:
        """What results call the agent."""
        return self._label or printable(self.source.label + self._suffix(), MAX_LABEL - 3)

    @property
    def is_checkpoint(self) -> bool:
        return isinstance(self.source, Checkpoint)

    @property
    def is_submission(self) -> bool:
        """Whether it names a .py file, or a folder with `agent.py`."""
        return isinstance(self.source, File)

    @property
    def is_users_code(self) -> bool:
        """Whether building or playing it may run a user's code."""
        is_ours = self.text.startswith("rummy_agents.") or not isinstance(self.source, Code)
        return not is_ours or any(part.is_users_code for part in self._nested())

    @property
    def is_object(self) -> bool:
        """Whether it is an agent that the user has built, which `build` returns as it is."""
        return isinstance(self.source, Object) and is_player(self.source.target)

    @property
    def can_be_stored(self) -> bool:
        """Whether another process could build the agent from `stored()`."""
        return self.source.can_be_stored and _is_data(list(self.options.values()))

    @property
    def modules(self) -> set[str]:
        """The user's modules that a machine without them needs beside the pickle."""
        nested = [part.modules for part in self._nested()]
        return self.source.modules().union(*nested, Fingerprint(self._objects()).modules)

    def code(self) -> Any:
        """The class, function or object that it names. None for a built-in or a checkpoint."""
        return self.source.code()

    def version(self, variant: str) -> int | None:
        """The version of an agent that is known by name."""
        is_name = isinstance(self.source, Name)
        return registry.version(variant, self.text) if is_name else None

    def identity(self, variant: str) -> str:
        """A text that differs whenever the agent does: in version, weights, code or options."""
        name, digest = self.source.identity(variant)
        nested = [part.identity(variant) for part in self._nested()]
        if nested or self._objects():
            digest = Fingerprint([digest, nested, self._objects()]).digest
        return name + self._suffix() + (f" #{digest[:16]}" if digest else "")

    def was(self, identity: str, variant: str) -> bool:
        """Whether a stored identity is this agent's. Releases up to 0.3.0 stored no digest."""
        ours = re.compile(r"^rummy_agents\.[\w.]+:")  # Our classes may have moved since.
        before, now = (ours.sub("", text) for text in (identity, self.identity(variant)))
        return before in (now, re.sub(r" #[0-9a-f]{16}$", "", now))

    def stored(self, absolute: bool = False) -> str | dict[str, Any]:
        """Plain data that `parse` takes. With `absolute`, it holds in any working folder."""
        text = self.source.absolute_text() if absolute else self.text
        options = {key: _stored(value, absolute) for key, value in self._options}
        if self.is_checkpoint and CODE_TEXT.fullmatch(str(options.get("network"))):
            text = f"{text}@{options.pop('network')}"
        if self._label:
            options["label"] = self._label
        return {"agent": text, **options} if options else text

    def build(self, variant: str, seed: int | None = 0, **rules: Any) -> Agent:
        """The agent, for a game with these rule options."""
        variant = resolve_variant(variant)
        rules = resolve_options(variant, rules)
        for key in rules.keys() & self.options.keys():
            if self.options[key] != rules[key]:
                raise ValueError(
                    f"{key} is a rule of the game, which has {key} = {rules[key]!r}: give it "
                    "beside the agent and not inside it, or in TOML above the first table"
                )
        return self.source.build(variant, seed, rules, self.options)

    def fresh(self, variant: str, seed: int, **rules: Any) -> Agent:
        """As `build`, but an object is copied, and the random generators in the copy are seeded."""
        return self._copied(seed).build(variant, seed, **rules)

    def _copied(self, seed: int) -> "Reference":
        source = self.source
        if self.is_object:
            source = Object(_reseeded_copy(self.code(), seed))
        options = [
            (k, x._copied(seed) if isinstance(x, Reference) else x) for k, x in self._options
        ]
        return replace(self, source=source, _options=tuple(options))

    def _nested(self) -> list["Reference"]:
        listed = (x if isinstance(x, tuple) else (x,) for x in self.options.values())
        return [part for parts in listed for part in parts if isinstance(part, Reference)]

    def _objects(self) -> list[Any]:
        """The options' values that their text does not describe."""
        others = (x for x in self.options.values() if not isinstance(x, Reference))
        return [value for value in others if not _is_data(value)]

    def _suffix(self) -> str:
        options = self.options
        if self.is_checkpoint:
            temperature = options.get("temperature")
            return f" temperature={temperature:g}" if isinstance(temperature, Real) else ""
        return "".join(f" {key}={_stored(value, False)!r}" for key, value in options.items())

    def _key(self) -> tuple[Any, ...]:
        parts = tuple(part._key() for part in self._nested()), tuple(map(id, self._objects()))
        return self.source.key, self._suffix(), self._label, parts

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        with contextlib.suppress(ValueError, OSError):  # Building it will say what is missing.
            self.source.read()
        return vars(self)

    def __str__(self) -> str:
        stored = self.stored()
        return stored if isinstance(stored, str) else json.dumps(stored)

    def __repr__(self) -> str:
        return f"Reference({self.stored()!r})"


class Mixture(Mapping[Reference, float]):
    """Agents and their shares, which need not add up to 1. `parse` makes one."""

    def __init__(self, shares: Iterable[tuple[Any, Any]]) -> None:
        self._shares: dict[Reference, float] = {}
        for agent, share in shares:
            reference = Reference.parse(agent)
            if not (_is_number(share) and 0 <= share <= MAX_SHARE):
                raise ValueError(
                    f"the share of {reference.label} must be a number from 0 to {MAX_SHARE:,}, "
                    f"not {printable(repr(share))}"
                )
            self._shares[reference] = self._shares.get(reference, 0.0) + float(share)
        if not any(self._shares.values()):
            raise ValueError("a mixture must give at least one agent a share above 0")

    @classmethod
    def parse(cls, value: Any) -> "Mixture":
        """From one agent, a list of equally likely ones, or a mapping from agents to shares.

        In a list, an entry such as `{"agent": "search", "budget": 64}` may also have a `"share"`.
        """
        if isinstance(value, Mixture):
            return value
        if _is_mapping(value) and ("agent" not in value or _are_shares(value)):
            return cls(value.items())
        is_one = isinstance(value, str | Mapping) or is_player(value) or callable(value)
        entries = value if isinstance(value, Iterable) and not is_one else [value]
        return cls(map(_with_share, entries))

    @staticmethod
    def describes(value: Any) -> bool:
        """Whether a value is a mapping from agents to numbers, and not from labels to agents."""
        return _is_mapping(value) and _are_shares(value)

    @property
    def chances(self) -> Array:
        """Each member's probability."""
        shares = np.array(list(self.values()))
        return shares / math.fsum(shares)

    def draw(
        self, rng: np.random.Generator, games: int, seats: int, mixed_tables: bool = True
    ) -> Array:
        """A member's index for each game and seat. Without `mixed_tables`, one for a whole game."""
        if len(self) == 1:
            return np.zeros((games, seats), np.int64)
        drawn = rng.choice(len(self), (games, seats if mixed_tables else 1), p=self.chances)
        return np.broadcast_to(drawn, (games, seats)).copy()

    def stored(self, absolute: bool = False) -> dict[str, float]:
        """A mapping from texts to shares that `parse` takes. An agent with options is JSON text."""
        shares: dict[str, float] = {}
        for reference, share in self.items():
            stored = reference.stored(absolute)
            text = first = stored if isinstance(stored, str) else json.dumps(stored)
            number = 1
            while text in shares and " in Python>" in first:
                number += 1
                text = first.replace(" in Python>", f" in Python #{number}>")
            shares[text] = shares.get(text, 0.0) + share
        return shares

    def __getitem__(self, agent: Any) -> float:
        return self._shares[Reference.parse(agent)]

    def __iter__(self) -> Iterator[Reference]:
        return iter(self._shares)

    def __len__(self) -> int:
        return len(self._shares)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Mixture):
            return self._shares == other._shares
        return self.stored() == other

    def __repr__(self) -> str:
        return f"Mixture({self.stored()!r})"


def make(name: Any, variant: str, seed: int | None = 0, **options: Any) -> Agent:
    """The agent that a reference stands for.

    Args:
        name: A built-in name, a checkpoint, a run folder, a .py file, a folder with `agent.py`,
            "module:Class", a class, a function that builds an agent, a torch module, or an object
            with `act(observation, action_mask)`, which is not copied. To give options with it,
            write `{"agent": name, **options}`.
        variant: The game.
        seed: Seeds the agent's random choices.
        options: Rule options and the agent's own. A class gets those of `variant`, `seed` and the
            rule options that it names, and all other options. `search` takes those of `Search`. A
            trained agent samples its moves at a `temperature` above 0. A checkpoint of your own
            network needs its class as `network`, or the form "PATH@module:Class".
    """
    reference, known = Reference.parse(name), find_variant(variant).options
    rules = {key: value for key, value in (reference.options | options).items() if key in known}
    own = {key: value for key, value in options.items() if key not in known}
    return reference.with_options(**own).build(variant, seed, **rules)


def derive_seed(seed: int, *purpose: str | int) -> int:
    """A seed of its own for each purpose, the same on every machine and library version."""
    text = " ".join(map(str, (seed, *purpose)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) & (2**63 - 1)


def _spelled_out(text: str) -> Any:
    """The mapping that JSON, `LABEL=AGENT` or `PATH@module:Class` is short for; else the text."""
    if text.lstrip().startswith("{"):
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{printable(text)} is not valid JSON: {error}") from None
    if not _names_something(text):
        for place in (match.start() for match in re.finditer("(?<=.)=", text[: MAX_LABEL + 1])):
            if _names_something(agent := text[place + 1 :]):
                return {"agent": agent, "label": text[:place]}
    path, _, network = text.rpartition("@")
    is_file = os.path.exists(user_path(text.rpartition(":")[0]))
    if path and CODE_TEXT.fullmatch(network) and not is_file:
        return {"agent": path, "network": network}
    return text


def _names_something(text: str) -> bool:
    paths = text, text.rpartition(":")[0], text.rpartition("@")[0]
    return (
        text.strip().lower() in registry.names()
        or re.fullmatch(r"[\w.]+:[\w.]+", text) is not None
        or any(path and os.path.exists(user_path(path)) for path in paths)
    )


def _is_mapping(value: Any) -> bool:
    return isinstance(value, Mapping) and not is_player(value)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _are_shares(mapping: Mapping[Any, Any]) -> bool:
    return bool(mapping) and all(map(_is_number, mapping.values()))


def _with_share(entry: Any) -> tuple[Any, Any]:
    if not _is_mapping(entry):
        return entry, 1
    return {key: value for key, value in entry.items() if key != "share"}, entry.get("share", 1)


def _is_data(value: Any) -> bool:
    if isinstance(value, Reference):
        return value.can_be_stored
    if isinstance(value, list | tuple | dict):
        return all(map(_is_data, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str | int | float | np.number | os.PathLike | None)


def _stored(value: Any, absolute: bool) -> Any:
    if isinstance(value, Reference):
        return value.stored(absolute)
    if isinstance(value, list | tuple):
        return [_stored(item, absolute) for item in value]
    if isinstance(value, dict):
        return {key: _stored(item, absolute) for key, item in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.number):
        return value.item()
    return value if _is_data(value) else f"<{type(value).__name__} in Python>"


def _reseeded_copy(player: Any, seed: int) -> Any:
    copied: dict[int, Any] = {}
    try:
        twin = copy.deepcopy(player, copied)
    except Exception as error:
        raise ValueError(
            f"it cannot be copied ({error}); enter its class, or a function that builds it"
        ) from error
    for number, generator in enumerate(x for x in copied.values() if isinstance(x, GENERATORS)):
        own_seed = derive_seed(seed, number)
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = type(generator.bit_generator)(own_seed).state
        else:
            generator.seed(own_seed % 2**32)
    return twin

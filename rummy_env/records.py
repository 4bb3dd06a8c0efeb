"""Game records: the start of a game and its moves, which together replay it exactly."""

import copy
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, Self

from rummy_env._util.checks import suggestion, whole_number
from rummy_env._util.files import StrPath, printable, read_json, write_atomic
from rummy_env.game import Game
from rummy_env.kernels.rng import SEED_LIMIT
from rummy_env.spaces import spec
from rummy_env.variant import Past, resolve_options, resolve_variant

__all__ = ["Record"]

FORMAT = "rummy-record"
VERSION = 1
MAX_ACTIONS = 100_000
MAX_NAME_LENGTH = 200

_REQUIRED_KEYS = ("format", "version", "variant", "env_version", "options", "seed", "actions")
_OPTIONAL_KEYS = ("position", "names")
_POSITION_KEYS = ("table", "stock", "discards", "opened", *Past._fields)


@dataclass(frozen=True, init=False, repr=False)
class Record:
    """A game, finished or not, as plain data.

    `actions` may be given as indices or names and are kept as names. `position` holds the
    keyword arguments of `Game.from_position` for a game that did not start from a deal.
    `names` says who sat in each seat; pictures show it.
    """

    variant: str
    options: dict[str, Any]
    seed: int
    actions: tuple[str, ...]
    position: dict[str, Any] | None
    names: tuple[str, ...] | None

    def __init__(
        self,
        variant: str,
        options: Mapping[str, Any],
        seed: int,
        actions: Iterable[int | str],
        position: Mapping[str, Any] | None = None,
        *,
        names: Iterable[str] | None = None,
    ) -> None:
        _expect("options", options, Mapping, "an object")
        variant = resolve_variant(variant)
        resolved = resolve_options(variant, dict(options))
        fields = {
            "variant": variant,
            "options": resolved,
            "seed": whole_number("seed", seed, 0, SEED_LIMIT - 1),
            "actions": _action_names(variant, actions),
            "position": None if position is None else _checked_position(position),
            "names": None if names is None else _checked_names(names, resolved["players"]),
        }
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        return f"<Record of {self.variant}, seed {self.seed}, {len(self.actions)} actions>"

    @classmethod
    def of(cls, game: Game, *, names: Iterable[str] | None = None) -> Self:
        """Record `game` up to its current position."""
        start = game.start
        if start is None:
            raise ValueError(
                "this game has no record: it was resampled or copied from a batch, "
                "so its moves do not lead here from a known start"
            )
        actions = [action for _, action in game.history]
        return cls(
            game.variant, game.options, start["seed"], actions, start["position"], names=names
        )

    def steps(self) -> Iterator[Game]:
        """Yield the game at its start and after each action.

        It is always the same object, so `clone()` it to keep a position.
        """
        if self.position is None:
            game = Game(self.variant, seed=self.seed, **self.options)
        else:
            game = Game.from_position(self.variant, seed=self.seed, **self.position, **self.options)
        yield game
        for number, action in enumerate(self.actions, 1):
            try:
                game.step(action)
            except ValueError as error:
                raise type(error)(
                    f"action {number} of the record, '{printable(action, 40)}': {error}"
                ) from None
            yield game

    def replay(self) -> Game:
        """Return the game after the last recorded action. You can continue an unfinished game."""
        *_, game = self.steps()
        return game

    def to_dict(self) -> dict[str, Any]:
        """The record as JSON data."""
        data = {
            "format": FORMAT,
            "version": VERSION,
            "variant": self.variant,
            "env_version": spec(self.variant).version,
            "options": dict(self.options),
            "seed": self.seed,
            "position": copy.deepcopy(self.position),
            "names": None if self.names is None else list(self.names),
            "actions": list(self.actions),
        }
        return {key: value for key, value in data.items() if value is not None}

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """Build a record from the data of `to_dict`, and validate it by replaying it."""
        if not isinstance(data, Mapping) or data.get("format") != FORMAT:
            raise ValueError(f'not a game record: it lacks "format": "{FORMAT}"')
        if "version" in data:  # first, as another version may have other keys
            _check_version("version", data["version"], VERSION)
        _check_keys("the record", data, _REQUIRED_KEYS, _OPTIONAL_KEYS)
        _check_version("env_version", data["env_version"], spec(data["variant"]).version)
        record = cls(
            data["variant"],
            data["options"],
            data["seed"],
            data["actions"],
            data.get("position"),
            names=data.get("names"),
        )
        record.replay()
        return record

    def save(self, path: StrPath) -> Path:
        """Write the record as JSON. An existing file is replaced atomically."""
        return write_atomic(path, json.dumps(self.to_dict(), indent=1) + "\n")

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a record. An invalid file raises a ValueError that names the file and the cause."""
        data = read_json(path)
        try:
            return cls.from_dict(data)
        except ValueError as error:
            raise ValueError(f"{printable(path)}: {error}") from None


def _expect(what: str, value: object, kind: Any, in_words: str) -> None:
    if not isinstance(value, kind) or isinstance(value, bool):
        raise ValueError(f"{what} must be {in_words}, not {printable(repr(value), 40)}")


def _listed(what: str, items: Any) -> list[Any]:
    if isinstance(items, str | Mapping) or not isinstance(items, Iterable):
        raise ValueError(f"{what} must be a list, not {printable(repr(items), 40)}")
    return list(items)


def _check_keys(
    what: str, data: Mapping[str, Any], required: tuple[str, ...], optional: tuple[str, ...]
) -> None:
    known = required + optional
    for key in data:
        if key not in known:
            advice = suggestion(key, known)
            raise ValueError(f"{what} has an unknown key '{printable(key, 40)}': {advice}")
    for key in required:
        if key not in data:
            raise ValueError(f"{what} lacks the key '{key}'")


def _check_version(key: str, found: Any, readable: int) -> None:
    _expect(key, found, Integral, "a whole number")
    if found != readable:
        raise ValueError(
            f"the record has {key} {printable(found, 40)}, "
            f"but this release of rummy-env replays only {key} {readable}"
        )


def _action_names(variant: str, actions: Any) -> tuple[str, ...]:
    listed = _listed("actions", actions)
    if len(listed) > MAX_ACTIONS:
        raise ValueError(f"a record holds at most {MAX_ACTIONS:,} actions, not {len(listed):,}")
    names = spec(variant).action_names
    for number, action in enumerate(listed, 1):
        _expect(f"action {number}", action, str | Integral, "a name or an index")
        if not isinstance(action, str) and not 0 <= action < len(names):
            raise ValueError(
                f"action {number} must be from 0 to {len(names) - 1}, not {printable(action, 40)}"
            )
    return tuple(action if isinstance(action, str) else names[action] for action in listed)


def _checked_position(position: Any) -> dict[str, Any]:
    _expect("position", position, Mapping, "an object")
    _check_keys("position", position, ("hands",), _POSITION_KEYS)
    return copy.deepcopy(dict(position))


def _checked_names(names: Any, players: int) -> tuple[str, ...]:
    listed = _listed("names", names)
    if len(listed) != players:
        raise ValueError(f"names must list {players} players, not {len(listed)}")
    for name in listed:
        _expect("a player's name", name, str, "text")
        if len(name) > MAX_NAME_LENGTH:
            raise ValueError(f"a player's name is longer than {MAX_NAME_LENGTH} characters")
    return tuple(listed)

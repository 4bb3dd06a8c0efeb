"""Settings that are declared once, and serve as keywords, as a TOML file and as flags."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from rummy_env._util.checks import suggestion
from rummy_env._util.files import printable
from rummy_env.variant import game_names, option_names, resolve_options, resolve_variant

_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
_CONTAINERS = {
    "dict_type": "a table of names and values",
    "list_type": "a list",
    "tuple_type": "a list",
}


@dataclass(frozen=True)
class Flag:
    """In a field's `Annotated`: what its flag should not take from its name and its type."""

    metavar: str | None = None
    name: str | None = None
    takes: Literal["word", "words", "pairs", "shares"] | None = None
    """One word, several, several of the form KEY=VALUE, or several of the form AGENT[=SHARE]."""


class Settings(BaseModel):
    """Checked when made, and immutable. A mistake is a one-line ValueError that names its key.

    The docstring under a field is its description, on the site and in its flag's help.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        arbitrary_types_allowed=True,
        allow_inf_nan=False,
        validate_default=True,
    )

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as invalid:
            # A mistyped key comes first, since it is often the reason for a missing one.
            first = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
            raise ValueError(self._explain(first)) from None

    def replace(self, **changes: Any) -> Self:
        """A checked copy with these changes."""
        return type(self)(**{**self.given(), **changes})

    def given(self) -> dict[str, Any]:
        """The settings that were not left to their defaults."""
        return {name: value for name, value in self if name in self.model_fields_set}

    @classmethod
    def known_keys(cls) -> list[str]:
        return list(cls.model_fields)

    @field_validator("*", mode="before")
    @classmethod
    def _as_python(cls, value: Any, info: ValidationInfo) -> Any:
        """Take numpy's scalars, paths and `Best` for `best`, but not `true` for a number."""
        kind = kind_of(cls.model_fields[str(info.field_name)].annotation)
        if isinstance(value, np.generic):
            value = value.item()
        if kind is str and isinstance(value, os.PathLike):
            return os.fspath(value)
        if get_origin(kind) is Literal and isinstance(value, str):
            return value.strip().lower()
        if kind in (int, float, bool) and value is not None:
            is_switch = isinstance(value, bool)
            if isinstance(value, str) or is_switch != (kind is bool):
                raise ValueError(cls._wrong(str(info.field_name), value))
        return value

    @classmethod
    def _wrong(cls, name: str, value: Any) -> str:
        return f"{name} must be {_wanted(cls.model_fields[name])}, not {_shown(value)}"

    @classmethod
    def _explain(cls, error: ErrorDetails) -> str:
        key = printable(".".join(part for part in error["loc"] if isinstance(part, str)))
        if error["type"] == "extra_forbidden":
            return unknown_setting(key, cls.known_keys())
        if error["type"] == "missing":
            return f"{key} is missing"
        if error["type"] == "value_error":
            message = str(error["ctx"]["error"])
            return message if key in message or key == "rules" else f"{key}: {message}"
        if key in cls.model_fields and kind_of(cls.model_fields[key].annotation) in _KINDS:
            return cls._wrong(key, error["input"])
        if any(isinstance(part, int) for part in error["loc"]):
            key = f"each of {key}"
        wanted = _CONTAINERS.get(error["type"], error["msg"].removeprefix("Input should be "))
        if wanted == error["msg"]:
            return f"{key}: {wanted}"
        return f"{key} must be {wanted}, not {_shown(error['input'])}"


class GameSettings(Settings):
    """Settings with a game. A rule option may stand in `rules`, or beside the other keys."""

    variant: str
    """The game."""
    rules: dict[str, Any] = Field(default_factory=dict)
    """The game's rule options, such as `players`."""

    def __init__(self, /, **values: Any) -> None:
        values = layered(values)
        if "variant" not in values and values.keys() <= set(self.known_keys()):
            raise ValueError(f"variant is missing: name the game, {game_names()}")
        for key in values["rules"]:
            if key in type(self).model_fields:
                raise ValueError(f"{key} is no rule: in a file, it belongs above the [rules] line")
        super().__init__(**values)

    def replace(self, **changes: Any) -> Self:
        kept = {name: value for name, value in self.given().items() if name not in changes}
        return type(self)(**layered({"rules": self.rules, **kept}, changes))

    @classmethod
    def known_keys(cls) -> list[str]:
        return [*cls.model_fields, *option_names()]

    @field_validator("variant")
    @classmethod
    def _known_game(cls, variant: str) -> str:
        return resolve_variant(variant)

    @field_validator("rules")
    @classmethod
    def _with_defaults(cls, rules: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        return resolve_options(info.data["variant"], rules) if "variant" in info.data else rules


def layered(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Settings, such as a file's and then a call's, of which the later win.

    None counts as not given. The rule options of all layers are gathered in `rules`.
    """
    merged: dict[str, Any] = {}
    rules: dict[str, Any] = {}
    rule_names = option_names()
    for layer in layers:
        given = {key: value for key, value in layer.items() if value is not None}
        own_rules = table("rules", given.pop("rules", {}))
        for key, value in given.items():
            if key not in rule_names:
                merged[key] = value
            elif own_rules.setdefault(key, value) != value:
                raise ValueError(f"{key} is given twice: in rules, and beside the other settings")
        rules |= own_rules
    return merged | {"rules": rules}


def table(name: str, value: object) -> dict[str, Any]:
    """A copy of a mapping that is needed before its settings are checked."""
    if not isinstance(value, Mapping):
        raise ValueError(f"{name} must be {_CONTAINERS['dict_type']}, not {_shown(value)}")
    return dict(value)


def unknown_setting(key: str, known: list[str]) -> str:
    return f"unknown setting '{printable(key)}': {suggestion(key, known)}"


@contextmanager
def about(place: object) -> Iterator[None]:
    """Say where a mistake is, such as in which file."""
    try:
        yield
    except ValueError as error:
        if type(error) is not ValueError:  # A subclass carries more than its message.
            raise
        raise ValueError(f"{printable(place)}: {error}") from error


def kind_of(annotation: Any) -> Any:
    """A field's type, without `| None` and `Annotated`."""
    if get_origin(annotation) is Annotated:
        return kind_of(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        kinds = [kind for kind in get_args(annotation) if kind is not NoneType]
        return kind_of(kinds[0]) if len(kinds) == 1 else annotation
    return annotation


def _wanted(field: FieldInfo) -> str:
    """Such as "a whole number from 1 to 100"."""
    kind = _KINDS[kind_of(field.annotation)]
    words = {"ge": "of at least", "gt": "above", "le": "of at most", "lt": "below"}
    bounds = {x: getattr(item, x) for x in words for item in field.metadata if hasattr(item, x)}
    if bounds.keys() == {"ge", "le"}:
        return f"{kind} from {bounds['ge']:,} to {bounds['le']:,}"
    limits = " and ".join(f"{words[name]} {bound:,}" for name, bound in bounds.items())
    return f"{kind} {limits}".rstrip()


def _shown(value: object) -> str:
    return printable(repr(value), 60)

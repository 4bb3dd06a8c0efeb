"""A command's flags, derived from the declarations of its settings."""

import argparse
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from rummy_training.commands._options import add_rule_options, rule_options
from rummy_training.commands._parser import Parser, number, pairs, shares, value
from rummy_training.settings import Flag, GameSettings, Settings, kind_of

_METAVARS = {"pairs": "KEY=VALUE", "shares": "AGENT[=SHARE]"}
_NO_FLAGS = ("variant", "rules")  # The game is an argument, and each rule has a flag of its own.


def add_flags(
    parser: Parser,
    settings: type[Settings],
    *,
    skip: Collection[str] = (),
    title: str = "settings",
    defaults: Mapping[str, str] | None = None,
) -> None:
    """Add a flag for each field not in `skip`, and for each rule if the settings have a game.

    `defaults` has the text of those defaults that a field cannot state, as when games differ.
    """
    group = parser.add_argument_group(title)
    for name, field in settings.model_fields.items():
        if name in skip or name in _NO_FLAGS:
            continue
        default = (defaults or {}).get(name, _default(field))
        summary = _help(field.description or "", default)
        group.add_argument(_flag(name, field), dest=name, help=summary, **_form(field))
    if issubclass(settings, GameSettings) and "rules" not in skip:
        add_rule_options(parser)


def given(args: argparse.Namespace, settings: type[Settings]) -> dict[str, Any]:
    """The settings and rule options that were typed, as keyword arguments. None is checked yet."""
    found = rule_options(args) if issubclass(settings, GameSettings) else {}
    for name, field in settings.model_fields.items():
        if (typed := getattr(args, name, None)) in (None, []):
            continue
        if _takes(field) == "pairs":
            typed = pairs(_flag(name, field), typed)
        elif _takes(field) == "shares":
            typed = shares(typed)
        found[name] = typed
    return found


def _marker(field: FieldInfo) -> Flag:
    return next((item for item in field.metadata if isinstance(item, Flag)), Flag())


def _flag(name: str, field: FieldInfo) -> str:
    return _marker(field).name or "--" + name.replace("_", "-")


def _takes(field: FieldInfo) -> str:
    container = get_origin(kind_of(field.annotation))
    if takes := _marker(field).takes:
        return takes
    if container in (dict, Mapping):
        return "pairs"
    return "words" if container in (list, tuple, Sequence) else "word"


def _form(field: FieldInfo) -> dict[str, Any]:
    """The arguments of `add_argument` that say what follows the flag."""
    kind, takes = kind_of(field.annotation), _takes(field)
    if kind is bool:
        return {"action": argparse.BooleanOptionalAction}
    form: dict[str, Any] = {"metavar": _METAVARS.get(takes, "NAME")}
    if takes != "word":
        form["nargs"] = "+"
    if takes == "words" and not _marker(field).takes:
        kind = kind_of(get_args(kind)[0])
        if get_origin(kind) in (dict, Mapping):
            form |= {"type": value, "metavar": "JSON"}
    if kind in (int, float):
        form |= {"type": number, "metavar": "N"}
    elif get_origin(kind) is Literal:
        form["metavar"] = "|".join(get_args(kind))
    return form | {"metavar": _marker(field).metavar or form["metavar"]}


def _default(field: FieldInfo) -> str:
    default = field.default
    if field.is_required() or field.default_factory or default is None:
        return ""
    if isinstance(default, bool):
        return "on" if default else "off"
    return " ".join(map(str, default)) if isinstance(default, list | tuple) else str(default)


def _help(description: str, default: str) -> str:
    """A field's first paragraph, in the style of argparse's own help."""
    text = description.split("\n\n")[0].replace("`", "").removesuffix(".")
    if not text[1:2].isupper():  # "PPO's ..." keeps its capital.
        text = text[:1].lower() + text[1:]
    if default:
        text += f" (default {default})"
    return text.replace("%", "%%")

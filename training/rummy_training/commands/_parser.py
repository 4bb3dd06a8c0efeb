"""The parser of every command, and the forms of value that flags share. It needs no extra."""

import argparse
import json
import re
import tomllib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from rummy_env._util.checks import suggestion
from rummy_env._util.files import printable


class Parser(argparse.ArgumentParser):
    """An `ArgumentParser` that loses nothing that was typed.

    A repeated flag with a list of words adds to the list. Any other is refused, unless it repeats
    its value. A mistyped flag is refused with the nearest one. Flags may stand between arguments.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        self.register("action", None, _Store)
        self.register("action", "store", _Store)
        self.register("action", argparse.BooleanOptionalAction, _Switch)
        self._typed: dict[str, Any] = {}

    def parse(self, argv: Sequence[str]) -> argparse.Namespace:
        self._typed.clear()
        known = self._option_string_actions
        for word in argv:
            if word == "--":
                break
            flag = word.partition("=")[0]
            if flag.startswith("--") and flag not in known:
                raise ValueError(f"unknown option {printable(flag)}: {suggestion(flag, known)}")
        return self.parse_intermixed_args(argv)

    def keep(self, action: argparse.Action, value: Any) -> Any:
        """What an argument holds once it has been given `value` too."""
        if not action.option_strings:
            return value
        if action.nargs in ("+", "*"):
            value = [*self._typed.get(action.dest, []), *value]
        elif self._typed.get(action.dest, value) != value:
            raise ValueError(f"{action.option_strings[0]} is given twice, with different values")
        self._typed[action.dest] = value
        return value


class _Store(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, flag: str | None = None) -> None:
        setattr(namespace, self.dest, parser.keep(self, values))


class _Switch(argparse.BooleanOptionalAction):
    def __call__(self, parser: Any, namespace: Any, values: Any, flag: str | None = None) -> None:
        setattr(namespace, self.dest, parser.keep(self, flag == self.option_strings[0]))


def number(text: str) -> int | float:
    """A number such as 2000000, 2_000_000 or 2e6, as an int if it is whole."""
    with suppress(ValueError):
        return int(text)
    found = float(text)
    return int(found) if found.is_integer() else found


def value(text: str) -> Any:
    """A value as JSON or TOML writes it. Text needs no quotes, in a list either."""
    text = text.strip()
    spelled = text.lower() if text.lower() in ("true", "false") else text
    with suppress(json.JSONDecodeError, RecursionError):
        return json.loads(spelled, object_pairs_hook=_once_each)
    with suppress(ValueError, RecursionError):
        return tomllib.loads(f"value = {text}")["value"]
    if text.startswith("[") and text.endswith("]"):
        return [value(item) for item in re.findall(r"(?:\[[^\[\]]*\]|[^,])+", text[1:-1])]
    return text


def pairs(flag: str, words: Iterable[str]) -> dict[str, Any]:
    """Words of the form KEY=VALUE, or JSON objects. A key given twice is refused."""
    found: list[tuple[str, Any]] = []
    for word in words:
        if word.startswith("{") and isinstance(table := value(word), dict):
            found += table.items()
        else:
            key, text = key_and_text(flag, word)
            found.append((key, value(text)))
    return _once_each(found)


def key_and_text(flag: str, word: str) -> tuple[str, str]:
    """The two sides of KEY=VALUE. The key may be spelled as its flag is, with hyphens."""
    key, equals, text = word.rstrip(",").partition("=")
    if not (key and equals) or word.startswith("{"):
        raise ValueError(f"{flag} takes KEY=VALUE, not {printable(word)!r}")
    return key.strip().replace("-", "_"), text


def shares(words: Iterable[str]) -> dict[str, float]:
    """Words of the form AGENT or AGENT=SHARE. The shares of a repeated agent add up."""
    found: dict[str, float] = {}
    for word in words:
        name, _, tail = word.rstrip(",").rpartition("=")
        try:
            name, share = (name, float(tail)) if name else (tail, 1.0)
        except ValueError:  # The "=" is part of a path.
            name, share = word, 1.0
        found[name] = found.get(name, 0) + share
    return found


def _once_each(items: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, item in items:
        if found.setdefault(key, item) is not item and found[key] != item:
            raise ValueError(f"{printable(key)} is given twice, with different values")
    return found

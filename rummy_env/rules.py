"""The games' names, their options and their seeds."""

import difflib
import secrets
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from rummy_env._core.boards import NATURALS
from rummy_env._core.table import SEED_LIMIT, next_seeds
from rummy_env._files import printable

__all__ = ["VARIANTS", "resolve_options"]

TITLES = {"american": "Double Rummy", "robbers": "Robbers' Rummy"}
VARIANTS = tuple(TITLES)
MAX_JOKERS = 6


class Option(NamedTuple):
    default: Any
    allowed: range | tuple[Any, ...]
    doc: str


_SWITCH = (False, True)
_MAX_ROUNDS = Option(100, range(1, 10_001), "Turns per player after which the game is truncated.")
_REWARD_DOC = "What the final reward measures."

OPTIONS: dict[str, dict[str, Option]] = {
    "american": {
        "players": Option(4, range(2, 9), "Players; 2 or 3 only with `short_table=True`."),
        "short_table": Option(False, _SWITCH, "Allow 2 or 3 players."),
        "opening_points": Option(40, range(101), "What a player's first melds must be worth."),
        "single_meld_opening": Option(False, _SWITCH, "One meld alone must be worth that much."),
        "max_rounds": _MAX_ROUNDS,
        "reward": Option("score", ("score", "win"), _REWARD_DOC),
    },
    "robbers": {
        "players": Option(4, range(2, 10), "Players, as long as the deal leaves a stock."),
        "jokers": Option(2, range(2, MAX_JOKERS + 1), "Jokers added to the two decks."),
        "hand_size": Option(13, range(11, 14), "Cards dealt to each player."),
        "opening_points": Option(0, range(101), "What a first laying must be worth; Danyliuk: 40."),
        "discard_pile": Option(False, _SWITCH, "Play Danyliuk's discard rule."),
        "max_rounds": _MAX_ROUNDS,
        "reward": Option("win", ("score", "win"), _REWARD_DOC),
    },
}


def suggestion(word: object, choices: Iterable[str]) -> str:
    """The end of a message that refuses `word`: the nearest choice, or all of them."""
    choices = list(choices)
    near = difflib.get_close_matches(str(word)[:100].lower(), choices, n=1)
    return f"did you mean {near[0]!r}?" if near else f"choose from {', '.join(choices)}"


def resolve_variant(variant: object) -> str:
    """The name of a game, from any letter case or a versioned id such as `american_v0`."""
    name = variant.strip().lower().removesuffix("_v0") if isinstance(variant, str) else ""
    if name not in VARIANTS:
        raise ValueError(
            f"unknown game '{printable(variant, 40)}': {suggestion(variant, VARIANTS)}"
        )
    return name


def resolve_options(variant: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Every option of a game, with defaults filled in. A wrong name or value is a ValueError."""
    variant = resolve_variant(variant)
    known = OPTIONS[variant]
    resolved = {name: option.default for name, option in known.items()}
    for name, value in options.items():
        if name not in known:
            shown = printable(name, 40)
            raise ValueError(f"{variant} has no option '{shown}': {suggestion(name, known)}")
        resolved[name] = _checked(name, value, known[name])

    players = resolved["players"]
    if variant == "american" and players < 4 and not resolved["short_table"]:
        raise ValueError(f"players must be 4 to 8, not {players}; 2 or 3 need short_table=True")
    if variant == "robbers":
        cards = 2 * NATURALS + resolved["jokers"]
        most = (cards - 1 - resolved["discard_pile"]) // resolved["hand_size"]
        if players > most:
            raise ValueError(
                f"players must be 2 to {most} with hand_size={resolved['hand_size']} and "
                f"jokers={resolved['jokers']}, not {players}: the deal must leave a stock"
            )
    return resolved


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    if isinstance(value, int | np.integer) and not isinstance(value, bool) and low <= value <= high:
        return int(value)
    shown = printable(value if isinstance(value, np.integer) else repr(value), 40)
    raise ValueError(f"{name} must be a whole number from {low} to {high}, not {shown}")


def _checked(name: str, value: object, option: Option) -> Any:
    if isinstance(option.allowed, range):
        return whole_number(name, value, option.allowed[0], option.allowed[-1])
    plain = value.item() if isinstance(value, np.generic) else value
    plain = plain.strip().lower() if isinstance(plain, str) else plain
    if type(plain) is not type(option.default) or plain not in option.allowed:
        allowed = " or ".join(map(repr, option.allowed))
        raise ValueError(f"{name} must be {allowed}, not {printable(repr(value), 40)}")
    return plain


def resolve_seed(seed: object) -> int:
    """A checked seed, or a fresh one for None."""
    return secrets.randbits(63) if seed is None else whole_number("seed", seed, 0, SEED_LIMIT - 1)


def next_seed(seed: int) -> int:
    """The seed of the game that an environment deals after the game of `seed`."""
    seeds = np.array([resolve_seed(seed)], np.int64)
    next_seeds(seeds)
    return int(seeds[0])

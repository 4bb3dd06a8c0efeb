"""The flags that `rummy train` and `rummy exploit` share."""

import argparse
from collections.abc import Collection
from typing import Any

from rummy_agents.reference import Mixture
from rummy_training.commands._flags import add_flags, given
from rummy_training.commands._parser import Parser
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.defaults import BY_GAME, defaults_of
from rummy_training.learning.sources import recipes
from rummy_training.learning.values import stored


def add_training_flags(parser: Parser, skip: Collection[str] = ()) -> None:
    summary = f"a TOML file of settings, or a recipe: {', '.join(recipes())}"
    parser.add_argument("--config", metavar="FILE", help=summary)
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    title = "settings (they override the config)"
    add_flags(parser, TrainConfig, skip=("scheduled", *skip), title=title, defaults=defaults())


def training_arguments(args: argparse.Namespace) -> dict[str, Any]:
    return {"config": args.config, "progress": not args.quiet, **given(args, TrainConfig)}


def defaults() -> dict[str, str]:
    """Each setting's default in words, with those of the games that differ."""
    texts = {}
    for name, field in TrainConfig.model_fields.items():
        own = {game: defaults_of(game).get(name, field.default) for game in BY_GAME}
        others = [f"{_shown(x)} in {game}" for game, x in own.items() if x != field.default]
        if others or isinstance(field.default, Mixture):
            texts[name] = "; ".join([_shown(field.default), *others])
    return texts


def _shown(value: Any) -> str:
    if not isinstance(plain := stored(value), dict):
        return str(plain)
    return " ".join(plain if len(plain) == 1 else (f"{x}={n:g}" for x, n in plain.items()))

"""Fast environments with exact action masks for Double (American), Robbers' and Tiny Rummy."""

import sys

from rummy_env import gym as gym
from rummy_env import rules
from rummy_env.aec import env
from rummy_env.batch import BatchEnv
from rummy_env.cards import Card
from rummy_env.context import Context
from rummy_env.datasets import decisions
from rummy_env.game import Game, IllegalAction
from rummy_env.gym import opponents, seats
from rummy_env.history import history_planes
from rummy_env.melds import Meld, find_melds
from rummy_env.records import Record
from rummy_env.robbers.arrange import best_play
from rummy_env.rules import register
from rummy_env.seeds import game_seeds
from rummy_env.spaces import spec
from rummy_env.variant import Variant, restoring

__all__ = [
    "BatchEnv",
    "Card",
    "Context",
    "Game",
    "IllegalAction",
    "Meld",
    "Record",
    "Variant",
    "best_play",
    "decisions",
    "env",
    "find_melds",
    "game_seeds",
    "history_planes",
    "register",
    "spec",
]

for _variant in rules.BUILT_IN:
    register(_variant)

# Pickled envs and users' games up to release 0.2.0 name these modules by their former paths.
for _name, _module in {"opponents": opponents, "seats": seats, "placing": restoring}.items():
    sys.modules[f"{__name__}.{_name}"] = _module

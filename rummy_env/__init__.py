"""Fast environments with exact action masks for Double (American), Robbers' and Tiny Rummy."""

from rummy_env import gym as gym
from rummy_env import rules
from rummy_env.aec import env
from rummy_env.batch import BatchEnv, BatchStep
from rummy_env.cards import Card
from rummy_env.context import Context
from rummy_env.datasets import decisions
from rummy_env.game import Game, IllegalAction
from rummy_env.history import history_planes
from rummy_env.melds import Meld, find_melds
from rummy_env.records import Record
from rummy_env.registry import register
from rummy_env.robbers.arrange import best_play
from rummy_env.seeds import game_seeds
from rummy_env.spaces import spec
from rummy_env.variant import Variant

__all__ = [
    "BatchEnv",
    "BatchStep",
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

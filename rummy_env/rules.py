"""The rules of the built-in games."""

from rummy_env.american import DoubleRummy
from rummy_env.robbers import RobbersRummy
from rummy_env.tiny import TinyRummy

__all__ = ["VARIANTS"]

BUILT_IN = DoubleRummy(), RobbersRummy(), TinyRummy()
VARIANTS = tuple(variant.name for variant in BUILT_IN)

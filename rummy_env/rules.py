"""The games that come with the package."""

from rummy_env.american import DoubleRummy
from rummy_env.robbers import RobbersRummy
from rummy_env.variant import resolve_options

__all__ = ["VARIANTS", "resolve_options"]

BUILT_IN = DoubleRummy(), RobbersRummy()
VARIANTS = tuple(variant.name for variant in BUILT_IN)

"""The `search` agent of Robbers' Rummy."""

from functools import partial

from rummy_agents.robbers.expert import WEIGHTS
from rummy_agents.search.searcher import Search

# Hoarders decide nothing before the stock is empty. From then on playouts are short, and a
# critic's errors are larger than their noise.
preset = partial(
    Search,
    policy=WEIGHTS,
    opponents="heuristic",
    budget=96,
    anchor=0.5,
    rounds=None,
    max_stock=0,
)

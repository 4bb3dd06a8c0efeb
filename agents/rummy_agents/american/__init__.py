"""The hand-written agents of Double Rummy."""

from rummy_agents.american.greedy import GreedyAgent
from rummy_agents.american.heuristic import HeuristicAgent
from rummy_agents.american.playouts import AmericanSearch

AGENTS = {"greedy": GreedyAgent, "heuristic": HeuristicAgent, "search": AmericanSearch}

"""The hand-written agents of Double Rummy."""

from rummy_agents.american.greedy import GreedyAgent
from rummy_agents.american.heuristic import HeuristicAgent

AGENTS = {"greedy": GreedyAgent, "heuristic": HeuristicAgent}

"""The hand-written agents of Double Rummy."""

from rummy_agents.american.greedy import GreedyAgent
from rummy_agents.american.heuristic import HeuristicAgent
from rummy_agents.american.playouts import AmericanSearch
from rummy_agents.american.rollouts import finish_games
from rummy_agents.rollouts import COMPILED

AGENTS = {"greedy": GreedyAgent, "heuristic": HeuristicAgent, "search": AmericanSearch}
COMPILED[HeuristicAgent] = finish_games

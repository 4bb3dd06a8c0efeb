"""Agents for rummy-env. Each decides from observations and masks alone, a batch at a time."""

from rummy_agents.agent import Agent
from rummy_agents.checks import AnswerError
from rummy_agents.lineup import Lineup
from rummy_agents.reference import Mixture, Reference, make
from rummy_agents.registry import names, register
from rummy_agents.search.beliefs.fitting import train_belief
from rummy_agents.search.beliefs.model import Belief, belief
from rummy_agents.search.rollouts import rollout
from rummy_agents.search.searcher import Search
from rummy_agents.text import TextAgent

__all__ = [
    "Agent",
    "AnswerError",
    "Belief",
    "Lineup",
    "Mixture",
    "Reference",
    "Search",
    "TextAgent",
    "belief",
    "make",
    "names",
    "register",
    "rollout",
    "train_belief",
]

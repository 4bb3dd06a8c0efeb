"""The kinds of thing that can stand for an agent. `kinds` lists them."""

from rummy_agents.sources.base import AGENT_FILE, BEST_FILE, CODE_TEXT
from rummy_agents.sources.code import Code, Lost, Object
from rummy_agents.sources.stored import Checkpoint

__all__ = ["AGENT_FILE", "BEST_FILE", "CODE_TEXT", "Checkpoint", "Code", "Lost", "Object"]

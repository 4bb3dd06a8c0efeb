"""Play through plain text, for language models or anything else that reads and writes."""

from rummy_agents.text.agent import Exchange, TextAgent
from rummy_agents.text.prompts import moves_text, prompt, rules_text, view_text
from rummy_agents.text.puzzle import Puzzle, Reward, load_puzzles, save_puzzles
from rummy_agents.text.puzzle_games import puzzles
from rummy_agents.text.replies import read_reply

__all__ = [
    "Exchange",
    "Puzzle",
    "Reward",
    "TextAgent",
    "load_puzzles",
    "moves_text",
    "prompt",
    "puzzles",
    "read_reply",
    "rules_text",
    "save_puzzles",
    "view_text",
]

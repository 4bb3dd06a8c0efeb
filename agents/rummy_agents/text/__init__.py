"""Play through plain text, for language models or anything else that reads and writes."""

from rummy_agents.text.agent import TextAgent
from rummy_agents.text.prompts import moves_text, prompt, rules_text, view_text
from rummy_agents.text.replies import read_reply

__all__ = ["TextAgent", "moves_text", "prompt", "read_reply", "rules_text", "view_text"]

"""The agents at a table, and what they are called there."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import rummy_agents
from rummy_env import Game
from rummy_env._util.files import printable
from rummy_env.context import ask

STRENGTHS = {
    "random": "weakest; makes any legal move",
    "greedy": "easy; lays all that it can at once",
    "heuristic": "strong; the best hand-written player",
    "ppo": "strong; trained with the heuristic's advice",
    "selfplay": "strong; trained by self-play",
    "search": "strong and slow; plays its moves out",
    "expert": "strongest",
    "equilibrium": "cannot be exploited",
}
"""How the built-in agents are described to a person who chooses among them, the weakest first."""


def default_agent(variant: str) -> str:
    """`heuristic` if the game has one, else `greedy`, else `random`."""
    known = rummy_agents.names(variant)
    return next(name for name in ("heuristic", "greedy", "random") if name in known)


def built_in(variant: str) -> dict[str, str]:
    """The agents that a game knows by name, each with a description."""
    known = rummy_agents.names(variant)
    described = {name: f"{name}: {words}" for name, words in STRENGTHS.items() if name in known}
    return described | {name: name for name in known if name not in described}


def named(agents: Any) -> list[tuple[str, Any]]:
    """The name and reference of one agent, or of each in a list or in a dict by name."""
    if isinstance(agents, Mapping):
        return [(str(name)[:100], agent) for name, agent in agents.items()]
    listed = agents if isinstance(agents, list | tuple) else [agents] * (agents is not None)
    return [(_name(agent)[:100], agent) for agent in listed]


def labels(names: Sequence[str]) -> list[str]:
    """Names fit to show, with a letter after those that several have."""
    shown = [printable(name, 60) for name in names]
    copies = Counter(shown)
    return [
        f"{name} {chr(ord('A') + shown[:place].count(name))}" if copies[name] > 1 else name
        for place, name in enumerate(shown)
    ]


def free_label(name: str, taken: Sequence[str]) -> str:
    """A label for one who joins others, whose labels stay as they are."""
    shown = printable(name, 60)
    if shown not in map(without_letter, taken):
        return shown
    return next(label for letter in ascii_uppercase if (label := f"{shown} {letter}") not in taken)


def without_letter(label: str) -> str:
    """The name to which `labels` may have added a letter."""
    return re.sub(r" [A-Z]$", "", label)


def made(agents: Any, game: Game) -> dict[str, rummy_agents.Agent]:
    """Agents for this game, by label."""
    given = named(agents)
    built = [rummy_agents.make(agent, game.variant, **game.options) for _, agent in given]
    return dict(zip(labels([name for name, _ in given]), built, strict=True))


def choice(agent: rummy_agents.Agent, game: Game) -> int:
    return int(ask(agent, game.observation(), game.action_mask(), game.context))


def _name(agent: Any) -> str:
    if isinstance(agent, str | os.PathLike):
        return Path(agent).name
    player = getattr(agent, "player", agent) if isinstance(agent, rummy_agents.Agent) else agent
    return getattr(player, "__name__", type(player).__name__)

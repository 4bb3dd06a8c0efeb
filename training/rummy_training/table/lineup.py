"""The agents at a table, and what they are called there."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import rummy_agents
from rummy_env import Game
from rummy_env._util.files import printable
from rummy_env.context import ask


def default_agent(variant: str) -> str:
    """`heuristic` if the game has one, else `greedy`, else `random`."""
    known = rummy_agents.names(variant)
    return next(name for name in ("heuristic", "greedy", "random") if name in known)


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

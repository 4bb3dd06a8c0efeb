"""What agents make of a position: their probabilities and values, and how far they differ."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from rummy_agents import Agent
from rummy_env import Game, Record
from rummy_env._util.files import StrPath
from rummy_env.render.view import check_player
from rummy_training.coach.plans import choice
from rummy_training.coach.players import as_record
from rummy_training.table.names import made

__all__ = ["Decision", "compare"]


@dataclass(frozen=True)
class Decision:
    """One position, as some agents see it from the seat to move."""

    step: int
    """The number of actions before it."""
    turn: int
    """The number of turns completed."""
    seat: int
    played: str | None
    """The action that the record goes on with; None at its end."""
    probabilities: dict[str, dict[str, float]]
    """For each agent the chance of each legal action, the likeliest first."""
    values: dict[str, float | None]
    """The reward that each agent expects; None if it has no estimate."""

    @property
    def turn_number(self) -> int:
        """The turn as tables and replays show it, counted from 1."""
        return self.turn + 1

    @property
    def difference(self) -> float:
        """The largest total variation distance between two of the agents, from 0 to 1."""
        pairs = combinations(self.probabilities.values(), 2)
        return max((sum(abs(a[move] - b[move]) for move in a) / 2 for a, b in pairs), default=0.0)

    @property
    def favourites(self) -> dict[str, str]:
        """Each agent's likeliest action."""
        return {name: next(iter(chances)) for name, chances in self.probabilities.items()}


def compare(
    record: Record | Game | StrPath, agents: Any, *, seat: int | None = None
) -> list[Decision]:
    """Ask agents about each position of a game, or only about those in which `seat` is to move.

    `agents` is any agent, a list of them, or a dict by name. The decisions are in the game's order.
    """
    record = as_record(record)
    start = next(record.steps())
    check_player(start, seat)
    asked = made(agents, start)
    decisions = []
    for game, action in zip(record.steps(), [*record.actions, None], strict=True):
        if not game.is_over and seat in (None, game.current_player):
            played = None if action is None else game.action_name(game.action_index(action))
            decisions.append(decision(asked, game, played, follow=True))
    return decisions


def widest(decisions: list[Decision], most: int = 10) -> list[Decision]:
    """The turns in which the agents would move differently, each by its largest difference."""
    by_turn: dict[int, Decision] = {}
    for one in sorted(decisions, key=lambda one: -one.difference):
        if len(set(one.favourites.values())) > 1:
            by_turn.setdefault(one.turn, one)
    return list(by_turn.values())[:most]


def decision(
    agents: Mapping[str, Agent], game: Game, played: str | None = None, follow: bool = False
) -> Decision:
    """With `follow`, agents that may have a memory then see the position as if they played it."""
    probabilities, values = {}, {}
    seen = game.observation(), game.action_mask(), game.context
    for name, agent in agents.items():
        chances = agent.probabilities(*seen)
        value = agent.estimate_value(*seen)
        if follow and agent.history_length:
            move = choice(agent, game)
            if not agent.has_probabilities:  # Its move under the key that it remembers.
                chances = np.arange(len(chances)) == move
        likeliest = sorted(game.legal_actions(), key=lambda action: -float(chances[action]))
        probabilities[name] = {game.action_name(a): float(chances[a]) for a in likeliest}
        values[name] = None if value is None else float(value[0])
    return Decision(
        len(game.history), game.turn, game.current_player, played, probabilities, values
    )

"""What agents make of a position: their probabilities and values, and how far they differ."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from rummy_agents import Agent
from rummy_agents.asking import answer, probabilities_of
from rummy_env import Context, Game, Record
from rummy_env._util.files import StrPath
from rummy_env.render.view import check_player
from rummy_training.table.lineup import made
from rummy_training.table.typed import after_actions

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
    return [
        decision(
            asked, game, None if action is None else game.action_name(game.action_index(action))
        )
        for game, action in zip(record.steps(), [*record.actions, None], strict=True)
        if not game.is_over and seat in (None, game.current_player)
    ]


def widest(decisions: list[Decision], most: int = 10) -> list[Decision]:
    """Where the agents would make different moves, the largest difference first."""
    split = [one for one in decisions if len(set(one.favourites.values())) > 1]
    return sorted(split, key=lambda one: -one.difference)[:most]


def as_record(source: Record | Game | StrPath) -> Record:
    if isinstance(source, Game):
        return Record.of(source)
    return source if isinstance(source, Record) else Record.load(source)


def decision(agents: Mapping[str, Agent], game: Game, played: str | None = None) -> Decision:
    def context(length: int) -> Context:
        return game.context(length=length)[None]

    probabilities, values = {}, {}
    asked = game.observation()[None], game.action_mask()[None], context
    for name, agent in agents.items():
        row = np.ravel(probabilities_of(agent, *asked))
        value = answer(agent, "estimate_value", *asked)
        estimates = np.ravel(0.0 if value is None else value)
        if row.shape != game.action_mask().shape or estimates.size != 1:
            raise ValueError(f"{name} must give a probability an action and one value a row")
        if not np.all((row >= 0) & (row <= 1 + 1e-6) & np.isfinite(estimates)):
            raise ValueError(f"{name} must give probabilities from 0 to 1 and a finite value")
        if np.count_nonzero(row) == 1:  # An illegal move is refused here, with its reason.
            after_actions(game, [int(row.argmax())])
        likeliest = sorted(game.legal_actions(), key=lambda action: -row[action])
        probabilities[name] = {game.action_name(action): float(row[action]) for action in likeliest}
        values[name] = None if value is None else float(estimates[0])
    return Decision(
        len(game.history), game.turn, game.current_player, played, probabilities, values
    )

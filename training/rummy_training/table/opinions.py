"""What agents make of a position: their probabilities and values, and how far they differ."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from rummy_agents import Agent
from rummy_agents.references import Adopted
from rummy_env import Game, Record
from rummy_env._util.files import StrPath
from rummy_env.context import history_length
from rummy_env.game.pictures.view import check_player
from rummy_env.kernels.jit import Array
from rummy_training.table.lineup import choice, made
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
    probabilities, values = {}, {}
    for name, agent in agents.items():
        row, value = _probabilities(agent, game), _answer(agent, "estimate_value", game)
        estimates = np.ravel(0.0 if value is None else value)
        if row.shape != game.action_mask().shape or estimates.size != 1:
            raise ValueError(f"{name} must give a probability an action and one value a row")
        if not np.all((row >= 0) & (row <= 1 + 1e-6) & np.isfinite(estimates)):
            raise ValueError(f"{name} must give probabilities from 0 to 1 and a finite value")
        likeliest = sorted(game.legal_actions(), key=lambda action: -row[action])
        probabilities[name] = {game.action_name(action): float(row[action]) for action in likeliest}
        values[name] = None if value is None else float(estimates[0])
    return Decision(
        len(game.history), game.turn, game.current_player, played, probabilities, values
    )


def _probabilities(agent: Agent, game: Game) -> Array:
    """An agent that has only `act` gives its move the chance 1."""
    try:
        row = _answer(agent, "probabilities", game)
    except NotImplementedError:
        row = None
    if row is None:
        row = np.zeros(len(game.action_mask()))
        action = choice(agent, game)
        after_actions(game, [action])  # An illegal move is refused here, with its reason.
        row[action] = 1
    return np.ravel(row)


def _answer(agent: Agent, method: str, game: Game) -> Any:
    """Call a method for a batch of one, with the context if it names one; None if there is none."""
    function = getattr(agent.player if isinstance(agent, Adopted) else agent, method, None)
    if function is None:
        return None
    length, more = history_length(agent), {}
    if length and "context" in inspect.signature(function).parameters:
        more["context"] = game.context(length=length)[None]
    return function(game.observation()[None], game.action_mask()[None], **more)

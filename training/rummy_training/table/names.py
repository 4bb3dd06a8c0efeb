"""What the agents at a table are called, on the page and in the record."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any, NamedTuple

import rummy_agents
from rummy_agents.reference import Reference
from rummy_env import Game
from rummy_env._util.files import printable
from rummy_env.records import MAX_NAME_LENGTH
from rummy_training.coach.players import (
    THEN,
    built_in_player,
    labels,
    latest_players,
    without_letter,
)

STRENGTHS = {
    "random": "weakest; makes any legal move",
    "greedy": "easy; lays all that it can at once",
    "heuristic": "strong; the best hand-written player",
    "ppo": "strong; trained with the heuristic's advice",
    "selfplay": "strong; trained by self-play",
    "search": "strong and slow; plays its moves out",
    "expert": "strong; looks one draw ahead",
    "equilibrium": "cannot be exploited",
}
"""How the built-in agents are described to a person who chooses among them, the weakest first."""

_LONGEST_NAME = 100


def built_in(variant: str) -> dict[str, str]:
    """The agents that a game knows by name, each with a description."""
    known = rummy_agents.names(variant)
    described = {name: f"{name}: {words}" for name, words in STRENGTHS.items() if name in known}
    return described | {name: name for name in known if name not in described}


def named(agents: Any) -> list[tuple[str, Reference]]:
    """One agent, or each in a list or in a dict by name, with its name."""
    if isinstance(agents, Mapping) and "agent" not in agents:
        given = [(str(name), Reference.parse(agent)) for name, agent in agents.items()]
    else:
        listed = agents if isinstance(agents, list | tuple) else [] if agents is None else [agents]
        given = [(_label(reference), reference) for reference in map(Reference.parse, listed)]
    return [(name[:_LONGEST_NAME], reference) for name, reference in given]


def _label(reference: Reference) -> str:
    """Never that of a built-in agent for another, which a resumed game would mistake for it."""
    is_namesake = reference.label != reference.text and reference.label in rummy_agents.names()
    return f"my {reference.label}" if is_namesake else reference.label


def agent_name(label: str, reference: Reference) -> str:
    """The label, but a built-in agent's without the letter that it had in a record."""
    return reference.text if without_letter(label) == reference.text else label


def made(agents: Any, game: Game) -> dict[str, rummy_agents.Agent]:
    """Agents for this game, by label."""
    given = named(agents)
    built = [reference.build(game.variant, 0, **game.options) for _, reference in given]
    return dict(zip(labels([name for name, _ in given]), built, strict=True))


def free_label(name: str, taken: Sequence[str]) -> str:
    """A label for one who joins others, whose labels stay as they are."""
    shown = printable(name, 60)
    if shown not in map(without_letter, taken):
        return shown
    return next(label for letter in ascii_uppercase if (label := f"{shown} {letter}") not in taken)


def is_same(label: str, other: str) -> bool:
    return without_letter(label) == without_letter(other)


def recorded_opponents(
    names: Sequence[str] | None, seat: int, variant: str, argument: str
) -> dict[str, str] | None:
    """The built-in agents of a record's other seats. `argument` is how to name others."""
    players = latest_players(names)
    shown, agents = players[:seat] + players[seat + 1 :], []
    for label in shown:
        if (agent := built_in_player(label, variant)) is None:
            raise ValueError(
                f"the record's player '{printable(label, 60)}' is not a built-in agent: "
                f"say who plays with {argument}"
            )
        agents.append(agent)
    return dict(zip(labels(shown), agents, strict=True)) or None


class _Credit(NamedTuple):
    step: int
    """The first action that the player made in the seat."""
    seat: int
    name: str


class Credits:
    """Who has moved for each seat of one game. Sitting down without moving earns no mention."""

    def __init__(self, game: Game, earlier_names: Sequence[str] | None = None) -> None:
        firsts = {seat: step for step, (seat, _) in reversed(list(enumerate(game.history)))}
        self._credits = [
            _Credit(firsts[seat], seat, name)
            for seat, name in enumerate(earlier_names or ())
            if seat in firsts
        ]

    def note(self, game: Game, label: str) -> None:
        """The player with this label makes the game's next move."""
        seat, step = game.current_player, len(game.history)
        self._credits = [credit for credit in self._credits if credit.step < step]
        earlier = self._of(seat, step)
        if not earlier or not is_same(latest_players(earlier)[-1], label):
            self._credits.append(_Credit(step, seat, label))

    def names(self, game: Game, seated: Sequence[str]) -> list[str]:
        """For a record. A seat that has not moved yet has the label of who is `seated` there."""
        step = len(game.history)
        joined = (THEN.join(self._of(seat, step)) or label for seat, label in enumerate(seated))
        return [name[-MAX_NAME_LENGTH:] for name in joined]

    def _of(self, seat: int, steps: int) -> list[str]:
        return [one.name for one in self._credits if one.seat == seat and one.step < steps]

"""A person and some agents, for one deal or several. The terminal and the notebook both use it."""

import secrets
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

import rummy_agents
from rummy_env import Card, Game, IllegalAction, Meld, Record
from rummy_env._util.checks import next_seed, whole_number
from rummy_env._util.files import printable
from rummy_env.kernels.jit import Array
from rummy_env.records import MAX_NAME_LENGTH
from rummy_env.render.changes import rearrangement
from rummy_env.render.view import Snapshot, in_order
from rummy_env.variant import find_variant
from rummy_training.table.clicks import has_melds
from rummy_training.table.hints import Advice, advise
from rummy_training.table.lineup import (
    built_in,
    choice,
    default_agent,
    free_label,
    labels,
    made,
    named,
    without_letter,
)
from rummy_training.table.sight import is_same_turn, reveals

YOU = "you"
THEN = ", then "
"""Joins the names of those who played one seat in turn, such as in a game that was resumed."""

_Item = TypeVar("_Item")


class Result(NamedTuple):
    """How a deal ended for one seat."""

    name: str
    score: float
    total: float
    reason: str


def random_seed() -> int:
    """Short enough to be typed again."""
    return secrets.randbelow(10**9)


def latest_players(names: Sequence[str] | None) -> list[str]:
    """Who was the last to play each seat of a record."""
    return [name.rpartition(THEN)[2] for name in names or ()]


def own_seat(names: Sequence[str] | None) -> int:
    """Where the person sat in a record."""
    players = latest_players(names)
    return players.index(YOU) if YOU in players else 0


class Sitting:
    """The person has `seat` in `game`. With each deal, the first move passes to the next player.

    If `seeded`, each deal follows from the one before. Else a record tells nothing of the next.
    `earlier_names` says who has played `game` so far, which its record will go on saying.
    """

    def __init__(
        self,
        game: Game,
        seat: int,
        opponents: Any = None,
        hints: Any = None,
        seeded: bool = False,
        earlier_names: Sequence[str] | None = None,
    ) -> None:
        self.game, self.seat = game, whole_number("the seat", seat, 0, game.players - 1)
        default, others = default_agent(game.variant), game.players - 1
        given = named(default if opponents is None else opponents)
        if len(given) not in (1, others):
            raise ValueError(
                f"the opponents are one agent, or one for each other seat ({others}), "
                f"not {len(given)}"
            )
        given *= others // len(given)
        given.insert(self.seat, (YOU, "random"))  # That agent stands in for one that fails.
        self._brought = {name: agent for name, agent in given if name != YOU}
        self.names = [name for name, _ in given]
        self._agents = [self._made(agent, place) for place, (_, agent) in enumerate(given)]
        ((self.adviser_name, self.adviser),) = made(
            [default if hints is None else hints], game
        ).items()
        self._next_labels, earlier = labels(self.names), latest_players(earlier_names)
        self._recorded_names = _credited(game, earlier_names, self._next_labels)
        self._were_others = game.is_over and not all(map(_is_same, earlier, self.names))
        self.labels = labels(earlier) if self._were_others else list(self._next_labels)
        """What each seat is called. A player keeps the label from deal to deal."""
        self.deal = 1
        self.before: Snapshot | None = None
        """The cards as they lay when the person's latest turn began or ended."""
        self._tables: list[tuple[int, list[Meld]]] = []  # each turn since: its seat and first table
        self._seeded, self._carried = seeded, np.zeros(game.players)
        self._records: list[Record] = []
        self._counted: tuple[Record, Array] | None = None  # how this deal ended, if it is retried
        self._earlier: list[Game] = []  # the positions that `undo` may return to

    @property
    def is_my_turn(self) -> bool:
        return not self.game.is_over and self.game.current_player == self.seat

    @property
    def is_their_turn(self) -> bool:
        return not self.game.is_over and self.game.current_player != self.seat

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier)

    @property
    def record(self) -> Record:
        return Record.of(self.game, names=self._recorded_names)

    @property
    def records(self) -> list[Record]:
        """Of the deals that have ended."""
        if self._counted:
            return [*self._records, self._counted[0]]
        return [*self._records, self.record] if self.game.is_over else list(self._records)

    @property
    def totals(self) -> Array:
        """Each seat's running score."""
        totals: Array = self._carried + (self._counted[1] if self._counted else self.game.scores)
        return totals

    def check_turn(self) -> None:
        if self.game.is_over:
            raise IllegalAction("the deal is over")
        if self.is_their_turn:
            raise IllegalAction(f"it is the turn of {self.labels[self.game.current_player]}")

    def move_to(self, after: Game) -> list[Card]:
        """Take up the position after the person's moves, and return the cards that they drew."""
        before = self.game
        self._note_mover()
        self.game, revealed = after, reveals(before, after)
        can_undo = is_same_turn(before, after) and not revealed
        self._earlier = [*self._earlier, before] if can_undo else []
        gained = Counter(after.hand(self.seat)) - Counter(before.hand(self.seat))
        return list(gained.elements()) if revealed else []

    def undo(self) -> None:
        if not self._earlier:
            raise IllegalAction("a draw and a finished turn cannot be taken back")
        self.game = self._earlier.pop()

    def let_opponent_move(self, *, at_random: bool = False) -> None:
        """One action. If the agent fails, the game stays as it was."""
        agent = self._agents[self.seat if at_random else self.game.current_player]
        action = choice(agent, self.game)
        self._note_mover()
        self.game.step(action)

    def changes(self) -> list[tuple[int, str]]:
        """Each seat that has rearranged the table since `before`, and how."""
        tables = pairwise([*self._tables, (self.seat, self.game.table)])
        return [(seat, how) for (seat, a), (_, b) in tables if (how := rearrangement(a, b))]

    def candidates(self) -> dict[str, str]:
        """Who can be seated, with a description: the built-in agents and those given."""
        known = built_in(self.game.variant)
        return known | {name: printable(name, 60) for name in self._brought if name not in known}

    def seat_opponent(self, seat: int, name: str) -> None:
        """Let one of the `candidates` take over another seat's cards and score."""
        others = set(range(self.game.players)) - {self.seat}
        if seat not in others or name not in self.candidates():
            raise ValueError("that agent cannot take that seat")
        self._agents[seat] = self._made(self._brought.get(name, name), seat)
        self.names[seat] = name
        self._next_labels[seat] = free_label(
            name, [self._next_labels[other] for other in others - {seat}]
        )
        if not self.game.is_over:
            self.labels = list(self._next_labels)
            self._recorded_names = _credited(self.game, self._recorded_names, self.labels)

    def hint(self) -> list[Advice]:
        self.check_turn()
        return advise(self.adviser, self.game)

    def rules(self) -> str:
        wording = find_variant(self.game.variant).wording
        guide = wording.guide(self.game.options)
        return f"{wording.melds}\n{guide}" if has_melds(self.game) else guide

    def results(self) -> list[Result]:
        """For each seat, once the deal is over."""
        game, rules, results = self.game, find_variant(self.game.variant), []
        hands = [in_order(game.hand(seat)) for seat in range(game.players)]
        for seat, (label, score) in enumerate(zip(self.labels, game.scores.tolist(), strict=True)):
            reason = "nobody scores in a game that is stopped"
            if not game.truncated:
                reason = rules.wording.why_score(seat, hands, game.winners, game.rummy)
            results.append(Result(label, score, float(self.totals[seat]), reason))
        return results

    def retry(self, earlier: Record) -> None:
        """Go back in a finished deal, for practice. Its first result still counts."""
        self._counted = self._counted or (self.record, self.game.scores)
        self.game, self.before, self._tables, self._earlier = earlier.replay(), None, [], []
        self.labels = list(self._next_labels)
        self._recorded_names = _credited(self.game, self._recorded_names, self.labels)

    def next_deal(self) -> None:
        game = self.game
        if not game.is_over:
            raise IllegalAction("this deal is not over yet")
        self._records, self._carried = self.records, np.roll(self.totals, -1)
        if self._were_others:  # They played the deal that ended, so its scores do not carry over.
            self._carried, self._were_others = np.zeros(game.players), False
        self.names, self._next_labels = _passed_on(self.names), _passed_on(self._next_labels)
        self._recorded_names = self.labels = list(self._next_labels)
        self._agents, self.seat = _passed_on(self._agents), (self.seat - 1) % game.players
        seed = next_seed(game.seed) if self._seeded else random_seed()
        self.game, self.before = Game(game.variant, seed=seed, **game.options), None
        self.deal, self._tables, self._counted = self.deal + 1, [], None

    def _note_mover(self) -> None:
        was_mine = [seat == self.seat for seat, _ in self.game.history[-1:]]
        if self.before is None or was_mine != [self.is_my_turn]:
            self.before, self._tables = Snapshot.of(self.game), []
        if not self._tables or self._tables[-1][0] != self.game.current_player:
            self._tables.append((self.game.current_player, self.game.table))

    def _made(self, agent: Any, seat: int) -> rummy_agents.Agent:
        game = self.game
        return rummy_agents.make(agent, game.variant, seed=game.seed ^ seat, **game.options)


def _credited(game: Game, earlier: Sequence[str] | None, now: list[str]) -> Sequence[str] | None:
    """The names for a resumed game's record, which credit nobody with another's moves."""
    if game.is_over:
        return earlier
    moved, names = {seat for seat, _ in game.history}, list(now)
    for seat, (old, latest) in enumerate(zip(earlier or (), latest_players(earlier), strict=True)):
        if seat in moved:
            names[seat] = old if _is_same(latest, now[seat]) else f"{old}{THEN}{now[seat]}"
    return [name[-MAX_NAME_LENGTH:] for name in names]


def _is_same(label: str, other: str) -> bool:
    return without_letter(label) == without_letter(other)


def _passed_on(by_seat: Sequence[_Item]) -> list[_Item]:
    return [*by_seat[1:], by_seat[0]]

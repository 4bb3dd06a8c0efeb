"""A person and some agents, for one deal or several. The terminal and the notebook both use it."""

import copy
import secrets
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rummy_agents import Agent
from rummy_agents.reference import Mixture, Reference
from rummy_env import Card, Game, IllegalAction, Meld, Record
from rummy_env._util.checks import next_seed, whole_number
from rummy_env._util.files import printable
from rummy_env.kernels.jit import Array
from rummy_env.render.changes import rearrangement
from rummy_env.render.view import Snapshot, in_order
from rummy_env.variant import find_variant
from rummy_training.coach.moves import has_melds
from rummy_training.coach.plans import choice, continued
from rummy_training.coach.players import (
    YOU,
    default_adviser,
    default_opponent,
    labels,
    latest_players,
    own_seat,
)
from rummy_training.coach.reasons import Advice, move_by_move
from rummy_training.coach.sight import is_complete, reveals
from rummy_training.table.names import (
    Credits,
    agent_name,
    built_in,
    free_label,
    is_same,
    made,
    named,
    recorded_opponents,
)

_Item = TypeVar("_Item")


class Result(NamedTuple):
    """How a deal ended for one seat."""

    name: str
    score: float
    total: float
    reason: str


class _RealDeal(NamedTuple):
    """How a deal ended, while it is played again for practice."""

    game: Game
    record: Record
    labels: list[str]
    credits: Credits


def random_seed() -> int:
    """Short enough to be typed again."""
    return secrets.randbelow(10**9)


class Sitting:
    """The person has `seat` in `game`. With each deal, the first move passes to the next player.

    If `seeded`, each deal follows from the one before. Else a record tells nothing of the next.
    `earlier_names` says who has played `game` so far, which its record will go on saying.

    Only an opponent's real move is asked for under the keys of `game`, which stay through a deal.
    A hint is played on a copy, and so leaves the agents' memories as they are.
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
        given = _one_for_each(opponents, game)
        given.insert(self.seat, (YOU, Reference.parse("random")))  # For an agent that fails.
        self.names = [agent_name(label, reference) for label, reference in given]
        """The name of each seat's agent among the `candidates`."""
        self._brought = {agent_name(*both): both[1] for both in given if both[0] != YOU}
        self._agents = [self._made(agent, place) for place, (_, agent) in enumerate(given)]
        adviser = default_adviser(game.variant) if hints is None else hints
        ((self.adviser_name, self.adviser),) = made([adviser], game).items()
        self._next_labels, earlier = (
            labels([label for label, _ in given]),
            latest_players(earlier_names),
        )
        self._credits = Credits(game, earlier_names)
        self._ended_before = (game, earlier_names) if game.is_over else None
        self._were_others = game.is_over and not all(map(is_same, earlier, self.names))
        self.labels = labels(earlier) if self._were_others else list(self._next_labels)
        """What each seat is called. A player keeps the label from deal to deal."""
        self.deal = 1
        self.before: Snapshot | None = None
        """The cards as they lay when the person's latest turn began or ended."""
        self._tables: list[tuple[int, list[Meld]]] = []  # each turn since: its seat and first table
        self._seeded, self._carried = seeded, np.zeros(game.players)
        self._records: list[Record] = []
        self._real: _RealDeal | None = None
        self._earlier: list[Game] = []  # the positions that `undo` may return to
        if self.is_my_turn and game.history and game.start is not None:
            self._resume(Record.of(game))

    @classmethod
    def resumed(
        cls,
        record: Record,
        seat: int | None = None,
        opponents: Any = None,
        hints: Any = None,
        argument: str = "opponents=",
        deals: int = 1,
    ) -> "Sitting":
        """By default with the record's seats. `argument` is how to name other opponents."""
        game, names = record.replay(), record.names
        seat = whole_number(
            "the seat", own_seat(names) if seat is None else seat, 0, game.players - 1
        )
        if opponents is None:
            try:
                opponents = recorded_opponents(names, seat, game.variant, argument)
            except ValueError:
                if deals > 1 or not game.is_over:  # Else the deal is only looked at.
                    raise
        return cls(game, seat, opponents, hints, earlier_names=names)

    @property
    def is_my_turn(self) -> bool:
        return not self.game.is_over and self.game.current_player == self.seat

    @property
    def is_their_turn(self) -> bool:
        return not self.game.is_over and self.game.current_player != self.seat

    @property
    def is_practice(self) -> bool:
        return self._real is not None

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier)

    @property
    def record(self) -> Record:
        """Of the game on the table, which may be practice."""
        if self._ended_before and self.game is self._ended_before[0]:
            return Record.of(self.game, names=self._ended_before[1])
        return Record.of(self.game, names=self._credits.names(self.game, self.labels))

    @property
    def records(self) -> list[Record]:
        """Of the deals that have ended."""
        if self._real:
            return [*self._records, self._real.record]
        return [*self._records, self.record] if self.game.is_over else list(self._records)

    @property
    def totals(self) -> Array:
        """Each seat's running score."""
        totals: Array = self._carried + (self._real.game if self._real else self.game).scores
        return totals

    @property
    def players(self) -> list[str]:
        """Who played each seat, for a review: a built-in agent by its own name."""
        if self._were_others and not self._real:
            return latest_players(self.record.names)
        movers = latest_players(self.record.names) or self.labels
        return [
            self._brought[name].text if name in self._brought and is_same(name, mover) else mover
            for name, mover in zip(self.names, movers, strict=True)
        ]

    def check_turn(self) -> None:
        if self.game.is_over:
            raise IllegalAction("the deal is over")
        if self.is_their_turn:
            raise IllegalAction(f"it is the turn of {self.labels[self.game.current_player]}")

    def move_to(self, after: Game) -> list[Card]:
        """Make the person's moves that lead to a position, and return the cards that they drew."""
        self._note_mover()
        before, self.game = self.game, self.game.clone(same_keys=True)
        for _, action in after.history[len(before.history) :]:
            self.game.step(action)
        self._earlier = [] if is_complete(before, after) else [*self._earlier, before]
        gained = Counter(after.hand(self.seat)) - Counter(before.hand(self.seat))
        return list(gained.elements()) if reveals(before, after) else []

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
        self._agents[seat] = self._made(self._brought.get(name) or Reference.parse(name), seat)
        self.names[seat] = name
        self._next_labels[seat] = free_label(
            name, [self._next_labels[other] for other in others - {seat}]
        )
        if not self.game.is_over:
            self.labels = list(self._next_labels)

    def hint(self) -> list[Advice]:
        """The adviser's moves to the end of the turn, but not past a draw: that would be a peek."""
        self.check_turn()
        return move_by_move(self.game, continued(self.adviser, self.game))

    def rules(self) -> str:
        wording = find_variant(self.game.variant).wording
        guide = wording.guide(self.game.options)
        return f"{wording.melds}\n{guide}" if has_melds(self.game) else guide

    def results(self) -> list[Result]:
        """For each seat, once the deal is over."""
        game, wording, results = self.game, find_variant(self.game.variant).wording, []
        hands = [in_order(game.hand(seat)) for seat in range(game.players)]
        for seat, (label, score) in enumerate(zip(self.labels, game.scores.tolist(), strict=True)):
            reason = "nobody scores in a game that is stopped"
            if not game.truncated:
                reason = wording.why_score(seat, hands, game.winners, game.rummy)
            results.append(Result(label, score, float(self.totals[seat]), reason))
        return results

    def practise(self, earlier: Record) -> None:
        """Go back in a finished deal, and play on from there. Its first result still counts."""
        self._real = self._real or _RealDeal(self.game, self.record, self.labels, self._credits)
        self._credits, self.labels = copy.deepcopy(self._credits), list(self._next_labels)
        self.before, self._tables = None, []
        self._resume(earlier)

    def end_practice(self) -> None:
        if self._real:
            self.game, _, self.labels, self._credits = self._real
            self._real, self.before, self._tables, self._earlier = None, None, [], []

    def next_deal(self) -> None:
        if not (self.game.is_over or self._real):
            raise IllegalAction("this deal is not over yet")
        self.end_practice()
        game = self.game
        self._records, self._carried = self.records, np.roll(self.totals, -1)
        if self._were_others:  # They played the deal that ended, so its scores do not carry over.
            self._carried, self._were_others = np.zeros(game.players), False
        self.names, self._next_labels = _passed_on(self.names), _passed_on(self._next_labels)
        self._agents, self.seat = _passed_on(self._agents), (self.seat - 1) % game.players
        seed = next_seed(game.seed) if self._seeded else random_seed()
        self.game, self.before = Game(game.variant, seed=seed, **game.options), None
        self.labels, self._credits = list(self._next_labels), Credits(self.game)
        self.deal, self._tables = self.deal + 1, []

    def _resume(self, record: Record) -> None:
        """Take up a game in the person's turn, with what they can still take back."""
        self._earlier = []
        for game in record.steps():
            if self._earlier and is_complete(self._earlier[0], game):
                self._earlier = []
            is_last = len(game.history) == len(record.actions)
            if game.current_player == self.seat and not (game.loose or is_last):
                self._earlier.append(game.clone(same_keys=True))
        self.game = game

    def _note_mover(self) -> None:
        mover = self.game.current_player
        self._credits.note(self.game, self.labels[mover])
        was_mine = [seat == self.seat for seat, _ in self.game.history[-1:]]
        if self.before is None or was_mine != [self.is_my_turn]:
            self.before, self._tables = Snapshot.of(self.game), []
        if not self._tables or self._tables[-1][0] != mover:
            self._tables.append((mover, self.game.table))

    def _made(self, reference: Reference, seat: int) -> Agent:
        return reference.build(self.game.variant, self.game.seed ^ seat, **self.game.options)


def _one_for_each(opponents: Any, game: Game) -> list[tuple[str, Reference]]:
    """The name and the agent of each other seat. Shares are drawn once, by the deal's seed."""
    others = game.players - 1
    if Mixture.describes(opponents):
        mixture = Mixture.parse(opponents)
        (drawn,) = mixture.draw(np.random.default_rng(game.seed), 1, others)
        opponents = [list(mixture)[index] for index in drawn]
    given = named(default_opponent(game.variant) if opponents is None else opponents)
    if len(given) not in (1, others):
        raise ValueError(
            f"the opponents are one agent, or one for each other seat ({others}), not {len(given)}"
        )
    return given * (others // len(given))


def _passed_on(by_seat: Sequence[_Item]) -> list[_Item]:
    return [*by_seat[1:], by_seat[0]]

"""The review of one seat's game: its decisions, and how much of the result was play and luck."""

from collections.abc import Sequence
from typing import Any

from rummy_env import Game, Record
from rummy_env._util.checks import whole_number
from rummy_env._util.files import StrPath
from rummy_training.coach.judging import LEAST_SAMPLES, Coach, Judgement
from rummy_training.coach.moves import Plan
from rummy_training.coach.players import (
    as_record,
    built_in_player,
    default_opponent,
    default_policy,
    latest_players,
    own_seat,
)
from rummy_training.coach.report import Review
from rummy_training.coach.sight import is_complete
from rummy_training.coach.units import CHANCE
from rummy_training.progress import progress_bar

__all__ = ["Review", "review"]

MOST_DECISIONS = 1000
_AT_ONCE = 6
_WHOLE_GAMES = 8
"""A review plays about so many times `samples` games to their end, shared among its decisions."""
_TOO_SLOW_FOR_PLAYOUTS = ("expert", "search")


def review(
    record: Record | Game | StrPath,
    seat: int | None = None,
    *,
    policy: Any = None,
    opponents: Any = None,
    belief: Any = None,
    samples: int = 400,
    seed: int | None = 0,
    progress: bool = True,
) -> Review:
    """The expected result through a game, and the decisions that cost a seat most.

    Each move is judged only by what its player could see.

    Args:
        record: The game, finished or not, or its file.
        seat: By default the one in which you sat, or else seat 0.
        policy: The agent that proposes moves, and plays this seat in playouts. By default that is
            `selfplay`, and the move of `expert`, which gives the hints, is never called a mistake.
        opponents: The agent that plays the other seats in playouts, or a list with one for each,
            from the next seat on. By default the built-in agents that the record names, and
            `heuristic` for anybody else.
        belief: A `Belief`, its file, or `"uniform"`; by default the game's shipped one.
        samples: The most sampled games on which a figure is measured.
        seed: Fixes the sampled games.
        progress: Whether to show a progress bar.
    """
    record = as_record(record)
    settings = dict(policy=policy, opponents=opponents, belief=belief, samples=samples, seed=seed)
    reviewer = Reviewer(record, own_seat(record.names) if seat is None else seat, **settings)
    with progress_bar("decisions", reviewer.total, progress) as advance:
        while done := reviewer.advance():
            advance(done)
    return reviewer.review()


class Reviewer:
    """Works through a seat's decisions a few at a time, so that its caller can show progress.

    `players` names the agent in each seat, where the record's labels do not.
    """

    def __init__(
        self,
        record: Record,
        seat: int,
        players: Sequence[str] | None = None,
        opponents: Any = None,
        **settings: Any,
    ) -> None:
        self.record = record
        self._seat = whole_number("the seat", seat, 0, record.options["players"] - 1)
        self._decisions = _decisions(record, self._seat)
        if not self._decisions:
            raise ValueError(f"seat {seat} has made no decision in this game")
        self._assumed: list[str] = []
        if opponents is None:
            self._assumed = _stand_ins(record, self._seat, players or latest_players(record.names))
            opponents = self._assumed if len(set(self._assumed)) > 1 else self._assumed[:1]
        self._coach = Coach(self._decisions[0][0], opponents=opponents, **settings)
        self.judgements: list[Judgement] = []
        self.total = len(self._decisions)

    def advance(self) -> int:
        """Judge the next few decisions, and return their number; 0 once all are done."""
        steps = range(len(self.judgements), self.total)[:_AT_ONCE]
        if steps:
            games, plans = zip(*(self._decisions[n] for n in steps), strict=True)
            self.judgements += self._coach.judge(games, plans, list(map(self._whole_games, steps)))
        return len(steps)

    def review(self) -> Review:
        record, unit = self.record, self._coach.unit
        options = record.options | {"reward": unit.reward}
        end = Record(record.variant, options, record.seed, record.actions, record.position).replay()
        result = None
        if end.is_over and unit.name == CHANCE:
            result = 100 / len(end.winners) if self._seat in end.winners else 0.0
        elif end.is_over:
            result = round(unit.result(end.rewards[self._seat]), 6)
        return Review(record, self._seat, unit.name, self.judgements, result, tuple(self._assumed))

    def _whole_games(self, number: int) -> int:
        """The first decision gets the most, since the luck is counted from it."""
        samples = self._coach.samples
        share = max(_WHOLE_GAMES * samples // self.total, LEAST_SAMPLES)
        return samples if number == 0 else min(share, samples)


def _stand_ins(record: Record, seat: int, names: Sequence[str]) -> list[str]:
    """Who plays the other seats in playouts, from the next seat on."""
    variant, players = record.variant, record.options["players"]
    found = []
    for other in ((seat + offset) % players for offset in range(1, players)):
        name = built_in_player(names[other], variant) if names else None
        if name in _TOO_SLOW_FOR_PLAYOUTS:
            name = default_policy(variant)
        found.append(name or default_opponent(variant))
    return found


def _decisions(record: Record, seat: int) -> list[tuple[Game, Plan]]:
    """Each position in which the seat began a plan that had a choice in it, and that plan."""
    found: list[tuple[Game, Plan]] = []
    start, has_choice = None, False
    for game in record.steps():
        if start and is_complete(start, game):
            if has_choice:
                plan = tuple(action for _, action in game.history[len(start.history) :])
                found.append((start, plan))
            start, has_choice = None, False
        if not game.is_over and game.current_player == seat:
            start, has_choice = start or game.clone(), has_choice or len(game.legal_actions()) > 1
        if len(found) > MOST_DECISIONS:
            raise ValueError(f"a review takes at most {MOST_DECISIONS:,} decisions of one seat")
    return found

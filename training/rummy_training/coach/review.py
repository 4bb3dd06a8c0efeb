"""The review of one seat's game: its verdicts, and how much of the result was play and luck."""

import math
from dataclasses import astuple, dataclass, fields
from typing import Any

from rummy_env import Game, Record
from rummy_env._util.checks import whole_number
from rummy_env.extras import require
from rummy_training.coach import report
from rummy_training.coach.judging import Coach, Verdict
from rummy_training.coach.plans import Plan
from rummy_training.table.sight import is_complete

__all__ = ["Review"]

MOST_DECISIONS = 1000
_AT_ONCE = 4


@dataclass(frozen=True, repr=False)
class Review:
    """What `review` returns. In a finished game, `result` is `start + play + luck`."""

    record: Record
    seat: int
    unit: str
    """`"score"` or `"win %"`: what every figure measures."""
    verdicts: list[Verdict]
    result: float | None
    """None if the game is not over."""

    @property
    def decisions(self) -> Any:
        """A DataFrame with a row for each decision, in the game's order."""
        columns = [field.name for field in fields(Verdict)]
        frame = require("pandas", "tournament").DataFrame
        return frame(list(map(astuple, self.verdicts)), columns=columns)

    @property
    def mistakes(self) -> Any:
        """The decisions that were clearly worse than their alternative, the costliest first."""
        table = self.decisions
        table = table[table.pop("is_mistake").astype(bool)].rename(
            columns={"alternative": "better"}
        )
        return table.sort_values("loss", ascending=False, kind="stable", ignore_index=True)

    @property
    def start(self) -> float:
        """The expected result of the better move in the first decision."""
        return self.verdicts[0].expected + max(self.verdicts[0].loss, 0)

    @property
    def play(self) -> float:
        """What the mistakes cost together, as a negative number."""
        return 0.0 - math.fsum(one.loss for one in self.verdicts if one.is_mistake)

    @property
    def luck(self) -> float:
        """All other change: the draws, the others' moves, and errors too small to be clear."""
        end = self.verdicts[-1].expected if self.result is None else self.result
        return end - self.start - self.play

    def before(self, step: int) -> Record:
        """The game up to a decision's `step`. Give it to `play` to try another move."""
        record = self.record
        actions = record.actions[: whole_number("step", step, 0, len(record.actions))]
        return Record(
            record.variant,
            record.options,
            record.seed,
            actions,
            record.position,
            names=record.names,
        )

    def to_html(self) -> str:
        """A self-contained page, with the position of each of the costliest mistakes."""
        return report.page(self)

    def _repr_html_(self) -> str:
        return report.fragment(self, pictures=False)

    def __repr__(self) -> str:
        return report.text(self)


class Reviewer:
    """Works through a seat's decisions a few at a time, so that its caller can show progress."""

    def __init__(self, record: Record, seat: int, **settings: Any) -> None:
        self._record = record
        self._seat = whole_number("the seat", seat, 0, record.options["players"] - 1)
        self._decisions = _decisions(record, self._seat)
        if not self._decisions:
            raise ValueError(f"seat {seat} has made no decision in this game")
        self._coach = Coach(self._decisions[0][0], **settings)
        self.verdicts: list[Verdict] = []
        self.total = len(self._decisions)

    def advance(self) -> int:
        """Judge the next few decisions, and return their number; 0 once all are done."""
        if part := self._decisions[len(self.verdicts) :][:_AT_ONCE]:
            self.verdicts += self._coach.judge(*zip(*part, strict=True))
        return len(part)

    def review(self) -> Review:
        record, coach = self._record, self._coach
        options = record.options | {"reward": coach.reward}
        end = Record(record.variant, options, record.seed, record.actions, record.position).replay()
        result = round(coach.shown(end.rewards[self._seat]), 6) if end.is_over else None
        return Review(record, self._seat, coach.unit, self.verdicts, result)


def _decisions(record: Record, seat: int) -> list[tuple[Game, Plan]]:
    """Each position in which the seat began a plan that had a choice in it, and that plan."""
    found: list[tuple[Game, Plan]] = []
    start, has_choice = None, False
    for game in record.steps():
        if start and is_complete(start, game):
            plan = tuple(action for _, action in game.history[len(start.history) :])
            found += [(start, plan)] * has_choice
            start, has_choice = None, False
        if not game.is_over and game.current_player == seat:
            start, has_choice = start or game.clone(), has_choice or len(game.legal_actions()) > 1
        if len(found) > MOST_DECISIONS:
            raise ValueError(f"a review takes at most {MOST_DECISIONS:,} decisions of one seat")
    return found

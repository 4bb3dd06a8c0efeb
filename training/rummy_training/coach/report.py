"""`Review`: the figures of a review, and what it says."""

import math
from dataclasses import astuple, dataclass, fields
from functools import partial
from typing import TYPE_CHECKING

from rummy_env import Record
from rummy_env._util.checks import whole_number
from rummy_env.extras import extra
from rummy_env.render import to_svg
from rummy_env.render.view import counted, seat_label
from rummy_env.variant import find_variant
from rummy_training.coach.chart import Point, chart, curve, without_mistake
from rummy_training.coach.judging import Judgement
from rummy_training.coach.players import outcome, seat_labels
from rummy_training.coach.units import CHANCE, figure, measured, points, signed, with_interval
from rummy_training.reports.document import (
    Cell,
    Document,
    Folded,
    Heading,
    Number,
    Part,
    Picture,
    Table,
    in_text,
    on_page,
)
from rummy_training.reports.report import Report
from rummy_training.statistics.estimate import Estimate

if TYPE_CHECKING:
    import pandas as pd

_MOST_PICTURES, _CLOSE_CALLS, _LEAST_CLOSE_CALL = 10, 3, 0.05


@dataclass(frozen=True, repr=False)
class Review(Report):
    """What `review` returns. In a finished game, `result` is `start + play + luck`."""

    record: Record
    seat: int
    unit: str
    """`"score"` or `"win %"`: what every figure measures."""
    verdicts: list[Judgement]
    """One for each decision, in the game's order."""
    result: float | None
    """None if the game is not over."""
    assumed_opponents: tuple[str, ...]
    """Who played the other seats in playouts, from the next one on. Empty if you named them."""

    @property
    def decisions(self) -> "pd.DataFrame":
        """The verdicts as a DataFrame."""
        with extra("tournament"):
            import pandas as pd

        columns = [field.name for field in fields(Judgement)]
        return pd.DataFrame(list(map(astuple, self.verdicts)), columns=columns)

    @property
    def mistakes(self) -> "pd.DataFrame":
        """The decisions that were clearly worse than their alternative, the costliest first."""
        table = self.decisions.rename(columns={"alternative": "better"})
        table = table[table.pop("is_mistake").astype(bool)]
        return table.sort_values("loss", ascending=False, kind="stable", ignore_index=True)

    @property
    def start(self) -> float:
        """The result that was to be expected before the first decision."""
        return without_mistake(self.verdicts[0], self.unit)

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

    def document(self) -> Document:
        who, mistakes = seat_label(self.seat, self.record.names), costliest(self)
        picture = partial(chart, course(self), self.verdicts, mistakes, self.unit)
        parts: list[Part] = [
            "\n".join(summary(self)),
            Picture("The expected result through the game", picture, 640),
        ]
        for number, one in enumerate(mistakes, 1):
            parts += _mistake(self, number, one)
        if close := close_calls(self):
            parts.append(in_text(Heading("Small or unclear losses"), _table(close, self.unit)))
        parts.append(Folded("Every decision", [_table(self.verdicts, self.unit)]))
        title = f"Review of {who} in {find_variant(self.record.variant).title}"
        return Document(title, [*parts, "\n".join(method(self))])


def costliest(review: Review) -> list[Judgement]:
    """The mistakes."""
    return sorted((one for one in review.verdicts if one.is_mistake), key=lambda one: -one.loss)


def close_calls(review: Review) -> list[Judgement]:
    """The few largest losses that are no mistakes, apart from the adviser's own moves."""
    others = (one for one in review.verdicts if not (one.is_mistake or one.is_hint))
    losses = (one for one in others if one.loss >= _LEAST_CLOSE_CALL)
    return sorted(losses, key=lambda one: -one.loss)[:_CLOSE_CALLS]


def worth_showing(review: Review) -> list[Judgement]:
    return costliest(review) + close_calls(review)


def course(review: Review) -> list[Point]:
    """The expected result at each decision, and the result."""
    found = curve(review.verdicts, review.unit)
    if (result := review.result) is not None:
        found.append(Point(len(review.record.actions), result, result, result))
    return found


def summary(review: Review) -> list[str]:
    """Who won, and what led from the expected result to the real one."""
    unit, count = review.unit, len(costliest(review))

    def result(value: float) -> str:
        return figure(value, unit) if unit == CHANCE else f"{figure(value, unit)} points"

    def amount(value: float) -> str:
        return f"{signed(abs(value)).lstrip('+')} {points(unit)}"

    start = f"The expected {measured(unit)} began at {result(review.start)}"
    end = "." if review.result is None else f", and the result was {result(review.result)}."
    mistakes = f"{'was' if count == 1 else 'were'} {counted(count, 'clear mistake')}"
    cost = f", which cost {amount(review.play)}{' together' if count > 1 else ''}" if count else ""
    luck = "added" if review.luck >= 0 else "took away"
    lines = [
        outcome(review.record.replay(), seat_labels(review.record)),
        start + end,
        f"In {counted(len(review.verdicts), 'decision')} there {mistakes}{cost}.",
        f"Luck and the others' play {luck} {amount(review.luck)}.",
    ]
    if unit == CHANCE and max(-review.play, abs(review.luck)) > 100:
        lines.append("Such sums can pass 100, since a chance that was lost can come back.")
    return lines


def method(review: Review) -> list[str]:
    """What the figures are, and what they assume."""
    lines = [
        f"A move's figure is its change of the expected {measured(review.unit)}, "
        f"in {points(review.unit)}, with a 95% interval."
    ]
    if assumed := review.assumed_opponents:
        names = ", ".join(assumed) if len(set(assumed)) > 1 else assumed[0]
        lines.append(f"The others are taken to play like {names}.")
    return lines


def explanation(one: Judgement) -> list[str]:
    """Why a move was worse than its alternative, as far as simple facts tell."""
    lines = [f"Against it: {one.drawback}."] if one.drawback else []
    other = "Better" if one.is_mistake else "No clear mistake. The best other move"
    lines.append(f"{other}: {one.alternative}" + (f" ({one.reason})." if one.reason else "."))
    if not (one.drawback or one.reason):
        lines.append("No simple fact tells the two apart; only the playouts do.")
    return lines


def _mistake(review: Review, number: int, one: Judgement) -> list[Part]:
    def position() -> str:
        return to_svg(review.before(one.step).replay(), review.seat, names=review.record.names)

    heading = f"{number}. Turn {one.turn_number}: {one.played}, {with_interval(one.change)}"
    parts: list[Part] = [Heading(heading), "\n".join(explanation(one))]
    if number <= _MOST_PICTURES:
        parts.append(on_page(Picture("The position before the move", position, 760)))
    return parts


def _table(verdicts: list[Judgement], unit: str) -> Table:
    style = ".0f" if unit == CHANCE else "+.0f"
    rows: list[dict[str, Cell]] = [
        {
            "turn": str(one.turn_number),
            "move": one.played + (" (mistake)" if one.is_mistake else ""),
            "change": Number(one.change) if one.alternative else "",
            "best other move": one.alternative,
            f"expected {unit}": Number(Estimate(one.expected, one.low, one.high), style),
        }
        for one in verdicts
    ]
    return Table.of(rows)

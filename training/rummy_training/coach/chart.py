"""The expected result through a reviewed game, as points and as a picture."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rummy_training.coach.judging import Judgement
from rummy_training.coach.units import measured, within_limits

_WIDTH, _HEIGHT, _LEFT, _BOTTOM, _MARGIN = 520, 220, 44, 38, 12


class Point(NamedTuple):
    step: int
    expected: float
    low: float
    high: float


def without_mistake(one: Judgement, unit: str) -> float:
    """The result that was to be expected before the move."""
    return within_limits(one.expected + one.loss, unit) if one.is_mistake else one.expected


def curve(verdicts: Sequence[Judgement], unit: str) -> list[Point]:
    """A point for each decision, and two for a mistake, which is a vertical drop."""
    points = []
    for one in verdicts:
        figures = one.expected, one.low, one.high
        if one.is_mistake:
            points.append(Point(one.step, *(within_limits(x + one.loss, unit) for x in figures)))
        points.append(Point(one.step, *figures))
    return points


def chart(
    points: Sequence[Point], verdicts: Sequence[Judgement], mistakes: Sequence[Judgement], unit: str
) -> str:
    """As SVG. The mistakes are numbered in the order given."""
    lowest, highest = min(0, *(p.low for p in points)), max(1, *(p.high for p in points))
    power = 10 ** math.floor(math.log10((highest - lowest) / 5))
    tick = next(power * n for n in (1, 2, 5, 10) if power * n * 6 >= highest - lowest)
    last, floor = max(points[-1].step, 1), _HEIGHT - _BOTTOM

    def x(step: float) -> float:
        return round(_LEFT + _MARGIN + (_WIDTH - _LEFT - 2 * _MARGIN) * step / last, 1)

    def y(value: float) -> float:
        return round(floor - (floor - _MARGIN) * (value - lowest) / (highest - lowest), 1)

    line = " ".join(f"{x(point.step)},{y(point.expected)}" for point in points)
    edges = [(p.step, p.low) for p in points] + [(p.step, p.high) for p in reversed(points)]
    band = " ".join(f"{x(step)},{y(value)}" for step, value in edges)

    parts = ['<rect width="100%" height="100%" fill="#fff"/>']
    for value in (n * tick for n in range(math.ceil(lowest / tick), int(highest // tick) + 1)):
        ink = "#e3e6ea" if value else "#8a8f98"
        parts.append(f'<path d="M{_LEFT} {y(value)}H{_WIDTH}" stroke="{ink}"/>')
        parts.append(f'<text x="{_LEFT - 4}" y="{y(value) + 4}" text-anchor="end">{value:g}</text>')
    parts.append(f'<polygon points="{band}" fill="#1f6f54" opacity=".15"/>')
    parts.append(f'<polyline points="{line}" fill="none" stroke="#1f6f54" stroke-width="2"/>')
    turns = [*{one.turn_number: one.step for one in verdicts[::-1]}.items()][::-1]
    for turn, step in turns[:: math.ceil(len(turns) / 10)]:
        parts.append(f'<text x="{x(step)}" y="{floor + 16}">{turn}</text>')
    for number, one in reversed([*enumerate(mistakes, 1)]):
        at, top, foot = x(one.step), y(without_mistake(one, unit)), y(one.expected)
        parts.append(f'<path d="M{at} {top}V{foot}" stroke="#c8262f" stroke-width="3"/>')
        parts.append(f'<circle cx="{at}" cy="{foot}" r="8" fill="#c8262f"/>')
        parts.append(f'<text x="{at}" y="{foot + 4}" fill="#fff" font-size="11">{number}</text>')
    caption = f"expected {measured(unit)} by turn, with its 95% interval; mistakes in red"
    parts.append(f'<text x="{_WIDTH / 2}" y="{_HEIGHT - 4}">{caption}</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" fill="#545b64" '
        f'font-family="sans-serif" font-size="12" text-anchor="middle">{"".join(parts)}</svg>'
    )

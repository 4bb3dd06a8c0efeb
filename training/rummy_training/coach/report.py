"""A review in words, as a chart and as a web page."""

import base64
import math
import textwrap
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from rummy_env.render import to_svg
from rummy_env.render.view import counted, seat_label
from rummy_env.variant import find_variant
from rummy_training.coach.judging import Verdict

MOST_PICTURES = 10
_CLOSE_CALLS = 3
_WIDTH, _HEIGHT, _LEFT, _BOTTOM, _MARGIN = 520, 220, 44, 38, 12


def figure(value: float, unit: str) -> str:
    return f"{value:.0f}%" if unit == "win %" else signed(value)


def signed(value: float) -> str:
    return f"{round(value):+d}" if abs(value) >= 9.95 else f"{round(value, 1) + 0:+.1f}"


def title(review: Any) -> str:
    who = seat_label(review.seat, review.record.names)
    return f"Review of {who} in {find_variant(review.record.variant).title}"


def summary(review: Any) -> str:
    count, unit = len(costliest(review)), review.unit
    what, points = (
        ("chance of winning", "percentage points") if "%" in unit else ("score", "points")
    )
    cost = f", which cost {-review.play:.0f} {points}" * bool(count)
    end = "" if review.result is None else f" The result was {figure(review.result, unit)}."
    return (
        f"The expected {what} began at {figure(review.start, unit)}. "
        f"In {counted(len(review.verdicts), 'decision')} there "
        f"{'was' if count == 1 else 'were'} {counted(count, 'clear mistake')}{cost}. "
        f"Luck and the others' play made {signed(review.luck)}.{end}"
    )


def costliest(review: Any, clear: bool = True) -> list[Verdict]:
    """The mistakes, or else the few largest losses that are not clear."""
    found = [one for one in review.verdicts if one.is_mistake == clear]
    found = [one for one in found if clear or one.loss >= 0.05]
    return sorted(found, key=lambda one: -one.loss)[: None if clear else _CLOSE_CALLS]


def loss(one: Verdict) -> str:
    return f"{signed(-one.loss)} [{signed(-one.loss_high)}, {signed(-one.loss_low)}]"


def curve(review: Any) -> list[list[float]]:
    """The step, expected result and interval at each decision. A mistake is a vertical drop."""
    points = []
    for one in review.verdicts:
        for lift in [one.loss] * one.is_mistake + [0]:
            points.append([one.step, one.expected + lift, one.low + lift, one.high + lift])
    return points + [[len(review.record.actions), *[review.result] * 3]] * (
        review.result is not None
    )


def text(review: Any) -> str:
    lines = [title(review), textwrap.fill(summary(review), 88)]
    for number, one in enumerate(costliest(review), 1):
        lines += ["", f"{number}. turn {one.turn_number}: {one.played}   {loss(one)}"]
        better = f"better: {one.alternative}" + f" ({one.reason})" * bool(one.reason)
        lines.append(textwrap.fill(better, 88, initial_indent="   ", subsequent_indent="     "))
    if close := costliest(review, clear=False):
        lines += ["", "Small or unclear losses:"]
        lines += [
            f"   turn {one.turn_number}: {one.played}   {loss(one)} against {one.alternative}"
            for one in close
        ]
    return "\n".join(lines)


def page(review: Any) -> str:
    shell = Template(files(__package__).joinpath("review.html").read_text("utf-8"))
    return shell.substitute(title=escape(title(review)), body=fragment(review, pictures=True))


def fragment(review: Any, pictures: bool) -> str:
    parts = [_tag("h2", title(review)), _tag("p", summary(review))]
    parts.append(_image(_chart(review), "The expected result through the game", 640))
    for number, one in enumerate(costliest(review), 1):
        parts.append(_tag("h3", f"{number}. Turn {one.turn_number}: {one.played}"))
        why = f" ({one.reason})" * bool(one.reason)
        parts.append(f"<p>Better: {_tag('b', one.alternative)}{escape(why)}.</p>")
        parts.append(_tag("p", f"The move changed the expected {review.unit} by {loss(one)}."))
        if pictures and number <= MOST_PICTURES:
            game = review.before(one.step).replay()
            picture = to_svg(game, review.seat, names=review.record.names)
            parts.append(_image(picture, "The position before the move", 760))
    rows = [("turn", "move", f"expected {review.unit}", "best other move", "lead over it")]
    for one in review.verdicts:
        lead = loss(one) + " mistake" * one.is_mistake if one.alternative else ""
        expected = figure(one.expected, review.unit)
        rows.append((str(one.turn_number), one.played, expected, one.alternative, lead))
    cells = ("".join(_tag("td" if n else "th", cell) for cell in row) for n, row in enumerate(rows))
    table = f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
    parts.append(f"<details><summary>Every decision</summary>{table}</details>")
    return "\n".join(parts)


def _tag(name: str, content: str) -> str:
    return f"<{name}>{escape(content)}</{name}>"


def _image(svg: str, description: str, width: int) -> str:
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
    return f'<img src="{source}" alt="{description}" width="{width}" style="max-width:100%">'


def _chart(review: Any) -> str:
    points, verdicts = curve(review), review.verdicts
    lowest, highest = min(0, *(p[2] for p in points)), max(1, *(p[3] for p in points))
    power = 10 ** math.floor(math.log10((highest - lowest) / 5))
    tick = next(power * n for n in (1, 2, 5, 10) if power * n * 6 >= highest - lowest)
    last, floor = max(points[-1][0], 1), _HEIGHT - _BOTTOM

    def x(step: float) -> float:
        return round(_LEFT + _MARGIN + (_WIDTH - _LEFT - 2 * _MARGIN) * step / last, 1)

    def y(value: float) -> float:
        return round(floor - (floor - _MARGIN) * (value - lowest) / (highest - lowest), 1)

    def line(column: int, order: int = 1) -> str:
        return " ".join(f"{x(point[0])},{y(point[column])}" for point in points[::order])

    parts = ['<rect width="100%" height="100%" fill="#fff"/>']
    for value in (n * tick for n in range(math.ceil(lowest / tick), int(highest // tick) + 1)):
        ink = "#e3e6ea" if value else "#8a8f98"
        parts.append(f'<path d="M{_LEFT} {y(value)}H{_WIDTH}" stroke="{ink}"/>')
        parts.append(f'<text x="{_LEFT - 4}" y="{y(value) + 4}" text-anchor="end">{value:g}</text>')
    parts.append(f'<polygon points="{line(2)} {line(3, -1)}" fill="#1f6f54" opacity=".15"/>')
    parts.append(f'<polyline points="{line(1)}" fill="none" stroke="#1f6f54" stroke-width="2"/>')
    turns = [*{one.turn_number: one.step for one in verdicts[::-1]}.items()][::-1]
    for turn, step in turns[:: math.ceil(len(turns) / 10)]:
        parts.append(f'<text x="{x(step)}" y="{floor + 16}">{turn}</text>')
    for number, one in reversed([*enumerate(costliest(review), 1)]):
        at, top, foot = x(one.step), y(one.expected + one.loss), y(one.expected)
        parts.append(f'<path d="M{at} {top}V{foot}" stroke="#c8262f" stroke-width="3"/>')
        parts.append(f'<circle cx="{at}" cy="{foot}" r="8" fill="#c8262f"/>')
        parts.append(f'<text x="{at}" y="{foot + 4}" fill="#fff" font-size="11">{number}</text>')
    caption = f"expected {review.unit} by turn, with its 95% interval; mistakes in red"
    parts.append(f'<text x="{_WIDTH / 2}" y="{_HEIGHT - 4}">{caption}</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" fill="#545b64" '
        f'font-family="sans-serif" font-size="12" text-anchor="middle">{"".join(parts)}</svg>'
    )

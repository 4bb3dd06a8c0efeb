"""Figures as tables of text, which a terminal, a notebook and a report all show."""

import io
import math
from typing import Any

from rummy_env.extras import require

Cells = list[list[str]]  # The first row is the header. A column without a title holds intervals.
Parts = list[str | Cells]  # paragraphs and tables

TOO_FEW = "too few deals"


def number(value: float, style: str) -> str:
    sign, digits = style.split(".")
    return "-" if math.isnan(value) else format(value, f"{sign}z.{digits}")


def interval(low: float, high: float, style: str) -> str:
    if math.isnan(low) or math.isnan(high):
        return ""
    if math.isinf(low) and math.isinf(high):
        return f"[{TOO_FEW}]"
    return f"[{number(low, style)}, {number(high, style)}]"


def precise(style: str, low: float, high: float) -> str:
    """The style with a second decimal for a narrow interval, as scores in Tiny Rummy have."""
    return style.replace(".1f", ".2f") if 0 < high - low < 0.5 else style


def figure(value: float, low: float, high: float, style: str, scale: int = 1) -> list[str]:
    """Two cells: a figure and its interval."""
    style = precise(style, scale * low, scale * high)
    return [number(scale * value, style), interval(scale * low, scale * high, style)]


def estimate(row: Any, value: str, prefix: str, style: str, scale: int = 1) -> list[str]:
    """The same for a row whose interval is in its columns `prefix`_low and `prefix`_high."""
    return figure(row[value], row[f"{prefix}_low"], row[f"{prefix}_high"], style, scale)


def milliseconds(seconds: float) -> str:
    return number(1000 * seconds, ".0f" if seconds >= 0.1 else ".3f")


def as_text(parts: Parts) -> str:
    return "\n\n".join(part if isinstance(part, str) else aligned(part) for part in parts if part)


def aligned(cells: Cells) -> str:
    """Columns that line up, also when a label has wide characters."""
    table = require("rich.table", "tournament").Table(
        box=None, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for place, title in enumerate(cells[0]):
        table.add_column(title, justify="right" if place and title else "left", no_wrap=True)
    for row in cells[1:]:
        table.add_row(*row)
    output = io.StringIO()
    plain = {"markup": False, "emoji": False, "color_system": None, "force_jupyter": False}
    require("rich.console", "tournament").Console(file=output, width=1000, **plain).print(table)
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())

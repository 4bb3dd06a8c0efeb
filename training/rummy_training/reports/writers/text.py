"""A document for a terminal."""

import unicodedata

from rummy_env._util.files import printable
from rummy_training.reports.document import (
    Callout,
    Code,
    Document,
    Heading,
    Number,
    Table,
    shown,
)


def write(document: Document) -> str:
    text, gap = _safe(document.title), "\n"
    for part in shown(document.parts, "text"):
        match part:
            case str():
                block = _safe(part)
            case Heading() | Callout() | Code():
                block = _safe(part.text)
            case Table():
                block = _table(part)
            case _:
                continue
        text += (gap if isinstance(part, str) else "\n\n") + block
        gap = "\n" if isinstance(part, Heading) else "\n\n"
    return text.lstrip("\n")


def width(text: str) -> int:
    """The number of a terminal's columns that a text fills."""
    letters = [letter for letter in text if not unicodedata.combining(letter)]
    return len(letters) + sum(unicodedata.east_asian_width(letter) in "WF" for letter in letters)


def _table(table: Table) -> str:
    columns = []
    for place, title in enumerate(table.header):
        cells = [row[place] for row in table.rows]
        values = [cell.value if isinstance(cell, Number) else _safe(cell) for cell in cells]
        intervals = [cell.interval if isinstance(cell, Number) else "" for cell in cells]
        if any(intervals):  # The values line up on the right, and the title spans both parts.
            values = list(map(" ".join, zip(_aligned(values, right=True), intervals, strict=True)))
        right = table.is_numeric(place) and not any(intervals)
        columns.append(_aligned([_safe(title), *values], right))
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _aligned(texts: list[str], right: bool) -> list[str]:
    widest = max(map(width, texts))
    spaces = [" " * (widest - width(text)) for text in texts]
    return [gap + text if right else text + gap for text, gap in zip(texts, spaces, strict=True)]


def _safe(text: str) -> str:
    return "\n".join(printable(line, len(line)) for line in text.split("\n"))

"""A document for a terminal."""

import unicodedata
from collections.abc import Iterable

from rummy_env._util.files import printable
from rummy_training.reports.document import (
    Callout,
    Cell,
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
        cells: list[Cell] = [title, *(row[place] for row in table.rows)]
        values = (cell.value if isinstance(cell, Number) else _safe(cell) for cell in cells)
        column = _aligned(values, right=table.is_numeric(place))
        intervals = [cell.interval if isinstance(cell, Number) else "" for cell in cells]
        if any(intervals):
            column = list(map(" ".join, zip(column, _aligned(intervals), strict=True)))
        columns.append(column)
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _aligned(cells: Iterable[str], right: bool = False) -> list[str]:
    texts = list(cells)
    widest = max(map(width, texts))
    spaces = [" " * (widest - width(text)) for text in texts]
    return [gap + text if right else text + gap for text, gap in zip(texts, spaces, strict=True)]


def _safe(text: str) -> str:
    return "\n".join(printable(line, len(line)) for line in text.split("\n"))

"""A document in GitHub's Markdown."""

import re
import textwrap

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

_MARKUP = re.compile(r"[\\`*_\[\]<>|$&~#]|^[-+=]|(?<=^\d)[.)]")


def write(document: Document) -> str:
    blocks = [f"# {_escaped(document.title)}"] if document.title else []
    for part in shown(document.parts, "text"):
        match part:
            case str():
                blocks.append(_paragraph(part))
            case Callout():
                blocks.append(textwrap.indent(_paragraph(part.text), "> "))
            case Heading():
                blocks.append(f"## {_escaped(part.text)}")
            case Code():
                blocks.append(textwrap.indent(part.text, "    "))
            case Table():
                blocks.append(_table(part))
    return "\n\n".join(blocks)


def _table(table: Table) -> str:
    header, *rows = ([_cell(cell) for cell in row] for row in [table.header, *table.rows])
    rule = ["--:" if table.is_numeric(place) else "---" for place in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def _cell(cell: Cell) -> str:
    return str(cell) if isinstance(cell, Number) else _escaped(cell.replace("\n", " "))


def _paragraph(text: str) -> str:
    return "\n".join(_escaped(line.strip()) for line in text.splitlines())


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)

"""A document as one HTML file, or for a notebook. It runs no script and fetches nothing."""

import base64
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from string import Template

from rummy_training.reports.document import (
    Callout,
    Cell,
    Code,
    Document,
    Folded,
    Heading,
    Medium,
    Number,
    Part,
    Picture,
    Shown,
    Table,
    shown,
)

_BLUE, _ORANGE = "66 146 198", "241 133 49"


def page(document: Document) -> str:
    shell = Template(files(__package__).joinpath("page.html").read_text("utf-8"))
    title = escape(document.title or "Results")
    return shell.substitute(title=title, body=_parts(document.parts, "page"))


def fragment(document: Document) -> str:
    """For a notebook, whose own style it takes."""
    title = f"<p><strong>{escape(document.title)}</strong></p>\n" if document.title else ""
    # The classes keep MathJax from reading a label such as $x$.
    start = '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto">'
    return f"{start}\n{title}{_parts(document.parts, 'notebook')}\n</div>"


def _parts(parts: Iterable[Part], medium: Medium) -> str:
    return "\n".join(_part(part, medium) for part in shown(parts, medium))


def _part(part: Shown, medium: Medium) -> str:
    match part:
        case str():
            return f"<p>{_lines(part)}</p>"
        case Callout():
            return f'<p class="{part.kind}">{_lines(part.text)}</p>'
        case Heading():
            tag = "h2" if medium == "page" else "h4"
            return f"<{tag}>{escape(part.text)}</{tag}>"
        case Code():
            return f"<pre>{escape(part.text)}</pre>"
        case Table():
            return _table(part)
        case Picture():
            return _picture(part)
        case Folded():
            content = _parts(part.parts, medium)
            return f"<details><summary>{escape(part.title)}</summary>\n{content}</details>"


def _lines(text: str) -> str:
    return "<br/>".join(map(escape, text.splitlines()))


def _picture(picture: Picture) -> str:
    svg = picture.svg()
    data = base64.b64encode(svg.encode() if isinstance(svg, str) else svg).decode()
    return (
        f'<img src="data:image/svg+xml;base64,{data}" alt="{escape(picture.description)}" '
        f'width="{picture.width}" style="max-width: 100%"/>'
    )


def _table(table: Table) -> str:
    sides = [
        "" if table.is_numeric(place) else ' style="text-align: left"'
        for place in range(len(table.header))
    ]
    header = "".join(
        f'<th scope="col"{side}><span>{escape(title)}</span></th>'
        for title, side in zip(table.header, sides, strict=True)
    )
    rows = "\n".join(
        f'<tr><th scope="row"{sides[0]}><span>{escape(str(label))}</span></th>'
        f"{''.join(map(_cell, cells, sides[1:]))}</tr>"
        for label, *cells in table.rows
    )
    name = f' id="{escape(table.name)}"' if table.name else ""
    return (
        f'<div class="scroll"><table{name}>\n<thead><tr>{header}</tr></thead>\n'
        f"<tbody>\n{rows}\n</tbody>\n</table></div>"
    )


def _cell(cell: Cell, side: str) -> str:
    if not isinstance(cell, Number):
        return f"<td{side}>{escape(cell)}</td>"
    colour = f"rgb({_BLUE if cell.shade > 0 else _ORANGE} / {0.15 + 0.4 * abs(cell.shade):.2f})"
    style = f' style="background: {colour}"' if cell.shade else ""
    interval = f" <small>{cell.interval}</small>" if cell.interval else ""
    return f'<td{style} class="number">{cell.value}{interval}</td>'

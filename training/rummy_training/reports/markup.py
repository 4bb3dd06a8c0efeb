"""Tables in HTML, Markdown, LaTeX and CSV. In each of them a label stays text."""

import re
from typing import Any

from rummy_env.extras import require
from rummy_training.reports.cells import Cells, Parts

FORMULA_STARTS = ("=", "+", "-", "@")
LATEX = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    "-": "-{}",  # two would make a dash
    "[": "{[}",  # at the start of a row, these two would belong to the end of the last one
    "*": "{*}",
}


def html(template: str, **values: Any) -> str:
    """A page from the folder `templates`."""
    jinja = require("jinja2", "tournament")
    loader = jinja.PackageLoader("rummy_training.reports")
    pages = jinja.Environment(loader=loader, autoescape=True, trim_blocks=True)
    return str(pages.get_template(template).render(values))


def in_notebook(parts: Parts) -> str:
    return html("notebook.html", parts=[part for part in parts if part])


def markdown(cells: Cells) -> str:
    header, *rows = _joined(cells)
    rows = [[re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", label), *rest] for label, *rest in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def latex(cells: Cells) -> str:
    """A `tabular` that needs the package booktabs."""

    def escaped(text: str) -> str:
        return "".join(LATEX.get(letter, letter) for letter in text)

    def figure(text: str) -> str:
        return f"${text}$".replace("%", r"\%") if re.search(r"\d", text) else text

    header, *rows = cells
    columns = "".join("r" if title else "@{\\ }l" for title in header[1:])
    titles = [
        rf"\multicolumn{{2}}{{c}}{{{escaped(title)}}}" if after == "" else escaped(title)
        for title, after in zip(header, [*header[1:], None], strict=True)
        if title
    ]
    body = [[escaped(label), *map(figure, rest)] for label, *rest in rows]
    first, *others = (" & ".join(row) + r" \\" for row in [titles, *body])
    lines = [rf"\begin{{tabular}}{{l{columns}}}", r"\toprule", first, r"\midrule", *others]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def csv(table: Any, labels: str) -> str:
    """A DataFrame. A label that a spreadsheet would take for a formula gets an apostrophe."""
    # Marking those that start with the apostrophe too keeps distinct labels distinct.
    marked = table[labels].map(lambda label: "'" * label.startswith((*FORMULA_STARTS, "'")) + label)
    return str(table.assign(**{labels: marked}).to_csv(index=False, lineterminator="\n"))


def _joined(cells: Cells) -> Cells:
    """Each interval in one cell with its figure."""
    starts = [place for place, title in enumerate(cells[0]) if title]
    spans = list(zip(starts, [*starts[1:], None], strict=True))
    return [[" ".join(row[start:end]).strip() for start, end in spans] for row in cells]

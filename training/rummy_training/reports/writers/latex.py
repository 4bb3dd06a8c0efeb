"""A document as LaTeX for a paper's body. It needs the package booktabs, and no other."""

import unicodedata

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


def _greek(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1]
    return name.title() if letter.isupper() else name.lower()


_COMMANDS = {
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
_NATIVE = "ßæÆœŒøØłŁ¡¿§°±×÷·µ²³½£€–—‘’“”…←→"  # noqa: RUF001
_MATH = {
    **{letter: _greek(letter) for letter in "αβγδζηθικμνξπρστυχψωΓΔΘΞΠΣΦΨΩ"},
    **{"λ": "lambda", "Λ": "Lambda", "ε": "varepsilon", "ϵ": "epsilon", "φ": "varphi", "ϕ": "phi"},
    **{"≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "∞": "infty", "∇": "nabla"},
    **{"♣": "clubsuit", "♦": "diamondsuit", "♥": "heartsuit", "♠": "spadesuit"},
}
_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_ACCENTS = dict(zip(_MARKS, "`'^~=u.\"rHvc", strict=True))


def write(document: Document) -> str:
    blocks = [rf"\section*{{{_escaped(document.title)}}}"] if document.title else []
    for part in shown(document.parts, "text"):
        match part:
            case str():
                blocks.append(_escaped(part))
            case Callout():
                blocks.append(rf"\emph{{{_escaped(part.text)}}}")
            case Heading():
                blocks.append(rf"\subsection*{{{_escaped(part.text)}}}")
            case Code():
                blocks.append(rf"\texttt{{{_escaped(part.text)}}}")
            case Table():
                blocks.append(_table(part))
    return "\n\n".join(blocks)


def _table(table: Table) -> str:
    """An interval has a column of its own, so that the values line up."""
    layout, titles = "", []
    rows: list[list[str]] = [[] for _ in table.rows]
    for place, title in enumerate(table.header):
        cells = [_cell(row[place]) for row in table.rows]
        has_intervals = any(interval for _, interval in cells)
        layout += "r" if table.is_numeric(place) else "l"
        if has_intervals:
            layout += r"@{\ }l"
            titles.append(rf"\multicolumn{{2}}{{c}}{{{_escaped(title)}}}")
        else:
            titles.append(_escaped(title))
        for row, (value, interval) in zip(rows, cells, strict=True):
            row += [value, interval] if has_intervals else [value]
    header, *body = (" & ".join(row) + r" \\" for row in [titles, *rows])
    lines = [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", header, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _cell(cell: Cell) -> tuple[str, str]:
    if isinstance(cell, Number):
        return _figure(cell.value), _figure(cell.interval)
    return _escaped(cell), ""


def _figure(text: str) -> str:
    if not any(letter.isdigit() for letter in text):
        return _escaped(text)
    text = text.replace("%", r"\%").replace("inf", r"\infty").replace(",", "{,}")
    return "$" + text.replace("{,} ", ", ") + "$"


def _escaped(text: str) -> str:
    one_line = " ".join(unicodedata.normalize("NFC", text).split())
    return "".join(map(_letter, one_line))


def _letter(letter: str) -> str:
    if " " <= letter <= "~" or letter in _NATIVE:
        return _COMMANDS.get(letter, letter)
    if letter in _MATH:
        return f"$\\{_MATH[letter]}$"
    parts = unicodedata.normalize("NFD", letter)
    base, mark = parts[0], parts[1:]
    if base.isascii() and base.isalpha() and mark in _ACCENTS:
        return f"\\{_ACCENTS[mark]}{{{base}}}"
    # XeLaTeX and LuaLaTeX can set any letter that the font has. pdfLaTeX would stop at it.
    code = f"{{[}}U+{ord(letter):04X}]"
    return rf"\ifdefined\Uchar {letter}\else{code}\fi{{}}" if letter.isprintable() else code

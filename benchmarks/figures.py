"""A measured figure, and the table that shows it."""

import os
import platform
import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from rummy_env._util.files import read_text, write_atomic

TITLES = {"american": "Double Rummy", "robbers": "Robbers'"}
BEGIN, END = "<!-- figures -->", "<!-- end of figures -->"
_LIBRARIES = ("numpy", "numba", "open-spiel", "rlcard", "rummikub-solver")


@dataclass(frozen=True)
class Figure:
    """One row."""

    measure: str
    measured: str
    value: float
    unit: str = "x"

    def row(self) -> str:
        return f"| {self.measure} | {self.measured} | {rounded(self.value)} {self.unit} |"


HEADER = "| measure | measured | result |\n|---|---|--:|"


def rounded(number: float) -> str:
    """Three significant digits, with no exponent."""
    number = float(f"{number:.3g}")
    return f"{number:,.0f}" if number >= 100 else f"{number:g}"


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    found = re.search(r"cpu family\s*: (.*)\nmodel\s*: (.*)\nmodel name\s*: (.*)", text)
    model = found.expand(r"\3 (family \1, model \2)") if found else platform.machine()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return (
        f"Measured on {cores} cores of {model}, "
        f"{platform.system()}, Python {platform.python_version()},\n{libraries}."
    )


def around_markers(page: Path) -> tuple[str, str]:
    """The text of `page` up to and from its two markers."""
    before, begin, rest = read_text(page).partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise ValueError(f"{page} needs the lines {BEGIN} and {END} around its table")
    return before + begin, end + after


def write_table(page: Path, figures: list[Figure]) -> None:
    before, after = around_markers(page)
    rows = [figure.row() for figure in figures]
    write_atomic(page, "\n".join([before, HEADER, *rows, "", machine(), after]))

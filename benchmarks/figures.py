"""A measured figure with its targets, and the table that shows them."""

import os
import platform
import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from rummy_env._files import read_text, write_atomic

TITLES = {"american": "Double Rummy", "robbers": "Robbers'"}
BEGIN, END = "<!-- figures -->", "<!-- end of figures -->"
_LIBRARIES = ("numpy", "numba", "open-spiel", "rlcard", "rummikub-solver")


@dataclass(frozen=True)
class Figure:
    """One row. `value` is what the targets are about; an `aim` below `required` is a ceiling."""

    measure: str
    measured: str
    value: float | None = None
    unit: str = "x"
    required: float | None = None
    aim: float | None = None

    def verdict(self) -> str:
        if self.value is None or self.required is None or self.aim is None:
            return ""
        sign = 1 if self.aim > self.required else -1
        if sign * self.value >= sign * self.aim:
            return "aim met"
        return "required met" if sign * self.value >= sign * self.required else "**missed**"

    def row(self) -> str:
        numbers = (self.value, self.required, self.aim)
        cells = ["" if x is None else f"{rounded(x)} {self.unit}" for x in numbers]
        return "| " + " | ".join([self.measure, self.measured, *cells, self.verdict()]) + " |"


HEADER = "| measure | measured | result | required | aim | verdict |\n|---|---|--:|--:|--:|---|"


def rounded(number: float) -> str:
    """Three significant digits, with no exponent."""
    number = float(f"{number:.3g}")
    return f"{number:,.0f}" if number >= 100 else f"{number:g}"


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return (
        f"Measured on {cores} cores of {model[1] if model else platform.machine()}, "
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

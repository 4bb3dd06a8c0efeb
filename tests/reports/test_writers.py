"""One document in every format."""

import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt  # which rich installs
from scipy.stats import ttest_1samp

from rummy_training.reports.document import (
    Callout,
    Code,
    Document,
    Folded,
    Heading,
    Number,
    Picture,
    Table,
    in_html,
    in_text,
    on_page,
)
from rummy_training.reports.report import Report
from rummy_training.reports.writers.text import width
from rummy_training.statistics.estimate import Estimate, Verdict

INF, NAN = float("inf"), float("nan")
SIGNS = [chr(code) * 2 + "a" for code in range(33, 127) if not chr(code).isalnum()]
FOREIGN = ["λ=0.9", "Δ ≤ ½", "Zoë Ångström", "Łódź", "þą«", "麻雀", "Иван", "K♠ 🂡", "ß÷±→…€µ"]
NAMES = ["<b>x</b>", "1. $x_1$", *SIGNS, *FOREIGN]


class Shown(Report):
    def __init__(self, *parts, title=""):
        self.content = Document(title, parts)

    def document(self):
        return self.content


def table_of(names):
    figures = Estimate(1234.5, -INF, 2000), Estimate(0.25, -INF, INF)
    return Table(
        ["arm", "win %", "lead", "games"],
        [[name, Number(figures[0]), Number(figures[1]), Number(1e4, ",.0f")] for name in names],
    )


@pytest.mark.parametrize(
    ("estimate", "text", "verdict"),
    [
        (Estimate(2, 1, 3), "+2.0 [+1.0, +3.0]", Verdict.BETTER),
        (Estimate(2, 1, 3).times(-1), "-2.0 [-3.0, -1.0]", Verdict.WORSE),
        (Estimate(-0.001, -0.1, 0.1), "+0.00 [-0.10, +0.10]", Verdict.CLOSE),
        (Estimate(2, -INF, INF), "+2.0 [too few deals]", Verdict.UNKNOWN),
        (Estimate(2, NAN, NAN), "+2.0", Verdict.UNKNOWN),
        (Estimate(NAN, NAN, NAN), "-", Verdict.UNKNOWN),
    ],
)
def test_an_estimate_has_a_text_and_a_verdict(estimate, text, verdict):
    assert (str(Number(estimate)), estimate.verdict) == (text, verdict)


def test_each_medium_shows_its_own_parts_and_only_html_draws():
    drawn = []
    picture = Picture("a plot", lambda: drawn.append(1) or "<svg/>")
    report = Shown(in_text("A"), in_html("B"), on_page("C"), Folded("D", ["E"]), picture)
    assert (str(report), report.to_markdown(whole=True), drawn) == ("A", "A", [])
    assert "".join(ElementTree.fromstring(report._repr_html_()).itertext()).split() == [*"BDE"]
    assert "<p>C</p>" in report.to_html() and drawn == [1, 1]


def test_columns_line_up_in_a_terminal_and_control_characters_are_spelled_out():
    text = str(Shown(table_of([*NAMES, "\x1b[2J"]), "\x07"))
    assert len({width(line) for line in text.splitlines()[:-2]}) == 1
    assert "\x1b" not in text and "\x07" not in text


def test_names_stay_text_in_html_and_markdown():
    report = Shown(table_of(NAMES), *NAMES)
    rendered = MarkdownIt().enable("table").render(report.to_markdown(whole=True))
    for source in (report._repr_html_(), f"<div>{rendered}</div>"):
        page = ElementTree.fromstring(source)
        assert ["".join(row[0].itertext()) for row in page.find(".//tbody")] == NAMES
        assert [paragraph.text for paragraph in page.findall("p")] == NAMES


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_the_latex_compiles_with_any_name(tmp_path):
    text = "\n\n".join(NAMES)
    report = Shown(table_of(NAMES), text, Heading(text), Callout(text), Code(text), title=text)
    assert r"$\lambda$=0.9 & $+1234.5$ & $[-\infty, +2000.0]$" in report.to_latex()
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    paper = f"{start}\n{report.to_latex(whole=True)}\n\\end{{document}}\n"
    (tmp_path / "paper.tex").write_text(paper, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout


def test_a_report_needs_none_of_the_tournaments_libraries():
    code = (
        "import sys; sys.modules |= dict.fromkeys(['pandas', 'scipy', 'matplotlib', 'rich']);"
        "from rummy_training.reports import report, verdicts"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("size", "claims"), [(5, 1), (20, 8), (1000, 1)])
def test_the_mean_of_samples_has_students_interval(size, claims):
    samples = [number**2 % 17 for number in range(size)]
    low, high = ttest_1samp(samples, 0).confidence_interval(1 - 0.05 / claims)
    assert Estimate.of(samples, claims).margin == pytest.approx((high - low) / 2, rel=0.02)

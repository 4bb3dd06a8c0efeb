"""Tables, figures and the report of a stored sweep, whose runs are there without their weights."""

import base64
import csv
import json
import re
import shutil
import subprocess
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import tomli_w
from matplotlib.figure import Figure
from scipy import stats

from rummy_training import Results, Sweep
from rummy_training.cli import main
from rummy_training.reports import markup

SAMPLE = Path(__file__).parents[1] / "samples" / "sweep-v1"
ARMS = FIRST, SECOND = "50% & $x_1", "=<b>|_[x]*"


@pytest.fixture(scope="module")
def result():
    return Sweep.load(SAMPLE)


def changed(tmp_path, **keys):
    folder = shutil.copytree(SAMPLE, tmp_path / "sweep")
    stored = tomllib.loads((folder / "sweep.toml").read_text())
    (folder / "sweep.toml").write_text(tomli_w.dumps(stored | keys))
    return folder


def test_the_table_is_made_of_the_final_games_with_the_seed_as_the_unit(result):
    assert list(result.runs) == [(arm, seed) for arm in ARMS for seed in (0, 1, 2)]
    games = result.results.games
    for run in result.per_seed.itertuples():
        own = games[games["entrant"] == f"{run.arm}/seed-{run.seed}"]
        assert (run.score, run.win) == pytest.approx((own["score"].mean(), own["win"].mean()))
    first, second = (result.per_seed.query("arm == @arm")["score"] for arm in ARMS)
    row = result.table.loc[SECOND]
    assert (row["seeds"], row["score"]) == (3, pytest.approx(second.mean()))
    assert row["score_lead"] == pytest.approx(second.mean() - first.mean())
    welch = stats.ttest_ind(second, first, equal_var=False).confidence_interval()
    assert row["score_lead_low"] < welch.low < welch.high < row["score_lead_high"]
    assert row["score_improvement"] == pytest.approx(stats.mannwhitneyu(second, first)[0] / 9)
    assert result.table.loc[FIRST].filter(regex="lead|improvement").isna().all()


def test_a_curve_is_the_mean_of_the_seeds_with_students_interval(result):
    point = result.mean_curves().iloc[-1]
    rows = result.curves.query("arm == @SECOND and steps == @point.steps")
    assert (point["arm"], len(rows)) == (SECOND, 3)
    assert point["seconds"] == pytest.approx(rows["seconds"].mean())
    expected = stats.ttest_1samp(rows["eval_score"], 0).confidence_interval()
    assert (point["low"], point["high"]) == pytest.approx(expected)
    assert len(result.mean_curves("entropy")) == len(result.curves) / 3


def test_the_verdict_follows_the_intervals_and_names_a_disagreement():
    result = Sweep.load(SAMPLE)
    for score, win, words in [
        ((1, 3), (-0.1, 0.1), f'"{SECOND}" is clearly better than "{FIRST}": '),
        ((-1, 3), (-0.1, 0.1), "is not clearly different from"),
        ((-3, -1), (0.1, 0.2), "in score. But in win % it is clearly better"),
    ]:
        result.table.loc[SECOND, ["score_lead_low", "score_lead_high"]] = score
        result.table.loc[SECOND, ["win_lead_low", "win_lead_high"]] = win
        assert words in str(result)
        assert ("But" in str(result)) == ("But" in words)


def test_with_two_seeds_it_says_that_they_are_too_few(tmp_path):
    two = Sweep.load(changed(tmp_path, seeds=[0, 2]))
    assert str(two).endswith("There are too few seeds for an interval: an arm needs 3.")
    assert two.table.filter(regex="low|high|improvement").isna().all(axis=None)
    assert two.plot().legends[0].get_title().get_text() == "too few seeds for intervals"


def test_an_unfinished_sweep_is_not_loaded(tmp_path):
    with pytest.raises(ValueError, match="holds no finished sweep"):
        Sweep.load(changed(tmp_path, seeds=[0, 1, 2, 3]))


def test_the_command_shows_a_stored_sweep_in_either_measure(result, capsys):
    assert main(["sweep", str(SAMPLE)]) == 0
    assert capsys.readouterr().out == f"{result}\n"
    assert main(["sweep", str(SAMPLE), "--measure", "win", "--json"]) == 0
    data = json.loads(capsys.readouterr().out)
    assert (data["measure"], list(data["arms"])) == ("win", list(ARMS))
    assert data.keys() > Results.load(SAMPLE / "final-games").to_dict().keys()
    assert main(["sweep", str(SAMPLE), "--seeds", "3"]) == 2


def test_names_stay_text_in_every_file(result, tmp_path):
    result.save(tmp_path)
    for name in ("curves", "curves-time"):
        assert set(ElementTree.parse(tmp_path / f"{name}.svg").getroot().itertext()) >= set(ARMS)
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        pdf = (tmp_path / f"{name}.pdf").read_bytes()
        assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    for name in ("table.csv", "per-seed.csv", "curves.csv"):
        with (tmp_path / name).open(newline="") as file:
            assert {row["arm"] for row in csv.DictReader(file)} == {FIRST, f"'{SECOND}"}
    assert np.allclose(pd.read_csv(tmp_path / "table.csv")["score"], result.table["score"])

    from markdown_it import MarkdownIt  # which rich installs

    table = MarkdownIt().enable("table").render((tmp_path / "table.md").read_text())
    for page in (table, result._repr_html_().replace("<br>", "")):
        rows = ElementTree.fromstring(page).find(".//tbody")
        assert ["".join(row[0].itertext()) for row in rows] == list(ARMS)
    page = (tmp_path / "report.html").read_text()
    assert "<b>" not in page and "rummy sweep " in page and page.count("sha256:") == 6
    plots = [base64.b64decode(source) for source in re.findall(r'base64,([^"]+)', page)]
    assert [set(ElementTree.fromstring(x).itertext()) >= set(ARMS) for x in plots] == [True] * 4
    assert r"50\% \& \$x\_1 & $3$ & $" in (tmp_path / "table.tex").read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_the_latex_compiles_with_any_ascii_name(result, tmp_path):
    signs = [chr(code) for code in range(33, 127) if not chr(code).isalnum()]
    cells = [["arm", "x", ""], *([f"{sign * 2}a", "-1.5", "[too few deals]"] for sign in signs)]
    body = f"{result.to_latex()}\n\n{markup.latex(cells)}"
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}\n")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_a_plot_is_one_column_wide_and_tells_arms_apart_without_colour(result):
    figure = result.plot(y="win", x="cpu_seconds")
    first, second = figure.axes[0].lines
    assert figure.get_figwidth() == 3.3
    assert first.get_marker() != second.get_marker()
    assert first.get_linestyle() != second.get_linestyle()
    points = result.mean_curves("win").query("arm == @SECOND")
    assert np.allclose(second.get_xydata(), points[["cpu_seconds", "mean"]] * [1, 100])
    own = Figure().subplots()
    result.plot(y="entropy", arms=[SECOND], axes=own)
    assert [label.get_text() for label in own.get_legend().get_texts()] == [SECOND]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": "entrpy"}, "did you mean 'entropy'"),
        ({"x": "time"}, "unknown x 'time'"),
        ({"arms": ["none"]}, "unknown arm"),
        ({"path": "figure.doc"}, "choose from pdf, svg, png"),
    ],
)
def test_a_wrong_plot_is_refused(result, options, message):
    with pytest.raises(ValueError, match=message):
        result.plot(**options)

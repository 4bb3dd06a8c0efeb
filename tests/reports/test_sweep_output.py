"""Tables, figures and the report of a stored sweep, whose runs are there without their weights."""

import base64
import csv
import json
import re
import shutil
import subprocess
import tomllib
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import tomli_w
from matplotlib.figure import Figure
from scipy import stats

from reports_kit.made_up import simulate
from rummy_training import Results, Sweep
from rummy_training.cli import main
from rummy_training.sweeps.tables import Tables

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
    point = result.mean_curves("entropy").iloc[-1]
    rows = result.curves.query("arm == @SECOND and steps == @point.steps")
    assert (point["arm"], len(rows)) == (SECOND, 3)
    assert point["seconds"] == pytest.approx(rows["seconds"].mean())
    expected = stats.ttest_1samp(rows["entropy"], 0).confidence_interval()
    assert (point["low"], point["high"]) == pytest.approx(expected)
    assert len(result.mean_curves("entropy")) == len(result.curves) / 3


@pytest.mark.parametrize("stored", [True, False])
def test_the_band_of_equal_runs_covers_the_luck_of_their_deals(stored, tmp_path):
    """Runs of earlier releases stored no interval of the score."""
    folder = changed(tmp_path)
    for run in folder.glob("*/seed-*"):
        columns = {"eval_score": 5} | (
            {"eval_score_low": -15, "eval_score_high": 25} if stored else {}
        )
        pd.read_csv(run / "metrics.csv").assign(**columns).to_csv(run / "metrics.csv", index=False)
        config = tomllib.loads((run / "config.toml").read_text())
        (run / "config.toml").write_text(tomli_w.dumps(config | {"eval_games": 80}))
    sweep = Sweep.load(folder)
    points = sweep.mean_curves("score")
    finals = sweep.results.standings.eval("score_high - mean_score")
    reach = 20 if stored else finals.mean() * (sweep.results.sample.deals / 20) ** 0.5
    assert (points["high"] - 5).mean() == pytest.approx(reach, rel=0.1)
    assert (points["high"] - 5).tolist() == pytest.approx((5 - points["low"]).tolist())


def raised(score, wins=False):
    """The sample, with more points for the second arm's runs, and with `wins` all their games."""
    sweep = Sweep.load(SAMPLE)
    played = sweep.results.played
    is_second = np.char.startswith(played.schedule.labels, SECOND)[played.rows["entrant"]]
    played.rows["score"] += score * is_second
    if wins:
        played.rows["won"][:] = is_second
    sweep.results = Results(played)
    return sweep


def test_the_verdict_follows_the_intervals_and_names_a_disagreement(result):
    assert re.search(r"too close to call: .*\nAbout [\d,]+ seeds", str(result))
    assert raised(500).verdict.startswith(f'"{SECOND}" is clearly better than "{FIRST}": ')
    assert "But" not in raised(500, wins=True).verdict
    assert f'But in win % "{SECOND}" is clearly better' in raised(-500, wins=True).verdict


def test_the_differences_of_many_arms_hold_together():
    seeds, labels = [0, 1, 2], [f"{arm}/seed-{seed}" for arm in "abcdefghi" for seed in (0, 1, 2)]
    results = Results(simulate([0] * 28, 20, field=1, labels=[*labels, "field"]))
    two, nine = (Tables(dict.fromkeys(product(x, seeds)), results) for x in ("ab", "abcdefghi"))
    assert nine.lead("score", "b").margin > 1.3 * two.lead("score", "b").margin
    assert nine.table.loc["b", "score_lead_high"] == nine.lead("score", "b").high
    assert nine.mean("score", "b") == two.mean("score", "b")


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
    for page in (table, result._repr_html_()):
        rows = ElementTree.fromstring(page).find(".//tbody")
        assert ["".join(row[0].itertext()) for row in rows] == list(ARMS)
    page = (tmp_path / "report.html").read_text()
    assert "<b>" not in page and "rummy sweep " in page and page.count("sha256:") == 6
    plots = [base64.b64decode(source) for source in re.findall(r'base64,([^"]+)', page)]
    assert [set(ElementTree.fromstring(x).itertext()) >= set(ARMS) for x in plots] == [True] * 4
    assert r"50\% \& \$x\_1 & $3$ & $" in (tmp_path / "table.tex").read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_the_latex_compiles(result, tmp_path):
    body = f"{result.to_latex()}\n\n{result.to_latex(whole=True)}"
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

import re
from pathlib import Path

import pytest

nbformat = pytest.importorskip("nbformat")
nbclient = pytest.importorskip("nbclient")

FOLDER = Path(__file__).parents[2] / "notebooks"
every_notebook = pytest.mark.parametrize(
    "name", ["1_tour", "2_training", "3_your_own_agent", "4_hoarding"]
)


def outputs_of(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def count_pictures(notebook):
    kinds = [kind for output in outputs_of(notebook) for kind in output.get("data", {})]
    return sum(kind.startswith("image/") for kind in kinds)


@every_notebook
def test_a_notebook_runs_and_draws_as_many_pictures_as_it_stores(name, tmp_path, monkeypatch):
    monkeypatch.setenv("RUMMY_QUICK", "1")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)
    stored = count_pictures(notebook)
    resources = {"metadata": {"path": str(tmp_path)}}
    nbclient.NotebookClient(notebook, timeout=600, resources=resources).execute()
    assert count_pictures(notebook) == stored > 0


@every_notebook
def test_a_notebook_is_stored_small_and_tidy_from_one_run(name):
    path = FOLDER / f"{name}.ipynb"
    notebook = nbformat.read(path, as_version=4)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert path.stat().st_size < 300_000
    for output in outputs_of(notebook):
        assert output.output_type != "error" and output.get("name") != "stderr"
        text = output.get("text") or output.data["text/plain"]
        assert not re.search(r"(^|[\s'\"])/\w+/", text), "an absolute path"
    for cell in notebook.cells:
        for link in re.findall(r"\]\(([\w./]+)", cell.source) * (cell.cell_type == "markdown"):
            assert (FOLDER / link).exists()

"""Output never costs a user a file."""

from pathlib import Path

import pytest

from rummy_training.folders import check_outputs, check_unchanged, claim, new_folder, unused


def test_a_folder_has_one_writer_and_is_continued_only_on_request(tmp_path):
    with claim(tmp_path, "work.json", resume=False) as begun:
        assert not begun
        with pytest.raises(ValueError, match="another process"), claim(tmp_path, "work.json", True):
            pass
        (tmp_path / "work.json").write_text("{}")
    with pytest.raises(ValueError, match="resume it"), claim(tmp_path, "work.json", False):
        pass
    with claim(tmp_path, "work.json", resume=True) as begun:
        assert begun


@pytest.mark.parametrize("resume", [False, True])
def test_a_strangers_folder_is_left_as_it_was(tmp_path, resume):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(ValueError, match="not an empty folder"), claim(tmp_path, "w", resume):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_names_that_nobody_typed_are_new(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with new_folder("cup") as first, new_folder("cup") as second:
        assert (first, second) == (Path("runs/cup"), Path("runs/cup-2"))
    assert not Path("runs").exists()
    Path("a.html").symlink_to("nowhere")
    assert unused(Path("a.html")) == Path("a-2.html")


def test_a_changed_or_added_setting_is_named(tmp_path):
    check_unchanged(tmp_path, {"a": 1, "b": 1}, {"a": 1, "b": 2}, may_change=["b"])
    with pytest.raises(ValueError, match="started with c = None, not 3"):
        check_unchanged(tmp_path, {"a": 1}, {"a": 1, "c": 3})


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ({".json": "game.json"}, "is an input"),
        ({".html": "link.html"}, "is an input"),
        ({".html": "other.json"}, "is no .html file"),
        ({".html": "new", ".gif": "./new"}, "two outputs"),
        ({".html": "."}, "is a folder"),
    ],
)
def test_an_output_replaces_only_a_file_of_its_kind(tmp_path, monkeypatch, outputs, message):
    monkeypatch.chdir(tmp_path)
    for name in ("game.json", "other.json", "old.HTM"):
        Path(name).write_text("work")
    Path("link.html").symlink_to("game.json")
    check_outputs({".html": "old.HTM", ".gif": None, ".csv": "new.txt"}, ["game.json", None])
    with pytest.raises(ValueError, match=message):
        check_outputs(outputs, ["game.json"])

"""Every file is saved by `write_atomic`, here through `Record.save`."""

import os
import stat

import pytest

from rummy_env import Game, Record
from rummy_training.cli import main

RECORD = Record.of(Game("robbers", seed=0))
pytestmark = pytest.mark.skipif(os.name != "posix", reason="links, pipes and permissions")


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_stays_and_its_target_is_written(tmp_path, exists):
    link, target = tmp_path / "latest.json", tmp_path / "games" / "1.json"
    target.parent.mkdir()
    if exists:
        target.write_text("old")
    link.symlink_to("games/1.json")
    assert RECORD.save(link) == link and link.is_symlink()
    assert Record.load(target) == RECORD


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        RECORD.save(pipe)
        assert pipe.is_fifo() and reader.read() == RECORD.save(tmp_path / "plain").read_bytes()


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_file_keeps_its_permissions(tmp_path, mode):
    (path := tmp_path / "game.json").touch()
    path.chmod(mode)
    assert stat.S_IMODE(RECORD.save(path).stat().st_mode) == mode


def test_the_longest_name_can_be_saved(tmp_path):
    assert Record.load(RECORD.save(tmp_path / ("x" * 255))) == RECORD


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    assert RECORD.save("~/game.json") == tmp_path / "home" / "game.json"
    assert Record.load("~/game.json") == RECORD and os.listdir() == ["home"]


def test_a_tilde_does_not_get_past_the_commands_guards(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    before = RECORD.save("game.json").read_bytes()
    assert main(["replay", "game.json", "--html=~/game.json"]) == 2
    assert main(["play", "robbers", "--save=~/game.json"]) == 2
    assert (tmp_path / "game.json").read_bytes() == before and "exists" in capsys.readouterr().err

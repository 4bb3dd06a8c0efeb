"""What Windows, macOS and office programs do differently, acted out here."""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from arena_kit.agents import Failing
from rummy_agents import Reference
from rummy_env import BatchEnv
from rummy_env._util.shell import command_line
from rummy_training import Results, sweep, tournament
from rummy_training.arena import hosts
from rummy_training.arena.players import Order, Player, Question
from rummy_training.cli import main

LITTER = [".DS_Store", "Thumbs.db", "desktop.ini", "~$games.csv", ".a.json.0123abcd.tmp"]


def litter(folder):
    for name in LITTER:
        (folder / name).touch()
    return folder


@pytest.fixture
def open_elsewhere(monkeypatch):
    """The names of files that cannot be replaced, as on Windows while a program has them open."""
    names, replace = set(), Path.replace

    def refuse(draft, target):
        if Path(target).name in names:
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", refuse)
    return names


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"C:\runs\a-1", r"C:\runs\a-1"),
        (r"C:\My Runs\it's", '"C:\\My Runs\\it\'s"'),
        ("a&b", '"a&b"'),
        ("my runs\\", '"my runs\\\\"'),
        ('{"label": "a|b"}', '"{""label"": ""a|b""}"'),
        ("%PATH% 1", '^%PATH^%" 1"'),
        ("", '""'),
    ],
)
def test_a_word_is_quoted_for_cmd(monkeypatch, word, quoted):
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line("rummy", word) == f"rummy {quoted}"


def test_a_tournament_takes_a_littered_folder_and_quotes_for_the_platform(tmp_path, monkeypatch):
    entrants = {"my agent": "random", "other": "random"}
    tournament(entrants, "american", games=8, out=litter(tmp_path), workers=1, max_rounds=1)
    with monkeypatch.context() as patch:
        Results.load(tmp_path).to_dict()
        patch.setattr(sys, "platform", "win32")
        assert ' "my agent=random" ' in Results.load(tmp_path).to_dict()["provenance"]["command"]


def test_an_open_spreadsheet_costs_a_tournament_nothing_else(tmp_path, open_elsewhere, capsys):
    open_elsewhere.add("games.csv")
    out, csv, html = (str(tmp_path / name) for name in ("out", "games.csv", "report.html"))
    words = "tournament american a=random b=random --games 8 --workers 1 --max-rounds 1".split()  # noqa: SIM905
    assert main([*words, "--out", out, "--csv", csv, "--html", html]) == 2
    said = capsys.readouterr().err
    assert os.path.exists(html) and "open in another program" in said
    assert command_line("rummy", "tournament", out, "--csv", csv) in said
    open_elsewhere.clear()
    assert main(["tournament", out, "--csv", csv]) == 0 and os.path.exists(csv)


def test_a_sweep_takes_a_littered_folder_and_outlives_an_open_report(tmp_path, open_elsewhere):
    pytest.importorskip("sb3_contrib")
    settings = {"steps": 128, "num_envs": 16, "n_steps": 8, "batch_size": 64, "width": 8}
    settings |= {"eval_games": 8, "eval_opponent": "greedy", "opponents": "greedy", "games": 8}
    open_elsewhere.add("summary.json")
    with pytest.warns(UserWarning, match=r"summary\.json was not written"):
        result = sweep("robbers", seeds=[0], out=litter(tmp_path), workers=1, **settings)
    assert result.results.complete and (tmp_path / "report.html").exists()


ORPHANS = """
import os, pathlib, time
from rummy_training import tournament
class Stuck:
    def act(self, observation, action_mask):
        parent = os.getppid()
        os.getppid = lambda: parent
        pathlib.Path(f"{os.getpid()}.pid").touch()
        time.sleep(120)
tournament([Stuck(), "random"], "american", games=8, workers=1, decision_time=100)
"""


def test_a_worker_ends_with_its_parent_even_if_getppid_stays_the_same(tmp_path):
    psutil = pytest.importorskip("psutil")
    with subprocess.Popen([sys.executable, "-c", ORPHANS], cwd=tmp_path) as parent:
        while not (files := list(tmp_path.glob("*.pid"))):
            assert parent.poll() is None
            time.sleep(0.05)
        worker = psutil.Process(int(files[0].stem))
        parent.kill()
    with contextlib.suppress(psutil.NoSuchProcess):
        for _ in range(200):
            if worker.status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.05)
        worker.kill()
        pytest.fail("the worker outlived its parent")


@pytest.mark.slow
def test_an_agent_gets_a_process_of_its_own_where_none_can_be_forked(monkeypatch):
    monkeypatch.setattr(hosts, "_FORKS", False)
    host = hosts.Host(Player(Reference.parse(Failing(lambda *_: os._exit(3), 1))), 1, quiet=True)
    step = BatchEnv("tiny", 2, seed=0).reset()
    question = Question(step.observation, step.action_mask, None)
    try:
        host.build(Order("tiny", {}, 0, 0), patience=100)
        assert len(host.act(question, patience=100).actions) == 2
        assert host.act(question, patience=100).kind == "exit"
    finally:
        host.close()

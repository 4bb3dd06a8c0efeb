"""One seed gives one result, whoever plays the games and whatever goes wrong on the way."""

import importlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

import numpy as np
import psutil
import pytest

import rummy_agents
from arena_kit.agents import Dice, Failing, Saboteur, leave_tokens, write_checkpoint
from rummy_env import Record
from rummy_training import AgentError, Results, evaluate, tournament
from rummy_training.arena import processes
from rummy_training.contests import settings
from rummy_training.folders import claim


@pytest.fixture
def play(tmp_path):
    def play(*orders, **options):
        leave_tokens(tmp_path / "tokens", "pass", "pass", *orders)  # It is tried out twice.
        saboteur = {"agent": Saboteur, "tokens": str(tmp_path / "tokens")}
        entrants = {"s": saboteur, "r": "random", "g": "greedy", "d": Dice()}
        return tournament(entrants, "robbers", **{"games": 64, "block": 8, "workers": 1} | options)

    return play


def assert_same(results, expected):
    assert results.games.equals(expected.games)
    assert results.to_dict() == expected.to_dict()
    assert results.record(37).to_dict() == expected.record(37).to_dict()


def test_two_workers_agree_with_one_although_one_is_killed(play, tmp_path):
    expected = play()
    assert_same(play("pass", "pass", "pass", "die", workers=2), expected)
    assert (tmp_path / "tokens/05-die.taken").exists()
    assert not play(seed=1).games.equals(expected.games)


def test_workers_that_keep_dying_end_the_tournament(play, monkeypatch):
    monkeypatch.setattr(processes, "RETRIES", 0)
    with pytest.raises(ChildProcessError, match="a worker died"):
        play(*["die"] * 9, workers=2)


def test_resuming_plays_only_what_is_missing(play, tmp_path):
    out = tmp_path / "cup"
    with pytest.raises(KeyboardInterrupt):
        play("pass", "pass", "pass", "interrupt", out=out)
    partial = Results.load(out)
    assert not partial.complete
    assert "24 games of 64 (unfinished)" in str(partial)
    with pytest.raises(ValueError, match="game 24 has not been played"):
        partial.record(24)
    resumed = play(*["pass"] * 8, out=out, resume=True)
    assert len(list(tmp_path.glob("tokens/*.token"))) == 3
    assert_same(resumed, play())


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("ending", ["ctrl-c", "kill"])
def test_a_stopped_command_leaves_no_worker_and_resumes(tmp_path, ending):
    def rummy(*words):
        return [sys.executable, "-m", "rummy_training", "tournament", *words]

    out = tmp_path / "cup"
    words = f"robbers random greedy --games 160 --block 4 --workers 2 --out {out}".split()
    no_pgrep = os.environ | {"PATH": ""}
    process = subprocess.Popen(
        rummy(*words), stderr=subprocess.PIPE, start_new_session=True, env=no_pgrep
    )
    while not any(out.glob("blocks/*.npz")):
        assert process.poll() is None
        time.sleep(0.002)
    process.send_signal(signal.SIGSTOP)
    children = psutil.Process(process.pid).children(recursive=True)
    if ending == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
        process.send_signal(signal.SIGCONT)
    else:
        process.kill()
    said = process.communicate(timeout=60)[1].decode()  # ends when no worker holds the pipe
    assert len(children) >= 2
    if ending == "ctrl-c":
        assert process.returncode == 130
        assert said.splitlines() == [
            "rummy tournament: interrupted",
            f"Finished games are kept. To continue: rummy tournament {out} --resume",
        ]
    assert not Results.load(out).complete
    options = {"games": 160, "block": 4, "workers": 1}
    resumed = tournament(["random", "greedy"], "robbers", out=out, resume=True, **options)
    assert_same(resumed, tournament(["random", "greedy"], "robbers", **options))


def test_a_folder_is_never_overwritten_or_resumed_with_other_settings(play, tmp_path):
    out = tmp_path / "cup"
    play(out=out, games=24)
    before = {path: path.read_bytes() for path in out.rglob("*.*")}
    for options, message in [
        ({}, "already holds a tournament"),
        ({"resume": True, "seed": 1}, "seed = 0, not 1"),
        ({"resume": True, "jokers": 3}, "jokers = 2, not 3"),
        ({"resume": True, "games": 16}, "games can only grow"),
        ({"out": tmp_path}, "not an empty folder"),
    ]:
        with pytest.raises(ValueError, match=message):
            play(**{"out": out, "games": 24} | options)
    assert before == {path: path.read_bytes() for path in out.rglob("*.*")}


def test_a_changed_checkpoint_cannot_resume(tmp_path):
    path = write_checkpoint(tmp_path / "net.safetensors")
    options = {"games": 8, "max_rounds": 1, "out": tmp_path / "cup", "resume": True}
    tournament([path, "random"], "robbers", **options)
    with pytest.raises(ValueError, match="the entrant net = sha256"):
        tournament([write_checkpoint(path, seed=1), "random"], "robbers", **options)


@pytest.mark.parametrize("entered", ["as an object", "as module:Class"])
def test_a_built_in_class_resumes_from_a_module_that_has_moved(tmp_path, entered):
    agent, options = (
        rummy_agents.make("heuristic", "robbers"),
        {"games": 16, "block": 8, "workers": 1},
    )
    whole = tournament([agent, "greedy"], "robbers", out=tmp_path, **options).games
    stored = json.loads((tmp_path / "tournament.json").read_text())
    old_name = "rummy_agents.robbers:HeuristicAgent"
    stored["entrants"][0] = {"identity": old_name, "source": {"agent": old_name}}
    (tmp_path / "tournament.json").write_text(json.dumps(stored))
    next(tmp_path.glob("blocks/*-000001.npz")).unlink()
    call = settings.from_folder(tmp_path) | {"resume": True, "workers": 1}
    if entered == "as an object":
        assert tournament(**call | {"entrants": [agent, "greedy"]}).games.equals(whole)
    else:
        assert tournament(**call).complete
    other = {"agent": rummy_agents.make("greedy", "robbers"), "label": "HeuristicAgent"}
    with pytest.raises(
        ValueError, match=r"the entrant HeuristicAgent = \S*HeuristicAgent.*, not \S*GreedyAgent"
    ):
        tournament(**call | {"entrants": [other, "greedy"]})


def test_a_checkpoint_plays_without_a_temporary_copy(tmp_path, monkeypatch):
    path = write_checkpoint(tmp_path / "net.safetensors")
    expected = evaluate(path, "robbers", "random", games=16)

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert evaluate(path, "robbers", "random", games=16) == expected


def test_a_raising_agent_is_named_and_the_tournament_resumes_once_it_is_fixed(play, tmp_path):
    out = tmp_path / "cup"
    with pytest.raises(AgentError, match=r"^s, in seat .* raised RuntimeError: sabotage") as caught:
        play("pass", "pass", "raise", out=out)
    error = caught.value
    assert 16 <= error.game < 24
    assert "in obey" in "".join(error.__notes__)
    assert Record.load(out / "failed-game.json").to_dict() == error.record.to_dict()
    assert error.results.games["game"].nunique() == 16
    assert_same(play(out=out, resume=True), play())
    assert not (out / "failed-game.json").exists()


def test_games_finished_in_the_failing_block_are_kept():
    def run(patience):
        agent = Failing(lambda *_: 1 / 0, patience)
        return tournament([agent, "random"], "robbers", games=64)

    whole = run(10**9).games
    with pytest.raises(AgentError) as caught:
        run(80)
    kept = caught.value.results.games
    assert 0 < len(kept) < len(whole)
    assert not kept["counted"].any()  # they are the short ones
    assert caught.value.results.standings["win_rate"].isna().all()
    assert "of which 0 count" in str(caught.value.results)
    kept = kept.assign(counted=True)
    assert kept.equals(whole[whole["game"].isin(kept["game"])].reset_index(drop=True))
    assert caught.value.results.record(kept["game"].max()).replay().is_over


@pytest.mark.parametrize("how", ["raises", "cheats"])
def test_the_record_is_of_the_very_position_that_failed(how):
    seen = []

    def fail_on_one_row(observation, mask):
        seen.append(seen[0] if seen else observation[-1].copy())
        here = (observation == seen[0]).all(axis=1)
        if how == "raises" and here.any():
            raise KeyError("this one")
        return np.where(here, mask.argmin(axis=1), mask.argmax(axis=1))

    with pytest.raises(AgentError, match=r"KeyError|illegal move \d+ \(\w") as caught:
        evaluate(Failing(fail_on_one_row, patience=6), "american", "greedy", games=64)
    assert caught.value.entrant == "Failing"
    assert (caught.value.record.replay().observation() == seen[0]).all()


def overwrite_the_mask(observation, mask):
    illegal = mask.argmin(axis=1)
    mask[:] = 1
    return illegal


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (lambda _, mask: None, "returned None"),
        (lambda _, mask: 0, r"int64 of shape \(\)"),
        (lambda _, mask: mask.argmax(axis=1) + 0.5, "float64"),
        (lambda _, mask: np.full(len(mask), -1), r"-1 \(no such action\)"),
        (lambda _, mask: np.full(len(mask), 10**6), "no such action"),
        (lambda _, mask: sys.exit(3), "raised SystemExit"),
        (overwrite_the_mask, "illegal move"),
    ],
)
def test_every_kind_of_wrong_answer_is_caught(failure, message):
    with pytest.raises(AgentError, match=message) as caught:
        tournament([Failing(failure), "greedy"], "robbers", games=16)
    assert "0 games of 16" in str(caught.value.results)


def test_the_extra_that_brings_loky_brings_what_it_needs_to_kill_workers():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    extras = {name: " ".join(needs) for name, needs in project["optional-dependencies"].items()}
    assert "psutil" in extras["tournament"]
    assert "ray[client]" in extras["ray"]


@pytest.mark.parametrize("resume", [False, True])
def test_a_folder_in_use_is_refused_even_before_its_first_file(play, tmp_path, resume):
    held = claim(tmp_path / "cup", "tournament.json", resume=False)
    with held, pytest.raises(ValueError, match="another process is writing"):
        play(out=tmp_path / "cup", resume=resume)
    assert not (tmp_path / "cup/tournament.json").exists()


def test_a_tournament_that_arrives_while_entrants_are_checked_is_not_overwritten(tmp_path):
    def overtaken():
        if not (tmp_path / "tournament.json").exists():
            tournament(["random", "greedy"], "robbers", games=8, out=tmp_path)
        return Dice()

    with pytest.raises(ValueError, match="already holds a tournament"):
        tournament([overtaken, "greedy"], "robbers", games=8, out=tmp_path)
    assert set(Results.load(tmp_path).standings.index) == {"random", "greedy"}


def test_a_hanging_agent_is_named_and_the_tournament_resumes(play, tmp_path):
    out = tmp_path / "cup"
    with pytest.raises(AgentError, match=r"^s, in seat .* decision_time is 0.2 s") as caught:
        play("pass", "pass", "hang", out=out, decision_time=0.2)
    error = caught.value
    assert error.results.to_dict()["counted_games"] == 16
    assert error.record.names[error.record.replay().current_player] == "s"
    assert not [p for p in psutil.Process().children() if "LokyProcess" in " ".join(p.cmdline())]
    assert_same(play(out=out, resume=True), play())


def test_torch_is_seeded_when_an_agent_imports_it_late(monkeypatch):
    torch = pytest.importorskip("torch")

    class Late:
        def act(self, observation, action_mask):
            sys.modules["torch"] = torch  # as the first import does
            return (torch.rand(action_mask.shape).numpy() + action_mask).argmax(axis=1)

    expected = evaluate(Late, "robbers", "greedy", games=8)
    monkeypatch.delitem(sys.modules, "torch")
    assert evaluate(Late, "robbers", "greedy", games=8) == expected


@pytest.mark.parametrize("source", [None, "raise RuntimeError('no licence')"])
def test_a_module_that_a_worker_cannot_import_is_named(tmp_path, monkeypatch, source):
    file = tmp_path / "fickle.py"
    file.write_text("from arena_kit.agents import Dice\nclass Mine(Dice): pass")
    monkeypatch.syspath_prepend(tmp_path)
    agent = importlib.import_module("fickle").Mine
    file.write_text(source) if source else file.unlink()
    try:
        with pytest.raises(ImportError, match=r"a worker cannot .*fickle"):
            tournament([agent, "random"], "robbers", games=8, decision_time=60)
    finally:
        del sys.modules["fickle"]

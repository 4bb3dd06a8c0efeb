import hashlib
import json
import shlex
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import rummy_training
from arena_kit import classroom
from arena_kit.agents import Dice, write_checkpoint
from rummy_env import Record
from rummy_training.cli import COMMANDS, main

SAMPLE = Path(__file__).parents[1] / "samples" / "tournament-v1.toml"


@pytest.fixture
def rummy(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def run(line, status=0):
        assert main(line.split()) == status
        said = capsys.readouterr()
        return said.err if status else said.out

    return run


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"rummy {command}" in capsys.readouterr().out


def test_the_public_names_resolve_without_torch_or_ray():
    code = "from rummy_training import *; import sys; print({'torch', 'ray'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
    assert all(callable(getattr(rummy_training, name)) for name in rummy_training.__all__)


def test_evaluate_prints_what_the_function_returns(rummy):
    expected = rummy_training.evaluate("greedy", "robbers", "random", games=30, players=3)
    line = "evaluate Robbers greedy --opponents random --games 30 --players 3"
    assert rummy(line) == f"greedy against random: {expected}\n{expected.verdict}\n"
    assert json.loads(rummy(line + " --json"))["win_interval"] == list(expected.win_interval)


def test_a_tournament_is_stored_and_can_be_shown_exported_and_replayed(rummy):
    table = rummy("tournament robbers =1+1=greedy --games 16 a=b=random")
    assert "1 =1+1" in table
    assert "2 a=b" in table
    assert rummy("tournament runs/tournament --csv games.csv") == table
    assert rummy("tournament runs/tournament --resume") == table
    assert len(Path("games.csv").read_text().splitlines()) == 1 + 16 * 4
    rummy("tournament runs/tournament --record 7")
    assert Record.load("runs/tournament/game-7.json").replay().is_over


def test_a_file_gives_the_settings_and_options_override_it(rummy):
    Path("cup.toml").write_bytes(b"\xef\xbb\xbf" + SAMPLE.read_bytes().replace(b"\n", b"\r\n"))
    data = json.loads(rummy("tournament cup.toml --games 12 --json"))
    assert set(data["standings"]) == {"hoarder", "eager"}
    assert (data["games"], data["seed"], data["options"]["players"]) == (24, 7, 3)
    assert json.loads(rummy("tournament runs/tournament --resume --json")) == data


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('variant = "robbers"\nentrant = ["greedy"]', "did you mean 'entrants'"),
        ('variant = "robbers"\ngames = "many"', "games must be a whole number"),
        ('variant = "robbers"\n[rules]\ngames = 8', "above the [rules] line"),
        ('variant = "robbers"\n[entrants]\na = "greedy"\ngames = 8', "games"),
        ('entrants = ["greedy", "random"]', "variant is missing"),
        ('variant = "robbers"\nconfig_version = 2', "config_version must be 1"),
        ("variant = ", "not valid TOML"),
    ],
)
def test_a_wrong_file_gets_one_line(rummy, text, message):
    Path("cup.toml").write_text(text)
    (line,) = rummy("tournament cup.toml", status=2).splitlines()
    assert message in line
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tournament poker greedy random", "american"),
        ("tournament missing.toml", "missing.toml: No such file"),
        ("tournament robbers greedy", "needs two entrants"),
        ("tournament robbers greedy random --game 8", "--games"),
        ("tournament robbers greedy random --csv .", "is a folder"),
        ("tournament robbers greedy random --cost", "give --json too"),
        ("tournament robbers greedy random --games 8 --games 16", "given twice"),
        ("check robbers", "name the file"),
        ("check greedy --players 3", "need the game"),
        ("tournament .", "holds no tournament"),
        ("evaluate american greedy --jokers 3", "jokers"),
        ("sweep robbers --seeds 1 1", "all different"),
        ("sweep robbers --resume", "give the sweep's folder"),
        ("sweep robbers --eval-opponent nobody", "'nobody' is neither a built-in"),
    ],
)
def test_a_wrong_command_gets_one_line(rummy, line, message):
    (said,) = rummy(line, status=2).splitlines()
    assert message in said
    assert not Path("runs").exists()


@pytest.mark.parametrize("command", ["tournament robbers random", "evaluate robbers"])
def test_a_failing_agent_is_named_with_its_record(rummy, command):
    Path("faulty.py").write_text("class Bad:\n    def act(self, o, m):\n        return 1 / 0\n")
    said = rummy(f"{command} faulty:Bad --games 8", status=2)
    assert "Bad, in seat" in said
    assert "ZeroDivisionError" in said
    (path,) = Path("runs").glob("*/failed-game.json")
    assert str(path) in said
    assert not Record.load(path).replay().is_over


@pytest.mark.parametrize("command", ["tournament robbers random", "evaluate robbers"])
def test_an_agent_that_prints_does_not_spoil_the_json(rummy, command):
    source = "class Loud:\n    def act(self, o, m):\n        print(o)\n        return m.argmax(1)\n"
    Path("loud.py").write_text(source)
    assert json.loads(rummy(f"{command} loud:Loud --games 8 --max-rounds 1 --json"))["games"] == 8


def test_the_stored_command_repeats_the_tournament(rummy, capsys):
    net = write_checkpoint(Path("my net.safetensors"))
    entrants = {"--x": net, "a=b": Dice, "s": {"agent": "search", "budget": 16}}
    options = {"games": 4, "seed": 3, "players": 2, "discard_pile": True, "max_rounds": 1}
    field = [{"agent": "random", "label": "r=1", "share": 2}, "greedy"]
    first = rummy_training.tournament(entrants, "robbers", opponents=field, out="a", **options)
    about = first.to_dict()["provenance"]
    assert about["entrants"]["--x"] == f"sha256:{hashlib.sha256(net.read_bytes()).hexdigest()}"
    stored = json.loads(Path("a/tournament.json").read_text())
    assert (stored["command"], stored["package_version"]) == (
        about["command"],
        version("rummy-env"),
    )
    assert main([*shlex.split(about["command"])[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == first.to_dict()
    with_object = rummy_training.tournament([Dice(), "random"], "robbers", **options)
    assert with_object.to_dict()["provenance"]["command"] is None


def test_counts_may_be_written_as_floats(rummy):
    Path("cup.toml").write_text('variant = "robbers"\ngames = 1e1\nblock = 1e2\nworkers = 1e0')
    for line in (
        "tournament cup.toml greedy random",
        "tournament robbers greedy random --games 1e1 --block 1e2",
        "evaluate robbers greedy --games 1e1",
    ):
        said = rummy(f"{line} --json")
        assert json.loads(said)["games"] == 12
        assert "Infinity" not in said


def test_a_folder_takes_more_games_and_more_entrants(rummy):
    rummy("tournament robbers greedy --opponents heuristic=3 random=1 --games 16 --out cup")
    assert "add --resume" in rummy("tournament cup --games 32", status=2)
    assert "another folder" in rummy("tournament cup --resume --out other", status=2)
    grown = rummy("tournament cup random --resume --games 32 --json")
    line = "tournament robbers greedy random --opponents heuristic=3 random=1 --games 32 --json"
    assert grown == rummy(line)


def test_a_file_of_release_0_3_keeps_its_time_limit(rummy):
    Path("cup.toml").write_text('variant = "tiny"\ngames = 4\ntime_limit = 30.0')
    data = json.loads(rummy("tournament cup.toml greedy random --json"))
    assert "--decision-time 30" in data["provenance"]["command"]


def test_no_output_replaces_an_input_or_another_record(rummy):
    Path("mine.py").write_text(source := classroom.agent())
    assert "an input" in rummy("tournament robbers greedy mine.py --html mine.py", status=2)
    assert "an input" in rummy("gauntlet robbers mine.py --html mine.py", status=2)
    assert Path("mine.py").read_text() == source
    rummy("tournament robbers greedy random --games 8 --out cup")
    Path("cup/game-1.json").write_text("mine")
    rummy("tournament cup --record 1")
    assert Path("cup/game-1.json").read_text() == "mine"


def test_check_gives_the_verdict_of_a_tournament_and_the_time_of_a_decision(rummy, capsys):
    files = {
        "quick.py": classroom.agent("time.sleep(0.002)"),
        "cheat.py": classroom.FILES["cheat.py"],
    }
    classroom.write(Path("class"), files)
    assert main(["check", "tiny", "class", "--json"]) == 1
    cheat, quick = json.loads(capsys.readouterr().out)["agents"]
    assert quick["kind"] is None and 0.002 <= quick["seconds"] <= quick["slowest"]
    assert cheat["kind"] == "illegal move"
    assert f"cheat: {cheat['message']}" in rummy("tournament tiny class", status=2)
    said = rummy("check greedy")
    assert said.count("passes. A decision takes") == 3

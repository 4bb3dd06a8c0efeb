"""`rummy replay` and `rummy solve`."""

import io
import json
import sys
from pathlib import Path

import pytest

from rummy_env import Record
from rummy_training.cli import main

SAMPLE = Path(__file__).parents[1] / "samples" / "record-v1-american.json"


@pytest.fixture
def rummy(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder with lines to type; returns its status and output."""
    monkeypatch.chdir(tmp_path)

    def run(command, *lines):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        status = main(command.split() if isinstance(command, str) else command)
        return status, "".join(capsys.readouterr())

    return run


def test_replay_prints_where_two_agents_differ(rummy):
    status, output = rummy(["replay", str(SAMPLE), "--compare", "selfplay", "random"])
    assert status == 0 and "difference" in output and ", value " in output
    assert "same moves" in rummy(["replay", str(SAMPLE), "--compare", "greedy", "greedy"])[1]


def test_replay_prints_each_turn_and_hides_other_hands(rummy):
    status, output = rummy(["replay", str(SAMPLE), "--seat", "0"])
    deal, turns, end = output.split("\n\n")
    assert status == 0 and "9C 8S" in deal and "KS" not in deal
    assert turns == "   1  you (0): draw, swap 9C, add 8S, add JK=9S, discard 5S"
    assert "won by you (0)" in end and "4D KS KH (3 cards, score -24)" in end


def test_replay_writes_a_page_and_a_gif_but_not_over_the_record(rummy):
    pytest.importorskip("PIL")
    Record.load(SAMPLE).save("game.json")
    assert rummy("replay game.json --html a.html --gif a.gif --agent random")[0] == 0
    assert "likeliest" in Path("a.html").read_text()
    assert Path("a.gif").read_bytes().startswith(b"GIF89a")
    assert rummy("replay game.json --html ./game.json")[0] == 2
    assert Record.load("game.json") == Record.load(SAMPLE)


def test_solve(rummy):
    status, output = rummy("solve --table 5d 6d 7d, 5♠ 6♠ joker --hand 5C 6H 9D 10H --json")
    answer = json.loads(output)
    assert (status, answer["lay"], answer["keep"]) == (0, ["5C", "9D", "6H"], ["TH"])
    assert sorted(answer["table"]) == ["5C 5D 5S", "6D 6H 6S", "7D JK=8D 9D"]
    assert rummy("solve --hand 2C") == (
        0,
        "lay    nothing (0 of 1 card)\nkeep   2C\ntable  empty\n",
    )
    assert "2C 3C 4C (3 of 3" in rummy("solve --hand 2C 3C 4C --opening-points 9")[1]
    assert "nothing (0 of 3" in rummy("solve --hand 2C 3C 4C --opening-points 10")[1]
    status, output = rummy("solve --table 5D 6D --hand 7D")
    assert status == 2 and "fit no arrangement" in output


def test_replay_writes_over_no_other_record_that_a_shell_pattern_names(rummy):
    record = Record.load(SAMPLE)
    record.save("game1.json"), record.save("game2.json")
    for flag in ("--html", "--gif"):
        status, output = rummy(f"replay {flag} game1.json game2.json")
        assert status == 2 and "not overwritten" in output
    assert Record.load("game1.json") == record


@pytest.mark.parametrize("flags", ["--seconds 3", "--tables --html a.html", "--open"])
def test_replay_refuses_a_flag_that_would_do_nothing(rummy, flags):
    with pytest.raises(SystemExit, match="2"):
        rummy(["replay", str(SAMPLE), *flags.split()])
    assert not list(Path().iterdir())


def test_the_agent_on_a_page_gets_its_context(rummy):
    Path("timed.py").write_text(
        "class Timed:\n"
        "    def act(self, observation, action_mask, context):\n"
        "        print('asked at', *context.time)\n"
        "        return action_mask.argmax(axis=1)\n"
    )
    status, output = rummy(["replay", str(SAMPLE), "--html", "a.html", "--agent", "timed.py"])
    assert status == 0 and f"asked at {len(Record.load(SAMPLE).actions) - 1}" in output

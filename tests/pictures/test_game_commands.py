"""`rummy play`, `rummy replay` and `rummy solve`."""

import io
import json
import sys
from pathlib import Path

import pytest

from rummy_env import Game, Record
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


def obeying(capsys):
    """A person who asks for a hint and then types it."""

    def obey(prompt):
        _, hinted, moves = capsys.readouterr().out.partition("Try: ")
        return " ".join(moves.split()) if hinted else "hint"

    return obey


@pytest.mark.parametrize(
    "game", ["american", "robbers --players 2", "robbers --discard-pile --opening-points 40"]
)
def test_following_the_hints_plays_a_whole_game(rummy, monkeypatch, capsys, game):
    monkeypatch.setattr("builtins.input", obeying(capsys))
    status, output = rummy(f"play {game} --seed 3 --seat 1 --hints greedy --opponents greedy")
    (path,) = Path().glob("*.json")
    assert status == 0 and "won by" in output and f"rummy replay {path}" in output
    record = Record.load(path)
    first = "greedy" if record.options["players"] == 2 else "greedy A"
    assert record.replay().is_over and record.names[:2] == (first, "you")


def test_typos_change_nothing_and_a_game_resumes_in_the_same_seat(rummy):
    _, output = rummy("play robbers --seed 1 --seat 2", "drwa", "end", "draw", "quit")
    assert "did you mean 'draw'" in output and "must draw" in output
    first = Record.load("robbers-1.json")
    assert (first.actions[-1], first.replay().current_player) == ("draw", 2)
    rummy("play --resume robbers-1.json", "end")
    second = Record.load("robbers-1.json")
    assert second.actions[: len(first.actions) + 1] == (*first.actions, "end")
    assert (second.replay().turn, second.names) == (6, first.names)


def test_undo_takes_back_laid_cards_but_no_draw(rummy):
    game = Game.from_position("robbers", ["5C 6C 7C 2H", "2C"], stock="KD")
    Record.of(game).save("start.json")
    _, output = rummy("play --resume start.json", "draw", "play 5C 6C 7C", "undo", "undo")
    assert "You drew KD" in output and "[5C 6C 7C]" in output and "Nothing to undo" in output
    assert Record.load("start.json").actions == ("draw",)


def test_rules_and_a_hint_with_its_reason(rummy):
    Record.of(Game.from_position("robbers", ["5C 6C 7C 2H", "2C"], opening_points=15)).save(
        "a.json"
    )
    _, output = rummy("play --resume a.json --hints greedy", "rules", "hint")
    assert "A set is 3 or 4 cards" in output and "worth 15 points" in output
    assert "play 5C 6C 7C: melds a run worth 18; opens\n" in output


def test_several_deals_are_saved_apart_and_their_scores_add_up(rummy, monkeypatch, capsys):
    monkeypatch.setattr("builtins.input", obeying(capsys))
    Path("game-2.json").write_text("mine")
    _, output = rummy("play robbers --players 2 --seed 3 --deals 3 --save game.json --hints greedy")
    records = [Record.load(f"game{number}.json") for number in ("", "-3", "-4")]
    assert [record.names.index("you") for record in records] == [0, 1, 0]
    total = sum(record.replay().scores[record.names.index("you")] for record in records)
    assert f"you {total:+g}" in output.partition("After 3 deals: ")[2]
    assert "went out, and gets" in output and Path("game-2.json").read_text() == "mine"


def test_replay_prints_where_two_agents_differ(rummy):
    status, output = rummy(["replay", str(SAMPLE), "--compare", "selfplay", "random"])
    assert status == 0 and "difference" in output and ", value " in output
    assert "same moves" in rummy(["replay", str(SAMPLE), "--compare", "greedy", "greedy"])[1]


def test_no_game_is_overwritten(rummy):
    rummy("play american --seed 1")
    rummy("play american --seed 2")
    status, output = rummy("play american --seed 3 --save american-1.json")
    assert status == 2 and "exists" in output
    assert [Record.load(f"american-{n}.json").seed for n in (1, 2)] == [1, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--seat 4", "from 0 to 3"),
        ("--opponents greedy random", "one for each other seat (3)"),
        ("--opponents gredy", "greedy"),
        ("--deals 0", "from 1 to 1000"),
        ("--jokers 4", "no option 'jokers'"),
    ],
)
def test_bad_options_are_refused_before_anything_is_saved(rummy, options, message):
    status, output = rummy(f"play american {options}")
    assert status == 2 and message in output
    assert list(Path().iterdir()) == []


def test_a_record_does_not_choose_files_to_load(rummy):
    Record("robbers", {"players": 2}, 0, [], names=["you", "best.safetensors"]).save("game.json")
    status, output = rummy("play --resume game.json")
    assert status == 2 and "--opponents" in output
    assert rummy("play --resume game.json --opponents random")[0] == 0


def test_ctrl_c_in_a_terminal_keeps_the_game(tmp_path):
    pexpect = pytest.importorskip("pexpect")
    arguments = ["-m", "rummy_training", "play", "american", "--seed", "5"]
    child = pexpect.spawn(sys.executable, arguments, cwd=tmp_path, timeout=120, encoding="utf-8")
    child.expect_exact("draw, take> ")
    child.sendline("draw")
    child.expect(r"discard[a-z, ]*> ")
    child.sendintr()
    child.expect(pexpect.EOF)
    assert child.wait() == 130
    assert "--resume american-1.json" in child.before and "Traceback" not in child.before
    assert Record.load(tmp_path / "american-1.json").actions == ("draw",)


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


@pytest.mark.parametrize("names", [["alice", "best.safetensors"], None])
@pytest.mark.parametrize("options", ["", "--opponents random --seat 1", "--save copy.json"])
def test_resuming_a_finished_game_keeps_who_played(rummy, names, options):
    game = Game.from_position("robbers", ["5C 6C", "2C"], stock="7C")
    for move in ("draw", "play 5C", "play 6C", "play 7C"):
        game.step(move)
    record = Record.of(game, names=names)
    record.save("game.json")
    status, output = rummy(f"play --resume game.json {options}")
    assert status == 0 and (names is None or "alice: +" in output)
    assert all(Record.load(path) == record for path in Path().iterdir())


def test_a_seat_that_changes_hands_names_both_players(rummy):
    rummy("play robbers --players 2 --seed 1 --seat 1 --opponents greedy --save a.json", "draw")
    rummy("play --resume a.json --opponents random", "end", "draw")
    assert Record.load("a.json").names == ("greedy, then random", "you")
    assert rummy("play --resume a.json", "end")[0] == 0
    assert Record.load("a.json").names == ("greedy, then random", "you")


def test_a_failed_save_is_not_called_saved(rummy, monkeypatch):
    def refuse(*arguments):
        raise PermissionError(13, "Access is denied")

    def move(prompt):
        monkeypatch.setattr(Path, "replace", refuse)  # The first save has succeeded.
        return "draw"

    monkeypatch.setattr("builtins.input", move)
    status, output = rummy("play american --seed 1 --save a.json")
    assert status == 2 and "Saved" not in output
    assert "not saved" in output and "open in another program" in output

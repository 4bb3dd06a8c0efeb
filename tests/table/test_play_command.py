"""`rummy play`."""

import subprocess
import sys
from pathlib import Path

import pytest

from rummy_env import Game, Record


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
    if names:
        assert "--opponents" in rummy("play --resume game.json --deals 2")[1]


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


def test_a_game_resumed_within_a_laying_can_be_taken_back(rummy):
    game = Game.from_position("robbers", ["5C 6C 7C 2H", "2C"], stock="KD")
    for move in ("draw", "play 5C", "play 6C"):
        game.step(move)
    Record.of(game).save("a.json")
    _, output = rummy("play --resume a.json", "undo", "undo")
    assert output.count("Nothing to undo") == 1 and Record.load("a.json").actions == ("draw",)


def test_a_file_that_another_program_has_changed_is_not_overwritten(rummy, monkeypatch):
    lines = iter(["draw", "quit"])

    def move(prompt):
        Path("a.json").write_text("another game")
        return next(lines)

    monkeypatch.setattr("builtins.input", move)
    _, output = rummy("play american --seed 1 --save a.json")
    assert Path("a.json").read_text() == "another game" and "--resume a-2.json" in output
    assert Record.load("a-2.json").actions == ("draw",)


def test_a_record_in_place_of_a_game_is_told_how_to_resume(rummy):
    assert "--resume Game.json" in rummy("play Game.json")[1]


def test_each_command_needs_no_more_than_its_extra(tmp_path):
    code = """import sys
extras = "pandas scipy matplotlib jinja2 pydantic PIL torch cloudpickle loky psutil tqdm anywidget"
sys.modules.update(dict.fromkeys([*extras.split(), "rich"]))
from rummy_training.cli import main
assert main("play tiny --seed 1 --save a.json".split()) == 0
assert main("advise robbers --hand 5C 6C 7C KH --others 3 --samples 32".split()) == 0
del sys.modules["rich"]
assert main("review a.json --html --samples 32".split()) == 0"""
    typed = {"input": "hint\ndraw\nhint\n", "text": True}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, **typed)
    assert "Review of you" in (tmp_path / "a-review.html").read_text("utf-8")

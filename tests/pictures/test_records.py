import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from rummy_env import Game, IllegalAction, Record

SAMPLES = Path(__file__).parents[1] / "samples"
AMERICAN = SAMPLES / "record-v1-american.json"


@pytest.mark.parametrize(
    ("variant", "options"),
    [
        ("american", {}),
        ("american", {"players": 8, "opening_points": 0, "max_rounds": 15}),
        ("robbers", {"players": 2, "jokers": 6}),
        ("robbers", {"discard_pile": True, "opening_points": 40, "max_rounds": 30}),
    ],
)
def test_a_saved_game_replays_exactly(played, tmp_path, variant, options):
    game = played(variant, seed=2**63 - 1, **options)
    again = Record.load(Record.of(game).save(tmp_path / "game.json")).replay()
    assert again.history == game.history
    assert np.array_equal(again.state(), game.state())
    assert (again.table, again.scores.tolist()) == (game.table, game.scores.tolist())


def test_a_position_keeps_the_order_of_its_unnamed_cards():
    game = Game.from_position("robbers", hands=["5C 6H 9D", "2C"], table="5D 6D 7D", seed=9)
    game.step("draw")
    again = Record.from_dict(json.loads(json.dumps(Record.of(game).to_dict()))).replay()
    assert (again.stock, again.hand(0)) == (game.stock, game.hand(0))


def test_indices_and_names_make_the_same_record(played):
    game = played("american", 20)
    indices = np.array([action for _, action in game.history])
    record = Record("american", {}, np.int64(1), indices)
    assert record == Record.of(game) == pickle.loads(pickle.dumps(record))
    assert record.actions[0] in ("draw", "take")


def test_the_samples_of_version_1_still_replay():
    record = Record.load(AMERICAN)
    game = record.replay()
    assert record.names == ("you", "greedy")
    assert [str(meld) for meld in game.table] == ["9C 9D 9H 9S", "5S 6S 7S 8S JK=9S"]
    assert game.scores.tolist() == [24, -24]
    assert record.to_dict() == json.loads(AMERICAN.read_text())
    assert Record.load(SAMPLES / "record-v1-robbers.json").replay().scores.tolist() == [-2, 2]


def test_a_resampled_game_has_no_record():
    with pytest.raises(ValueError, match="resampled"):
        Record.of(Game("american", seed=0).resample_hidden(0, seed=1))


def test_an_illegal_action_is_named_with_its_number():
    with pytest.raises(IllegalAction, match=r"action 2 of the record, 'take': .* one draw or take"):
        Record("american", {}, 0, ["draw", "take"]).replay()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "not a game record"),
        ({"version": 2, "future": 1}, "version 2, but .* only version 1"),
        ({"env_version": 1}, "env_version 1, but .* only env_version 0"),
        ({"variant": "gin"}, "unknown game 'gin'"),
        ({"sead": 1}, "unknown key 'sead': did you mean 'seed'"),
        ({"seed": 1.5}, "seed must be a whole number"),
        ({"seed": None}, "seed must be a whole number"),
        ({"options": {"player": 2}}, "did you mean 'players'"),
        ({"actions": "draw"}, "actions must be a list"),
        ({"actions": ["draw", -1]}, "action 2 must be from 0 to"),
        ({"actions": ["draw", True]}, "action 2 must be a name or an index"),
        ({"actions": ["draw", "discard AS"]}, "action 2 .* lacks AS"),
        ({"actions": ["\x1b[2J"]}, r"'\\x1b\[2J'"),
        ({"actions": ["draw"] * 100_001}, "at most 100,000 actions"),
        ({"names": ["only one"]}, "names must list 2 players"),
        ({"position": {"table": []}}, "position lacks the key 'hands'"),
        ({"position": {"hands": ["9C 9C", "9C"]}}, "too many copies of 9C"),
    ],
)
def test_a_faulty_record_is_refused_with_the_file_and_the_cause(tmp_path, change, message):
    path = tmp_path / "faulty.json"
    path.write_text(json.dumps(json.loads(AMERICAN.read_text()) | change))
    with pytest.raises(ValueError, match=f"faulty.json: .*{message}"):
        Record.load(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON"),
        (b"GIF89a\xff\x00", "not UTF-8"),
        (b'{"seed": 1, "seed": 2}', "given twice"),
        (b"[" * 10**6, "nested too deeply"),
        (b" " * (4 * 2**20 + 1), "larger than the limit"),
    ],
    ids=["empty", "binary", "twice", "bottomless", "oversized"],
)
def test_other_files_are_refused(tmp_path, content, message):
    (tmp_path / "other.json").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        Record.load(tmp_path / "other.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_edited_on_windows_reads_the_same(tmp_path, encoding):
    text = AMERICAN.read_text().replace("\n", "\r\n").replace("swap 9C", "Swap 9♣")
    (tmp_path / "edited.json").write_bytes(text.encode(encoding))
    edited = Record.load(tmp_path / "edited.json")
    assert edited.replay().history == Record.load(AMERICAN).replay().history


def test_the_longest_record_fits_the_file_limit(tmp_path):
    path = Record("american", {}, 0, ["meld JK=5S JK=6S 7S"] * 100_000).save(tmp_path / "long.json")
    with pytest.raises(ValueError, match="action 1 of the record"):
        Record.load(path)


def test_a_save_that_fails_keeps_the_old_file_and_leaves_no_draft(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "game.json"
    path.write_text("old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match=r"No space left.*game\.json"):
        Record.load(AMERICAN).save(path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")

"""The results folder, in every version."""

import json
import shutil
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from numba.core import event

from arena_kit.agents import Dice
from rummy_training import Results, tournament
from rummy_training.contests.settings import from_folder

SAMPLES = Path(__file__).parents[1] / "samples"
NAMES = ["tournament-v1", "tournament-v1-field", "tournament-v2", "tournament-v3"]


@pytest.fixture(params=["tournament-v1", "tournament-v3"])
def stored(request, tmp_path):
    return shutil.copytree(SAMPLES / request.param, tmp_path / "cup")


@pytest.mark.parametrize("name", NAMES)
def test_every_game_of_a_sample_replays_to_its_row(name):
    results = Results.load(SAMPLES / name)
    assert results.complete
    for number, rows in results.games.groupby("game"):
        record = results.record(number)
        assert record.names == tuple(rows["entrant"])
        assert record.replay().scores.tolist() == rows["score"].tolist()


@pytest.mark.parametrize("name", NAMES[:3])
def test_an_old_folder_opens_with_its_own_numbers_seats_and_costs(name):
    results, files = Results.load(SAMPLES / name), sorted((SAMPLES / name).glob("blocks/*"))
    blocks = [np.load(file) for file in files]
    labels = np.array(json.loads((SAMPLES / name / "tournament.json").read_text())["labels"])
    seats, scores = (np.concatenate([x[key] for x in blocks]) for key in ("entrant", "score"))
    assert results.games["entrant"].tolist() == labels[seats].ravel().tolist()
    assert results.games["score"].tolist() == scores.ravel().tolist()
    if "cost" in blocks[0]:
        seconds, decisions, _ = sum(block["cost"] for block in blocks)[0]
        assert results.cost.loc[labels[0], "seconds"] == pytest.approx(seconds / decisions)


def test_the_first_release_resumes_and_says_what_it_does_not_know(tmp_path):
    folder = shutil.copytree(SAMPLES / "tournament-v1", tmp_path / "cup")
    whole = Results.load(folder)
    assert whole.cost["seconds"].isna().all()
    (folder / "blocks/000001.npz").unlink()
    assert tournament(**from_folder(folder), resume=True).games.equals(whole.games)
    assert Results.load(folder).to_dict()["provenance"] == {
        "package_version": None,
        "resumed_with": [version("rummy-env")],
        "env_id": "robbers_v0",
        "entrants": {"a": "random", "b": "random"},
        "agent_versions": {"a": 1, "b": 1},
        "command": "rummy tournament robbers a=random b=random --games 8 --seed 0 --block 4",
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4}, "version 4"),
        ({"format": "other"}, "not a tournament's manifest"),
        ({"env_id": "robbers_v9"}, "played on robbers_v9"),
        ({"labels": ["a", "a"]}, "label of its own|size of the field"),
        ({"labels": ["a", "\x1b"]}, "printable"),
        ({"deals": 10**30}, "deals must be"),
        ({"field": None}, "field must be"),
        ({"options": []}, "options must be a table"),
        ({"seed": 99}, "another tournament"),
    ],
)
def test_a_wrong_manifest_is_refused(stored, change, message):
    manifest = stored / "tournament.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        Results.load(stored)


@pytest.mark.parametrize("damage", ["cut", "empty", "pickle", "swapped"])
def test_a_damaged_block_is_refused_by_name(stored, damage):
    first, second, *_ = sorted(stored.glob("blocks/*.npz"))
    if damage == "pickle":
        np.savez(second, **{**np.load(second), "score": np.array([{}])})
    else:
        second.write_bytes(first.read_bytes()[: {"cut": 500, "empty": 0, "swapped": None}[damage]])
    with pytest.raises(ValueError, match=r"000001\.npz is damaged"):
        Results.load(stored)


def test_the_time_for_a_decision_is_each_entrants_own_and_leaves_out_compiling(tmp_path):
    class Slow(Dice):
        def act(self, observation, action_mask):
            time.sleep(0.001 * len(observation))
            return super().act(observation, action_mask)

    class Compiling(Dice):
        def act(self, observation, action_mask):
            with event.trigger_event("numba:compiler_lock"):
                return Slow.act(Slow(), observation, action_mask)

    options = {"games": 8, "block": 4, "max_rounds": 3, "workers": 1, "out": tmp_path}
    tournament([Slow, Compiling], "robbers", **options)
    results = Results.load(tmp_path)
    assert results.cost.loc["Slow", "seconds"] >= 0.001
    assert results.cost.loc["Slow", "seconds"] > 2 * results.cost.loc["Compiling", "seconds"]
    assert results.to_dict(cost=True)["cost"]["Slow"]["batch"] > 1

import random
import sys
import threading

import numpy as np
import pytest

import rummy_agents
from arena_kit import classroom
from arena_kit.agents import Dice, GlobalDice, write_checkpoint
from rummy_training import evaluate, tournament

QUICK = {"games": 16, "workers": 1, "max_rounds": 3}
OWN_AGENT = """
class Mine:
    def __init__(self, variant, players, depth=1):
        assert (variant, players) == ("robbers", 3)
        self.depth = depth
    def act(self, observation, action_mask):
        return action_mask.argmax(axis=1)
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return tmp_path


def labels(entrants, **options):
    return set(tournament(entrants, "robbers", **QUICK | options).standings.index)


def test_names_classes_and_objects_enter_together():
    entrants = [" Greedy", Dice, Dice(), rummy_agents.make("random", "robbers")]
    assert labels(entrants) >= {"greedy", "Dice", "Dice #2"}


def test_a_run_folder_enters_each_snapshot_and_the_best(home):
    (home / "run/snapshots").mkdir(parents=True)
    for name in ("snapshots/step-1", "snapshots/step-2", "best", "resume"):
        write_checkpoint(home / f"run/{name}.safetensors")
    assert labels("run") == {"run/step-1", "run/step-2", "run/best"}
    assert labels({"x": "run", "y": home / "run/best.safetensors"}) == {
        *("x/step-1", "x/step-2", "x/best", "y")
    }


def test_a_folder_of_submissions_enters_each_by_its_name_with_its_own_helpers(home):
    files = {
        name: text for name, text in classroom.FILES.items() if name.startswith(("ann", "bob"))
    }
    extras = {"cy.py": classroom.agent(), "_shared.py": "", "notes.txt": "", ".hidden.py": ""}
    classroom.write(home / "class", files | extras)
    options = {"opponents": "heuristic", "games": 16, "workers": 1}
    games = tournament("class/", "robbers", **options).games
    expected = tournament({"ann": "heuristic", "bob": "greedy"}, "robbers", **options).games
    assert set(games["entrant"]) == {"ann", "bob", "cy", "heuristic (field)"}
    assert games["score"][: len(expected)].equals(expected["score"])


def test_all_problems_are_listed_at_once_each_with_its_entrant(home):
    names = "cheat.py", "hard_exit.py", "missing.py", "syntax.py"
    files = {name: classroom.FILES[name] for name in names}
    classroom.write(home / "class", files | {"fine.py": classroom.agent(), "dan/main.py": ""})
    with pytest.raises(ValueError, match="6 entrants have problems") as caught:
        tournament(["class", "gredy"], "robbers", out="cup", workers=1)
    found = dict(line.strip().split(": ", 1) for line in str(caught.value).splitlines()[1:])
    causes = {
        "cheat": "illegal move",
        "dan": "agent.py",
        "gredy": "greedy",
        "hard_exit": "status 3",
        "missing": "no_such_library",
        "syntax": "line 1",
    }
    assert found.keys() == causes.keys()
    assert all(causes[label] in message for label, message in found.items())
    assert not (home / "cup").exists()


@pytest.mark.parametrize("mixed_tables", [True, False])
def test_shares_are_drawn_for_each_seat_or_for_the_whole_table(mixed_tables):
    options = {"games": 2000, "max_rounds": 1, "mixed_tables": mixed_tables, "workers": 1}
    shares = {"greedy": 8, "random": 2, "heuristic": 0}
    results = tournament("random", "robbers", opponents=shares, **options)
    field = results.games.query("entrant != 'random'")
    assert set(field["entrant"]) == {"greedy (field)", "random (field)"}
    assert (field["entrant"] == "greedy (field)").mean() == pytest.approx(0.8, abs=0.05)
    is_mixed = field.groupby("game")["entrant"].nunique() > 1
    assert is_mixed.mean() == pytest.approx(0.48 if mixed_tables else 0, abs=0.06)
    assert evaluate("random", "robbers", shares, **options) == results.evaluation("random")


def test_a_users_class_is_found_in_the_working_folder_or_by_its_file(home):
    (home / "own_a.py").write_text(OWN_AGENT)
    (home / "deep").mkdir()
    (home / "deep/own_b.py").write_text(OWN_AGENT)
    entrants = ["own_a:Mine", {"agent": "deep/own_b.py:Mine", "depth": 2}]
    assert labels(entrants, players=3) == {"Mine", "Mine depth=2"}


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("gredy", "'gredy' is neither a built-in agent .*greedy"),
        ("", "neither a built-in agent"),
        ("missing.safetensors", "missing.safetensors"),
        ("broken.safetensors", "broken.safetensors"),
        (".", "not a run folder"),
        ("no_such_module:Mine", "No module named 'no_such_module'"),
        ("json:Mine", "no attribute 'Mine'"),
        ("collections:OrderedDict", "OrderedDict"),
        (7, "no act"),
        ({"label": "x"}, "has no 'agent'"),
        ({"agent": "greedy", "label": "a\x1b[2Jb"}, "printable"),
        ({"agent": "greedy", "label": "x" * 201}, "over 200"),
        ({"agent": "greedy", "depth": 3}, "depth"),
        ({"agent": Dice(), "depth": 3}, "takes no options"),
    ],
)
def test_a_wrong_entrant_is_refused_before_anything_is_written(home, entry, message):
    (home / "broken.safetensors").write_bytes(b"not weights")
    with pytest.raises(ValueError, match=message):
        tournament(["random", entry], "robbers", out="cup", **QUICK)
    assert not (home / "cup").exists()


def test_an_agent_of_the_other_game_is_refused():
    with pytest.raises(ValueError, match="plays american, not robbers"):
        evaluate(rummy_agents.make("greedy", "american"), "robbers")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"games": 0}, "games must be a whole number from 1"),
        ({"games": 2.5}, "games must be"),
        ({"games": 4}, "at least 8"),
        ({"games": 10**7}, "to 5,?000,?000"),
        ({"seed": -1}, "seed must be"),
        ({"workers": 0}, "workers must be"),
        ({"block": 0}, "block must be"),
        ({"player": 3}, "players"),
        ({"time_limit": 1}, "now decision_time"),
        ({"decision_time": 0}, "decision_time must be a number above 0"),
        ({"on_error": "skip"}, "'stop' or 'forfeit'"),
        ({"mixed_tables": False}, "there are none"),
        ({"opponents": []}, "at least one agent"),
        ({"opponents": {"greedy": -1}}, "share of greedy"),
        ({"opponents": "greedy", "round_robin": True}, "no opponents"),
        ({"resume": True}, "give the tournament's folder"),
    ],
)
def test_a_wrong_setting_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        tournament(["random", "greedy"], "robbers", **options)


def test_one_entrant_alone_or_too_many_are_refused():
    with pytest.raises(ValueError, match="needs two entrants"):
        tournament(["greedy"], "robbers")
    with pytest.raises(ValueError, match="limit of 256"):
        tournament(["random"] * 257, "robbers")


@pytest.mark.parametrize("make", [Dice, lambda _: GlobalDice()])
def test_the_seed_alone_decides_and_the_callers_generators_are_left_alone(make):
    def run(agent, seed):
        return evaluate(agent, "robbers", "random", games=16, seed=seed)

    before = random.getstate(), np.random.get_state()[1].tolist()
    assert run(make(1), seed=0) == run(make(2), seed=0) != run(make(1), seed=1)
    assert before == (random.getstate(), np.random.get_state()[1].tolist())


def test_every_entrant_gets_a_seed_of_its_own_in_every_block():
    seeds = []

    def build(seed):
        seeds.append(seed)
        return Dice(seed)

    tournament([build, build], "robbers", block=8, **QUICK)
    assert len(set(seeds[-4:]) - set(seeds[:-4])) == 4  # The others were for trying them out.


def test_an_agent_object_is_left_as_it_was():
    agent = Dice(5)
    evaluate(agent, "robbers", "random", **QUICK)
    assert agent.parts["dice"].random() == np.random.default_rng(5).random()


def test_an_object_that_cannot_be_copied_is_refused_with_advice():
    agent = Dice()
    agent.lock = threading.Lock()
    with pytest.raises(ValueError, match="enter its class"):
        evaluate(agent, "robbers")


def test_agents_are_asked_in_batches():
    sizes = []

    class Counting(Dice):
        def act(self, observation, action_mask):
            sizes.append(len(observation))
            return super().act(observation, action_mask)

    evaluate(Counting, "robbers", "random", games=256, max_rounds=5)
    assert np.mean(sizes) > 30

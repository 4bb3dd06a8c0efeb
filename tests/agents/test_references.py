"""What names an agent: its forms, labels and identities, and storing and sending it."""

import json
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import rummy_agents
from rummy_agents import Mixture, Reference, make
from rummy_env import Game

SHIPPED = Path(rummy_agents.__file__).with_name("weights")
AGENT = """
class Mine:
    def act(self, observation, action_mask):
        return action_mask.argmax(axis=1)

    def word(self):
        {}
        return utils.WORD
"""
LAZY = AGENT.format("import utils")


class Deep:
    def __init__(self, depth=1):
        self.depth, self.rng = depth, np.random.default_rng()

    def act(self, observation, action_mask):
        return action_mask.argmax(axis=1)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def checkpoint(path, game="robbers-selfplay"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(SHIPPED / f"{game}.safetensors", path)


def identity(value):
    return Reference.parse(value).identity("robbers")


def plays(agent):
    game = Game("robbers", seed=0)
    game.step(agent.act(game.observation(), game.action_mask(), game.context))
    return True


@pytest.mark.parametrize(
    ("value", "label"),
    [
        (" Greedy", "greedy"),
        ("mine=greedy", "mine"),
        ({"agent": "selfplay", "temperature": 1}, "selfplay temperature=1"),
        ('{"agent": "selfplay", "temperature": 1, "label": "hot"}', "hot"),
        ("net.safetensors", "net"),
        (Path("net.safetensors"), "net"),
        ("lr=0.1/best.safetensors", "lr=0.1/best"),
        ("a=lr=0.1/best.safetensors", "a"),
        ("lr=0.1", "lr=0.1/best"),
        ("class/ann.py", "ann"),
        ("class/ann.py:Mine", "Mine"),
        ("class/bob", "bob"),
        ("class/bob/agent.py", "bob"),
        (f"{__name__}:Deep", "Deep"),
        ({"agent": Deep, "depth": 2}, "Deep depth=2"),
        ("rummy_agents.robbers.gauntlet:Passer", "Passer"),
        ("rummy_agents.robbers:GreedyAgent", "GreedyAgent"),
    ],
)
def test_every_form_has_a_label_and_survives_storing_and_sending(value, label):
    checkpoint("net.safetensors")
    checkpoint("lr=0.1/best.safetensors")
    write("class/ann.py", LAZY)
    write("class/bob/agent.py", LAZY)
    reference = Reference.parse(value)
    assert reference.label == label
    assert reference.can_be_stored
    stored = Reference.parse(json.loads(json.dumps(reference.stored())))
    sent = pickle.loads(pickle.dumps(reference))
    assert stored == sent == reference
    assert identity(reference.stored(absolute=True)) == identity(sent) == identity(value)
    assert plays(sent.build("robbers"))


def test_a_pickle_holds_the_files_that_it_needs():
    checkpoint("far/net.safetensors")
    write("far/ann/agent.py", LAZY)
    write("far/ann/utils.py", "WORD = open(__file__.replace('utils.py', 'word.txt')).read()")
    write("far/ann/word.txt", "ann")
    sent = pickle.dumps([Reference.parse(x) for x in ("far/net.safetensors", "far/ann")])
    shutil.rmtree("far")
    network, ann = pickle.loads(sent)
    assert plays(network.build("robbers"))
    assert ann.build("robbers").player.word() == "ann"


@pytest.mark.parametrize(
    "line",
    [
        "import utils",
        "from . import utils",
        "import importlib; utils = importlib.import_module('utils')",
        "import sys, os; sys.path.insert(0, os.path.dirname(__file__)); import utils",
    ],
)
def test_two_helpers_of_one_name_never_mix(line):
    for name, file in (("ann", "agent.py"), ("bob", "agent.py"), ("cy", "cy.py")):
        write(f"{name}/{file}", AGENT.format(line))
        write(f"{name}/utils.py", f"WORD = {name!r}")
    agents = [make(x, "robbers") for x in ("ann", "bob", "cy/cy.py:Mine")]
    assert [agent.player.word() for agent in agents] == ["ann", "bob", "cy"]
    assert "utils" not in sys.modules
    assert not list(Path().rglob("__pycache__"))


def test_helpers_in_subfolders_never_mix_either():
    line = "import os, sys; sys.path.append(os.path.dirname(__file__) + '/lib'); import utils"
    for name in ("ann", "bob"):
        write(f"{name}/agent.py", AGENT.format(line))
        write(f"{name}/lib/utils.py", "from words.own import WORD")
        write(f"{name}/words/own.py", f"WORD = {name!r}")
    assert [make(name, "robbers").player.word() for name in ("ann", "bob")] == ["ann", "bob"]


@pytest.mark.parametrize("name", ["Ann Lee (2).py", "ann.v2.py", "ANN.PY", "random.py", "1-é.py"])
def test_a_file_may_have_any_name_and_come_from_windows(name):
    Path(name).write_text(f"import random\nrandom.seed\n{LAZY}", "utf-8-sig", newline="\r\n")
    assert Reference.parse(name).label == name[:-3]
    assert plays(make(name, "robbers"))


def test_naming_and_sending_a_submission_do_not_run_it():
    write("ann.py", "raise SystemExit")
    reference = pickle.loads(pickle.dumps(Reference.parse("ann.py")))
    assert reference.identity("robbers").startswith("ann:")
    with pytest.raises(ValueError, match=r"cannot load ann\.py: SystemExit"):
        reference.build("robbers")


def test_a_file_needs_a_class_name_only_if_it_has_several_agents():
    write("one.py", f"from rummy_agents import Agent, Search\n{LAZY}\nclass Best(Mine): pass")
    assert type(make("one.py", "robbers").player).__name__ == "Best"
    write("two.py", f"{LAZY}\n{LAZY.replace('Mine', 'Other')}")
    with pytest.raises(ValueError, match=r"several agent classes, Mine, Other.*two\.py:Mine"):
        make("two.py", "robbers")
    write("none.py", "from rummy_agents import Agent")
    with pytest.raises(ValueError, match="has no class with an act"):
        make("none.py", "robbers")


def test_an_edit_changes_the_identity_and_the_agent_but_a_neighbour_does_not():
    write("class/ann.py", LAZY)
    write("class/utils.py", "WORD = 'a'")
    forms = "class/ann.py", "class/ann.py:Mine"
    before = list(map(identity, forms))
    assert make(forms[0], "robbers").player.word() == "a"
    write("class/bob.py", LAZY)
    assert list(map(identity, forms)) == before
    write("class/utils.py", "WORD = 'b'")
    assert not set(map(identity, forms)) & set(before)
    assert make(forms[0], "robbers").player.word() == "b"


def test_an_edit_changes_the_identity_of_an_imported_class():
    write("edited_agents.py", LAZY)
    before = identity("edited_agents:Mine")
    write("edited_agents.py", LAZY.replace("argmax", "argmin"))
    assert identity("edited_agents:Mine") != before


def test_objects_differ_by_their_state_and_not_by_their_generators():
    assert identity(Deep(1)) == identity(Deep(1)) != identity(Deep(2))
    assert identity(Deep(np.zeros(3))) != identity(Deep(np.ones(3)))
    assert identity(make("selfplay", "robbers")) == identity(make("selfplay", "robbers", 5))
    assert identity(make("selfplay", "robbers")) != identity(
        make("selfplay", "robbers", temperature=1)
    )

    def builder(depth):
        return lambda: Deep(depth)

    assert identity(builder(1)) == identity(builder(1)) != identity(builder(2))


def test_a_class_in_a_notebook_differs_by_its_code():
    def run(text):
        cell = {"__name__": "__main__"}
        exec(text, cell)
        return identity(cell["Mine"])

    assert run(LAZY) == run(f"\n\nother = 1\n{LAZY}") != run(LAZY.replace("axis=1", "axis=-1"))


@pytest.mark.parametrize("as_text", [False, True])
def test_a_class_of_the_main_script_is_sent_under_its_name(as_text, monkeypatch):
    cloudpickle, cell = pytest.importorskip("cloudpickle"), {"__name__": "__main__"}
    exec(LAZY, cell)
    with monkeypatch.context() as patch:
        patch.setattr(sys.modules["__main__"], "Mine", cell["Mine"], raising=False)
        sent = cloudpickle.dumps(Reference.parse("__main__:Mine" if as_text else cell["Mine"]))
    arrived = pickle.loads(sent)
    assert arrived.stored() == "__main__:Mine" and plays(arrived.build("robbers"))


def test_modules_of_one_class_differ_by_their_weights():
    torch = pytest.importorskip("torch")
    first, second = torch.nn.Linear(2, 2), torch.nn.Linear(2, 2)
    assert identity(first) != identity(second)
    second.load_state_dict(first.state_dict())
    assert identity(first) == identity(second)


def test_identities_of_earlier_releases_are_recognised():
    assert Reference.parse("greedy").was("greedy", "robbers")
    assert Reference.parse({"agent": Deep, "depth": 2}).was(f"{__name__}:Deep depth=2", "robbers")
    assert not Reference.parse(Deep(1)).was(identity(Deep(2)), "robbers")


def test_a_fresh_object_is_a_seeded_copy():
    player = Deep()
    reference = Reference.parse(player)
    assert reference.build("robbers").player is player
    draws = [reference.fresh("robbers", seed).player.rng.random() for seed in (1, 1, 2)]
    assert draws[0] == draws[1] != draws[2]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("gredy", "did you mean 'greedy'"),
        ("missing.py", "no such file"),
        ("missing.safetensors", "neither a built-in agent nor a file"),
        (".", "neither best.safetensors nor agent.py"),
        ({"agent": "selfplay", "temprature": 1}, "did you mean 'temperature'"),
        ({"agent": "greedy", "temperature": 1}, "greedy has no option 'temperature'"),
        ({"greedy": 1, "random": 1}, "one agent is needed here"),
        ({"label": "x"}, "has no 'agent'"),
        ('{"agent": greedy}', "not valid JSON"),
        ("<Deep in Python>", "pass it from Python again"),
    ],
)
def test_a_slip_is_refused_with_its_cause(value, message):
    with pytest.raises(ValueError, match=message):
        make(value, "robbers")


def test_every_form_of_a_mixture_gives_the_same_shares():
    hot = {"agent": "selfplay", "temperature": 1}
    forms = [
        ["greedy", "greedy", "Greedy", hot],
        [{"agent": "greedy", "share": 3}, hot],
        {"greedy": 3, Reference.parse(hot): 1},
        {"greedy": 3, json.dumps(hot): 1},
    ]
    for mixture in map(Mixture.parse, forms):
        assert mixture == Mixture.parse(forms[0]) == Mixture.parse(mixture.stored())
        assert mixture.chances.tolist() == [0.75, 0.25]
    assert list(Mixture.parse(hot)) == [Reference.parse(hot)]
    assert list(Mixture.parse([Deep(), Deep()]).stored()) == [
        "<Deep in Python>",
        "<Deep in Python #2>",
    ]


@pytest.mark.parametrize("shares", [{}, [], {"greedy": 0}, {"greedy": -1}, {"greedy": "1"}])
def test_wrong_shares_are_refused(shares):
    with pytest.raises(ValueError, match="share"):
        Mixture.parse(shares)


@pytest.mark.parametrize(("mixed_tables", "alike"), [(True, 0.9**3 + 0.1**3), (False, 1)])
def test_shares_are_drawn_for_each_seat_or_for_each_table(mixed_tables, alike):
    mixture = Mixture.parse({"greedy": 9, "random": 1})
    drawn = mixture.draw(np.random.default_rng(0), 20_000, 3, mixed_tables)
    assert drawn.mean() == pytest.approx(0.1, abs=0.01)
    assert (drawn == drawn[:, :1]).all(axis=1).mean() == pytest.approx(alike, abs=0.01)

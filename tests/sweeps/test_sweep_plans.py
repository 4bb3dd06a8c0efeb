"""From arguments, files and flags to arms. Nothing is trained here."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

from arena_kit.agents import Dice
from rummy_training import sweep
from rummy_training.arena.sweep_folder import run_name
from rummy_training.cli import main
from rummy_training.commands._settings import pairs
from rummy_training.sweeps.plan import make_plan, read

SAMPLE = Path(__file__).parents[1] / "samples" / "sweep-v1.toml"


def plan_of(stored=None, **call):
    return make_plan(stored or {}, {}, {"variant": "american", "network": "cards"} | call)


def test_a_grid_is_crossed_with_the_arms_and_names_its_points():
    grid = {"learning_rate": np.array([1e-3, 1e-2]), "network_options.facts": [False]}
    plan = plan_of(arms={"a": {}, "b": {"width": 8}}, grid=grid, network_options={"history": 4})
    assert {name: (x.width, x.learning_rate) for name, x in plan.recipes.items()} == {
        "a, learning_rate=0.001, facts=false": (48, 0.001),
        "a, learning_rate=0.01, facts=false": (48, 0.01),
        "b, learning_rate=0.001, facts=false": (8, 0.001),
        "b, learning_rate=0.01, facts=false": (8, 0.01),
    }
    assert plan.first.network_options == {"history": 4, "facts": False}


def test_an_arm_with_another_network_gets_its_defaults_and_none_of_the_shared_options():
    plan = plan_of(arms={"a": {}, "b": {"network": "features"}}, network_options={"history": 4})
    assert [(x.n_steps, x.network_options) for x in plan.recipes.values()] == [
        (32, {"history": 4}),
        (16, {}),
    ]


def test_an_arm_overrides_the_call_which_overrides_a_recipe():
    arms = {"a": {"config": "selfplay"}, "b": {"steps": 500, "reward": "win"}}
    a, b = plan_of(arms=arms, steps=1000).recipes.values()
    assert (a.steps, a.num_envs, a.rules["reward"]) == (1000, 1024, "score")
    assert (b.steps, b.num_envs, b.rules["reward"]) == (500, 512, "win")


def test_arms_get_ten_checkpoints_unless_told_and_a_plain_sweep_trains_as_train_does():
    assert plan_of(arms={"a": {}}, steps=10_000).first.checkpoint_every == 1000
    assert plan_of(arms={"a": {}}, steps=10_000, checkpoint_every=7).first.checkpoint_every == 7
    assert plan_of(steps=10_000).first.checkpoint_every == 500_000


def test_the_sample_file_means_what_it_meant_and_a_stored_plan_means_the_same():
    plan = make_plan({}, read(SAMPLE), {"steps": 512})
    assert list(plan.arms) == [f"{arm}, width={x}" for arm in ("all", "no facts") for x in (8, 16)]
    assert (plan.seeds, plan.games, plan.measure, plan.checkpoint) == ([4, 5, 6], 80, "win", "last")
    last = plan.recipes["no facts, width=16"]
    assert (last.steps, last.width, last.rules["players"]) == (512, 16, 5)
    assert last.network_options == {"facts": False}
    again = make_plan(tomllib.loads(plan.to_toml()), {}, {})
    assert (again.recipes, again.to_toml()) == (plan.recipes, plan.to_toml())


def test_a_plan_of_the_most_arms_can_be_read_back(tmp_path):
    recipe = plan_of().first
    plan = plan_of(seeds=[0], arms={f"arm {n}": {"config": recipe} for n in range(255)})
    (tmp_path / "sweep.toml").write_text(plan.to_toml())
    assert make_plan({}, read(tmp_path / "sweep.toml"), {}).recipes == plan.recipes


@pytest.mark.parametrize("game", ["american", "robbers"])
def test_the_manuals_ablation_tables_have_the_arms_and_seeds_of_their_files(game):
    root = Path(__file__).parents[2]
    plan = make_plan({}, read(root / f"benchmarks/sweeps/{game}-parts.toml"), {})
    rows = "".join(rf"\| {arm} \| {len(plan.seeds)} \|.*\n" for arm in plan.arms)
    assert re.search(rf"--- \|\n{rows}\n", (root / "docs/learning.md").read_text("utf-8"))


def test_a_class_is_stored_by_its_name():
    plan = plan_of(grid={"opponents": ["self", Dice]})
    arms = tomllib.loads(plan.to_toml())["arms"]
    assert arms["opponents=Dice"] == {"opponents": "arena_kit.agents:Dice"}


def test_resuming_adds_arms_and_seeds_and_naming_all_arms_reorders_them():
    stored = tomllib.loads(plan_of(arms={"a": {}, "b": {}}, seeds=[0, 1], width=8).to_toml())
    more = plan_of(stored, arms={"c": {}}, seeds=[1, 7])
    assert (list(more.arms), more.seeds, more.recipes["c"].width) == (["a", "b", "c"], [0, 1, 7], 8)
    assert list(plan_of(stored, arms={"b": {}, "a": {}}).arms) == ["b", "a"]


def test_each_arm_gets_a_folder_of_its_own_inside_the_sweeps():
    arms = ["raw", "Raw", "a b", "a/b", "..", "麻雀", "麻", "seed-0", "final-games", "nul"]
    folders = [run_name(arm, 0).split("/") for arm in arms]
    assert folders[0] == ["raw", "seed-0"] and {len(parts) for parts in folders} == {2}
    assert len({name.lower() for name, _ in folders} - set(arms[1:])) == len(arms)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"arms": ["a", "b"]}, "arms must be a table"),
        ({"arms": {"a": 3}}, "the arm a must be a table"),
        ({"arms": {"a\n": {}}}, "one line of text"),
        ({"arms": {"a": {}, "a ": {}}}, "two arms are named 'a'"),
        ({"arms": {"a": {"widht": 8}}}, "in the arm 'a': unknown setting 'widht': did you mean"),
        ({"arms": {"a": {"seeds": [1]}}}, "seeds is for the whole sweep"),
        ({"arms": {"a": {}, "b": {"players": 5}}}, "'b': .* the same players; .* use tables"),
        ({"arms": {"a": {}, "b": {"eval_opponent": "greedy"}}}, "the same eval_opponent"),
        ({"arms": {"a": {"opponents": "nobody"}}}, "in the arm 'a': 'nobody' is not a built-in"),
        ({"arms": {"a": {"loss": "nowhere:f"}}}, "in the arm 'a': cannot load nowhere:f"),
        ({"grid": {"width": 8}}, "width needs a list of values"),
        ({"grid": {"width": range(1, 100)}}, "297 runs, and the limit is 255"),
        ({"grid": dict.fromkeys("abcdefgh", range(100))}, "more points than the limit"),
        ({"network_options": {"x": "x" * 2**20}}, "over the limit of 1,048,576 bytes"),
        ({"checkpoint": "first"}, "must be best or last"),
        ({"measure": "elo"}, "must be score or win"),
        ({"callback": [print]}, "give a function that makes one"),
    ],
)
def test_a_wrong_sweep_is_refused_and_writes_nothing(call, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        sweep("american", network="cards", out=tmp_path / "out", **call)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("word", "value"),
    [
        ("a=False", False),
        ("a=1e-3,", 0.001),
        ("a=1_000", 1000),
        ("a=my_nets:Big", "my_nets:Big"),
        ("a=[deadwood, distance]", ["deadwood", "distance"]),
        ("a=['x,y', 2]", ["x,y", 2]),
        ("a={self=1, greedy=2}", {"self": 1, "greedy": 2}),
        ('{"a": [1, true]}', [1, True]),
    ],
)
def test_a_value_on_the_command_line_is_read_as_it_is_typed(word, value):
    assert pairs("--flag", [word]) == {"a": value}


def test_the_flags_reach_the_function(monkeypatch, capsys):
    def refuse(variant, **call):
        calls.append(call)
        raise ValueError

    calls = []
    monkeypatch.setattr("rummy_training.commands.sweep.sweep", refuse)
    line = "sweep american --arm a --arm b gae-lambda=0.9 --network-options history=8"
    main([*line.split(), "--grid", "width=8,16", "network_options.facts=false,[deadwood,distance]"])
    assert calls[0]["arms"] == {"a": {}, "b": {"gae_lambda": 0.9}}
    assert calls[0]["network_options"] == {"history": 8}
    facts = [False, ["deadwood", "distance"]]
    assert calls[0]["grid"] == {"width": [8, 16], "network_options.facts": facts}
    assert main(["train", "american", "--network-options", "facts"]) == 2
    assert "--network-options takes KEY=VALUE" in capsys.readouterr().err

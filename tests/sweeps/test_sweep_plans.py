"""From arguments, files and flags to arms. Nothing is trained here."""

import socket
import tomllib
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from arena_kit.agents import Dice
from rummy_training import Run, TrainConfig, sweep
from rummy_training.cli import main
from rummy_training.commands._parser import pairs
from rummy_training.learning.folder import write_config
from rummy_training.sweep_folder import run_name
from rummy_training.sweeps.plan import make_plan
from rummy_training.sweeps.sources import earlier_in, read

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "tests/samples"
TODAY = TrainConfig(variant="american")


def plan_of(earlier=None, **call):
    return make_plan({}, {"variant": "american", "network": "cards"} | call, earlier)


def test_a_grid_is_crossed_with_the_arms_and_names_its_points():
    grid = {"learning_rate": np.array([1e-3, 1e-2]), "network_options.facts": [False]}
    plan = plan_of(arms={"a": {}, "b": {"width": 8}}, grid=grid, network_options={"history": 4})
    assert {name: (x.width, x.learning_rate) for name, x in plan.recipes.items()} == {
        "a, learning_rate=0.001, facts=false": (TODAY.width, 0.001),
        "a, learning_rate=0.01, facts=false": (TODAY.width, 0.01),
        "b, learning_rate=0.001, facts=false": (8, 0.001),
        "b, learning_rate=0.01, facts=false": (8, 0.01),
    }
    assert plan.first.network_options == {"history": 4, "facts": False}


def test_two_arms_differ_only_in_what_they_name():
    arms = {"a": {}, "b": {"network": "features"}}
    a, b = plan_of(arms=arms, network_options={"history": 4}).recipes.values()
    assert (a.network_options, b.network_options) == ({"history": 4}, {})
    assert {key for key, value in a if value != getattr(b, key)} == {"network", "network_options"}


def test_an_arm_overrides_the_call_which_overrides_a_recipe():
    recipe = {"num_envs": 32, "steps": 7, "threads": 2}
    arms = {"a": {"config": recipe}, "b": {"steps": 500, "reward": "win"}}
    a, b = plan_of(arms=arms, steps=1000).recipes.values()
    assert (a.steps, a.num_envs, a.rules["reward"], a.threads) == (1000, 32, "score", 2)
    assert (b.steps, b.num_envs, b.rules["reward"], b.threads) == (500, TODAY.num_envs, "win", 1)


def test_a_whole_config_leaves_an_arm_its_teacher_and_its_own_network():
    arms = {"a": {}, "b": {"teacher": "greedy"}, "c": {"network": "arena_kit.hooks:Net"}}
    a, b, _ = make_plan(read(TODAY.replace(width=8)), {"arms": arms}).recipes.values()
    assert a.imitation_steps == 0 and b.imitation_steps >= b.steps


def test_arms_get_ten_checkpoints_unless_told_and_a_plain_sweep_trains_as_train_does():
    assert plan_of(arms={"a": {}}, steps=10_000).first.checkpoint_every == 1000
    assert plan_of(arms={"a": {}}, steps=10_000, checkpoint_every=7).first.checkpoint_every == 7
    assert plan_of(steps=10_000).first.checkpoint_every == TODAY.checkpoint_every


@pytest.mark.parametrize("version", [1, 2])
def test_a_sample_file_means_what_it_meant_and_a_stored_plan_means_the_same(version):
    plan = make_plan(read(SAMPLES / f"sweep-v{version}.toml"), {"steps": 512})
    assert list(plan.arms) == [f"{arm}, width={x}" for arm in ("all", "no facts") for x in (8, 16)]
    own = plan.settings
    assert (own.seeds, own.games, own.measure, own.checkpoint) == ((4, 5, 6), 80, "win", "last")
    last = plan.recipes["no facts, width=16"]
    assert (last.steps, last.width, last.rules["players"]) == (512, 16, 5)
    assert (last.network_options, last.learning_rate) == ({"facts": False}, 0.003)
    again = make_plan(read(tomllib.loads(plan.to_toml())), {})
    assert (again.recipes, again.to_toml()) == (plan.recipes, plan.to_toml())


def test_the_file_of_a_released_sweep_gives_the_settings_that_its_runs_had():
    plan = make_plan(read(SAMPLES / "sweep-v1/sweep.toml"), {})
    for arm, recipe in plan.recipes.items():
        run = Run(SAMPLES / "sweep-v1" / run_name(arm, 0))
        assert recipe.fixed_settings() == run.config.fixed_settings()


def test_a_plan_of_the_most_arms_can_be_read_back(tmp_path):
    recipe = plan_of().first
    plan = plan_of(seeds=[0], arms={f"arm {n}": {"config": recipe} for n in range(255)})
    (tmp_path / "sweep.toml").write_text(plan.to_toml())
    assert make_plan(read(tmp_path / "sweep.toml"), {}).recipes == plan.recipes


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("benchmarks/sweeps/*.toml")), ids=lambda x: x.name
)
def test_the_shipped_sweep_files_give_plans(path):
    assert make_plan(read(path), {}).recipes


def test_a_class_is_stored_by_its_name():
    plan = plan_of(grid={"opponents": ["self", Dice]})
    arms = tomllib.loads(plan.to_toml())["arms"]
    assert arms["opponents=Dice"] == {"opponents": "arena_kit.agents:Dice"}


def test_resuming_adds_arms_and_seeds_and_naming_all_arms_reorders_them(tmp_path):
    stored = plan_of(arms={"a": {}, "b": {}}, seeds=[0, 1], width=8)
    (tmp_path / "sweep.toml").write_text(stored.to_toml())
    earlier, _ = earlier_in(tmp_path)
    more = plan_of(earlier, arms={"c": {}}, seeds=[1, 7])
    assert (list(more.arms), more.settings.seeds) == (["a", "b", "c"], (0, 1, 7))
    assert more.recipes["c"].width == 8
    assert list(plan_of(earlier, arms={"b": {}, "a": {}}).arms) == ["b", "a"]


def test_added_runs_get_the_defaults_that_the_sweep_began_with(tmp_path):
    formerly = {"gae_lambda": 0.123, "late_share": 0, "late_stock": 9}
    stored = plan_of(arms={"a": {"width": 8}})
    (tmp_path / "sweep.toml").write_text(stored.to_toml())
    write_config(Run(tmp_path / "a/seed-0"), stored.first.replace(**formerly))
    earlier, _ = earlier_in(tmp_path)
    a, b = plan_of(earlier, arms={"b": {"gamma": 0.5}}).recipes.values()
    assert (a.gae_lambda, a.width, b.gae_lambda, b.width) == (0.123, 8, 0.123, TODAY.width)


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
        (
            {"arms": {"a": {"opponents": "nobody"}}},
            "in the arm 'a': 'nobody' is neither a built-in",
        ),
        ({"arms": {"a": {"loss": "nowhere:f"}}}, "in the arm 'a': cannot load nowhere:f"),
        ({"grid": {"width": 8}}, "width needs a list of values"),
        ({"grid": {"width": range(1, 100)}}, "297 runs, and the limit is 255"),
        ({"grid": dict.fromkeys("abcdefgh", range(100))}, "than the limit of 255 runs"),
        ({"grid": {"width": range(1, 10**30)}}, "than the limit of 255 runs"),
        ({"seeds": range(10**30)}, "1 to 100 seeds"),
        ({"seed": 1}, "takes seeds, not seed"),
        ({"config": {"seed": 1}}, "takes seeds, not seed"),
        ({"gamess": 8}, "did you mean 'games'"),
        (
            {"arms": {"a": {"gamma": 0.5}}, "grid": {"gamma": [1]}},
            "'a' and the grid both set gamma",
        ),
        ({"arms": {"a": {"players": 5}}, "grid": {"rules.players": [4]}}, "both set players"),
        ({"gamma": 0.5, "grid": {"gamma": [0.9, 1]}}, "gamma is given for all arms, but each"),
        ({"arms": {"a": {}, "b": {"network": "cards"}}}, "'a' and 'b' have the same settings"),
        ({"network_options": {"x": "x" * 2**20}}, "over the limit of 1,048,576 bytes"),
        ({"checkpoint": "first"}, "must be 'best' or 'last'"),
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


@pytest.fixture
def call_of(monkeypatch):
    """What `rummy sweep american` with these flags passes to `sweep`."""

    def note(variant, **call):
        calls.append(call)
        raise ValueError

    def run(flags):
        main(["sweep", "american", *flags.split()])
        return calls.pop()

    calls = []
    monkeypatch.setattr("rummy_training.commands.sweep.sweep", note)
    return run


def test_the_flags_reach_the_function(call_of):
    call = call_of(
        "--arm a --arm b gae-lambda=0.9 --network-options history=8 --seeds 1 --seeds 2 "
        "--grid width=8,16 network_options.facts=false,[deadwood,distance]"
    )
    assert call["arms"] == {"a": {}, "b": {"gae_lambda": 0.9}}
    assert (call["network_options"], call["seeds"]) == ({"history": 8}, [1, 2])
    facts = [False, ["deadwood", "distance"]]
    assert call["grid"] == {"width": [8, 16], "network_options.facts": facts}


def test_an_arm_without_a_name_is_named_by_its_settings(call_of):
    flags = "--arm network=cards --arm network=planes width=8 --arm λ=0.9 gae_lambda=0.9"
    assert call_of(f"{flags} --arm gamma=half gamma=0.5")["arms"] == {
        "network=cards": {"network": "cards"},
        "network=planes, width=8": {"network": "planes", "width": 8},
        "λ=0.9": {"gae_lambda": 0.9},
        "gamma=half": {"gamma": 0.5},
    }


def test_the_values_of_a_repeated_grid_key_add_up(call_of):
    assert call_of("--grid gamma=0.5 --grid gamma=0.9,1")["grid"] == {"gamma": [0.5, 0.9, 1]}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--arm a --arm netwrk=planes width=8", "did you mean 'network'"),
        ("--arm lr=0.1 --arm lr=0.2", "have the same settings"),
        ("--arm a gamma=0.5 gamma=0.9", "gamma is given twice"),
        ("--arm a players=5 rules.players=6", "players is given twice"),
        ("--arm a width=8 --arm a width=9", "a name of its own"),
        ("--games 100 --games 200", "--games is given twice"),
        ("--network-options facts", "--network-options takes KEY=VALUE"),
    ],
)
def test_a_command_that_would_lose_a_setting_is_refused(flags, message, capsys, tmp_path):
    assert main(["sweep", "american", "--out", str(tmp_path / "s"), *flags.split()]) == 2
    assert message in capsys.readouterr().err


def test_the_size_of_a_plan_is_checked_before_it_is_built():
    arms = {f"arm {n}": {"network_options": {"x": "x" * 2**19}} for n in range(255)}
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="over the limit of 1,048,576 bytes"):
            plan_of(arms=arms, seeds=[0])
        with pytest.raises(ValueError, match="than the limit of 255 runs"):
            plan_of(arms={str(n): {} for n in range(3000)}, grid={"width": range(1, 255)})
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2**24


def test_a_run_on_a_cluster_is_refused_more_cores_than_its_task_reserves():
    with socket.socket() as own, pytest.raises(ValueError, match="threads must be 1"):
        own.bind(("127.0.0.1", 0))
        sweep("american", threads=2, ray_address=f"127.0.0.1:{own.getsockname()[1]}")

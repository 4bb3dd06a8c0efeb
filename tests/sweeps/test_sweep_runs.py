"""Sweeps that really train, at the smallest size."""

import json
import os
import re
import shutil
import signal
import struct
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest

pytest.importorskip("sb3_contrib")

import tomli_w
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.logger import configure

from arena_kit import hooks
from rummy_training import Run, Sweep, sweep, tournament
from rummy_training.folders import claim

ROOT = Path(__file__).parents[2]
SHORT = {"steps": 256, "num_envs": 16, "n_steps": 8, "batch_size": 64, "checkpoint_every": 128}
SHORT |= {"eval_games": 8, "eval_opponent": "greedy", "games": 8, "workers": 1, "progress": False}
AGAIN = {"out": "s", "resume": True, "workers": 1, "progress": False}


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("rummy_training.learning.curves.draw", lambda table, config: b"")
    monkeypatch.setattr(Sweep, "save", lambda self: None)


def test_a_sweep_takes_hooks_and_further_arms_and_seeds_and_can_be_entered():
    arms = {"plain": {}, "My hooks": {"loss": hooks.loss, "reward": hooks.reward}}
    first = sweep("american", network="cards", width=8, seeds=[5], arms=arms, out="s", **SHORT)
    plain, hooked = (first.runs[arm, 5] for arm in arms)
    assert hooked.config.to_dict()["reward_function"] == "arena_kit.hooks:reward"
    assert "loss_extra" in hooked.metrics() and "loss_extra" not in plain.metrics()
    written = plain.best.stat().st_mtime_ns

    with pytest.raises(ValueError, match="width = 8, not 16"):
        sweep(arms={"plain": {"width": 16}}, **AGAIN)
    assert Sweep.load("s").table.equals(first.table)
    more = sweep(arms={"raw": {"network": "planes"}}, seeds=[6], checkpoint="last", **AGAIN)
    assert list(more.runs) == [(arm, seed) for arm in (*arms, "raw") for seed in (5, 6)]
    assert plain.best.stat().st_mtime_ns == written
    assert "loss_extra" in more.runs["My hooks", 6].metrics()

    Path("s").rename("moved")
    cup = tournament(["moved", "moved/raw"], "american", games=32, max_rounds=1, workers=1)
    played, entered = (x.to_dict()["provenance"]["entrants"] for x in (more.results, cup))
    assert entered == {
        **{f"moved/{label}": x for label, x in played.items() if "seed" in label},
        **{label: x for label, x in played.items() if label.startswith("raw/")},
    }


@pytest.mark.slow
def test_worker_processes_train_a_network_with_every_hook_as_this_one_does():
    arms = {"mine": {"network": hooks.Net, "loss": hooks.loss, "reward": lambda x: x.reward + 1}}
    here, there = (
        sweep("american", seeds=[0, 1], arms=arms, max_rounds=5, **SHORT | {"workers": workers})
        for workers in (1, 2)
    )
    assert there.table.equals(here.table)
    assert there.curves["loss_extra"].tolist() == here.curves["loss_extra"].tolist()
    entered = f"{there.folder}@arena_kit.hooks:Net"
    cup = tournament([entered], "american", games=8, max_rounds=1, workers=1)
    assert len(cup.standings) == 2


IN_A_NOTEBOOK = """
from rummy_training import Sweep, sweep

def reward(steps):
    return steps.reward + 1

Sweep.save = lambda self: None
sweep("tiny", seeds=[0, 1], arms=dict(mine=dict(reward=reward)), out="s", **{short})
more = sweep(seeds=[2, 3], out="s", resume=True, workers=2)
print({{run.config.to_dict()["reward_function"] for run in more.runs.values()}})
"""


@pytest.mark.slow
def test_workers_train_and_resume_with_a_function_of_the_main_module():
    program = IN_A_NOTEBOOK.format(short=SHORT | {"workers": 2})
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == "{'__main__:reward'}", done.stderr


def test_a_wrong_arm_is_refused_before_another_has_trained():
    arms = {"a": {}, "b": {"network_options": {"fcts": False}}}
    with pytest.raises(ValueError, match=r"in the arm 'b': .*fcts"):
        sweep("american", network="cards", arms=arms, out="s", **SHORT)
    assert not Path("s").exists()


def test_a_sweep_trains_each_seed_once_in_a_folder_of_its_own():
    def run(**changes):
        return sweep("robbers", **SHORT | {"width": 8, "out": "s", "seeds": [3]} | changes)

    with claim(Path("s"), "sweep.toml", False), pytest.raises(ValueError, match="another process"):
        run()
    first = run(games=8e0).runs[3]
    written = first.best.stat().st_mtime_ns
    with pytest.raises(ValueError, match="resume it"):
        run()
    for steps in (128, 512):
        with pytest.raises(ValueError, match=f"steps = 256, not {steps}"):
            run(resume=True, seeds=[3, 4], steps=steps)

    both = run(resume=True, seeds=[3, 4])
    assert first.best.stat().st_mtime_ns == written
    assert [(r.config.seed, r.steps) for r in both.runs.values()] == [(3, 256), (4, 256)]

    assert list(run(resume=True, seeds=[4]).runs) == [4]
    cup = tournament(["s", "random"], "robbers", games=8, workers=1)
    assert set(cup.standings.index) == {"s/seed-4", "random"}


def fail(*_, **__):
    raise KeyboardInterrupt


@pytest.mark.parametrize("stage", ["trials.train", "running.tournament"])
def test_a_failed_addition_leaves_the_finished_sweep_as_it_was(stage, monkeypatch):
    first = sweep("tiny", arms={"a": {"width": 8}}, seeds=[0], out="s", **SHORT)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(f"rummy_training.sweeps.{stage}", fail)
        sweep(arms={"b": {"width": 4}}, checkpoint="last", **AGAIN)
    assert Sweep.load("s").table.equals(first.table)
    assert sweep(**AGAIN).arms == ["a", "b"]


def test_a_sweep_of_version_1_opens_after_a_failed_addition(monkeypatch):
    before = Sweep.load(shutil.copytree(ROOT / "tests/samples/sweep-v1", "s")).table
    monkeypatch.setattr("rummy_training.sweeps.trials.train", fail)
    with pytest.raises(KeyboardInterrupt):
        sweep(seeds=[3], **AGAIN)
    assert Sweep.load("s").table.equals(before)


@pytest.mark.parametrize("sample", ["run-v1", "run-v1-cards"])
@pytest.mark.parametrize("has_file", [False, True])
def test_a_released_sweep_resumes_and_takes_arms_that_differ_only_as_named(sample, has_file):
    """Before 0.3.0 a sweep held only runs named seed-N, a summary and a report."""
    source = Run(ROOT / "tests/samples" / sample)
    seed = source.config.seed
    shutil.copytree(source.folder, f"s/seed-{seed}")
    if has_file:
        named = tomllib.loads((source.folder / "config.toml").read_text())
        file = named | {"seeds": [named.pop("seed")], "arms": {"default": {}}}
        Path("s/sweep.toml").write_text(tomli_w.dumps(file))
    result = sweep(arms={"slow": {"learning_rate": 1e-4}}, games=8, **AGAIN)
    old, new = result.runs["default", seed], result.runs["slow", seed]
    assert old.best.read_bytes() == source.best.read_bytes()
    assert new.config.fixed_settings() == old.config.fixed_settings() | {"learning_rate": 1e-4}


def test_runs_with_several_threads_share_the_cores(monkeypatch):
    def note(workers):
        counts.append(workers)
        raise KeyboardInterrupt

    counts = []
    monkeypatch.setattr("loky.cpu_count", lambda: 8)
    monkeypatch.setattr("rummy_training.sweeps.running.Workers", note)
    with pytest.raises(KeyboardInterrupt):
        sweep("american", threads=3)
    assert counts == [2]


def test_each_run_has_its_own_callback_and_logger():
    seen = []

    @contextmanager
    def watch(run):
        calls = []
        yield ConvertCallback(lambda *_: calls.append(1) or True)
        seen.append((run.arm, run.seed, run.config.width, len(calls)))

    def log(run):
        return configure(f"logs/{run.name}", ["csv"])

    result = sweep(
        "american",
        network="cards",
        seeds=[3],
        grid={"width": [4, 8]},
        callback=watch,
        logger=log,
        out="s",
        **SHORT,
    )
    assert seen == [("width=4", 3, 4, 16), ("width=8", 3, 8, 16)]
    for run in result.runs.values():
        logged = pd.read_csv(Path("logs", run.folder.relative_to("s"), "progress.csv"))
        assert logged["eval/score"].tolist() == pytest.approx(run.metrics()["eval_score"], 1e-5)


KILLED = """
import os, signal
from rummy_training import sweep

def deadly(run):
    def step(variables, _):
        if run.name == "wide/seed-1" and variables["self"].num_timesteps > 160:
            os.kill(os.getpid(), signal.SIGKILL)
        return True
    return step

sweep(config={settings}, out="broken", callback=deadly)
"""


@pytest.mark.slow
def test_a_sweep_that_is_killed_and_resumed_differs_only_in_the_rest_of_the_killed_run():
    arms = {
        "cards": {"network": "cards", "width": 8},
        "wide": {"width": 12, "imitation_steps": 128},
    }
    settings = {"variant": "american", "arms": arms, **SHORT, "games": 80}
    del settings["progress"]
    killed = subprocess.run([sys.executable, "-c", KILLED.format(settings=settings)])
    assert killed.returncode == -signal.SIGKILL
    assert Run(Path("broken/wide/seed-1")).steps == 128
    with pytest.raises(ValueError, match="holds no finished sweep"):
        Sweep.load("broken")
    resumed, whole = (
        sweep(out="broken", resume=True, workers=1),
        sweep(config=settings, out="whole"),
    )
    assert resumed.table["score_high"].notna().all()
    assert resumed.curves["steps"].tolist() == whole.curves["steps"].tolist()
    # A run that resumes midway deals new games.
    for name, rest in (("curves", " and steps > 128"), ("per_seed", "")):
        tables = (getattr(result, name) for result in (resumed, whole))
        kept = [x.query(f"not (arm == 'wide' and seed == 1{rest})") for x in tables]
        pd.testing.assert_frame_equal(*(x.filter(regex="^(?!.*second)") for x in kept))


@pytest.mark.slow
def test_the_manuals_recipe_for_weights_and_biases_logs_each_runs_metrics_offline():
    pytest.importorskip("wandb")
    page = (ROOT / "docs/experiments.md").read_text("utf-8")
    example = re.search(r"(?s)```python\n(from contextlib.*?)```", page)[1]
    short = {key: value for key, value in SHORT.items() if key != "workers"} | {"out": "s"}
    folders = {f"WANDB_{x}DIR": os.getcwd() for x in ("", "CONFIG_", "CACHE_", "DATA_")}
    offline = os.environ | folders | {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}
    program = example.replace("callback=tracked)", f"callback=tracked, workers=1, **{short})")
    subprocess.run([sys.executable, "-c", program], env=offline, check=True, timeout=200)
    logged = dict(map(history_of, Path("wandb").glob("offline-run-*/*.wandb")))
    assert logged.keys() == {"seed-0", "seed-1"}
    for name, rows in logged.items():
        metrics = Run(Path("s", name)).metrics()
        assert [row["global_step"] for row in rows] == metrics["steps"].tolist()
        for column in ("value_loss", "eval_score"):
            assert [row[column] for row in rows] == pytest.approx(metrics[column], 1e-4)


def history_of(path):
    """The name and the rows of an offline run."""
    from wandb.proto.wandb_internal_pb2 import Record

    # The file is a LevelDB log: blocks of 32 KiB, in which a record may be split into pieces.
    data, at, record, name, rows = path.read_bytes(), 7, b"", None, []
    while at + 7 <= len(data):
        size, kind = struct.unpack_from("<4xHB", data, at)
        record, at = record + data[at + 7 : at + 7 + size], at + 7 + size
        at += -at % 2**15 if -at % 2**15 < 7 else 0
        if kind in (1, 4):  # a whole record, or its last piece
            found, record = Record.FromString(record), b""
            name = name or found.run.display_name
            items = found.history.item
            rows += [{x.key or x.nested_key[0]: json.loads(x.value_json) for x in items}]
    return name, [row for row in rows if "global_step" in row]

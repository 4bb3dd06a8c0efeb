import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("torch")

from filelock import FileLock
from short_runs import contents
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.summary.writer.record_writer import RecordWriter

from rummy_agents.networks import checkpoint, trained
from rummy_training import cli, evaluate, exploit, train
from rummy_training.learning import Run, league
from rummy_training.learning.metrics import Metrics

ROOT = Path(__file__).parents[2]
TINY = {
    "variant": "robbers",
    "num_envs": 16,
    "n_steps": 16,
    "batch_size": 128,
    "width": 8,
    "steps": 1024,
    "imitation_steps": 256,
    "checkpoint_every": 256,
    "eval_games": 8,
    "opponents": {"greedy": 1, "self": 1, "past": 1},
    "device": "cpu",
}
CLOCKS = ["seconds", "cpu_seconds", "steps_per_second"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return train(config=TINY, out=tmp_path_factory.mktemp("finished"), progress=False)


@pytest.fixture
def copied(finished, tmp_path):
    return Run(shutil.copytree(finished.folder, tmp_path / "run"))


def assert_same_run(first, second):
    assert contents(first.folder / "snapshots") == contents(second.folder / "snapshots")
    assert first.best.read_bytes() == second.best.read_bytes()
    assert first.metrics().drop(columns=CLOCKS).equals(second.metrics().drop(columns=CLOCKS))
    assert events_of(first) == events_of(second)


def events_of(run):
    events = EventAccumulator(str(run.folder / "tensorboard")).Reload()
    return [
        (x.step, x.value) for name in ("value_loss", "eval_score") for x in events.Scalars(name)
    ]


def test_a_run_folder_holds_its_config_versions_metrics_and_checkpoints(finished):
    assert finished.steps == 1024
    assert len(finished.snapshots) == 4
    assert finished.config.opponents == TINY["opponents"]
    assert json.loads((finished.folder / "versions.json").read_text())["env"] == "robbers_v0"
    assert (finished.folder / "curves.png").read_bytes().startswith(b"\x89PNG")
    table = finished.metrics()
    assert table["steps"].tolist() == [256, 512, 768, 1024]
    assert table["imitation_loss"].notna().tolist() == [True, False, False, False]
    best = checkpoint.read(finished.best, "robbers")[1]
    assert best["eval_win_rate"] == pytest.approx(table["eval_win_rate"].max(), abs=1e-5)
    events = EventAccumulator(str(finished.folder / "tensorboard")).Reload().Scalars("value_loss")
    assert [event.step for event in events] == table["steps"].tolist()
    assert np.allclose([event.value for event in events], table["value_loss"], rtol=1e-4)


def test_every_metric_and_setting_is_documented(finished):
    page = (ROOT / "docs" / "training.md").read_text()
    names = [*finished.metrics().columns, *finished.config.to_dict()]
    assert [name for name in names if f"`{name}`" not in page] == []


@pytest.mark.slow
def test_rewards_alone_teach_the_policy_to_beat_greedy(tmp_path, no_pictures):
    settings = {"num_envs": 128, "batch_size": 512, "steps": 81_920, "imitation_steps": 0}
    run = train(
        "robbers", out=tmp_path, opponents="greedy", eval_games=8, progress=False, **settings
    )
    wins = run.metrics()["win_rate"].dropna()
    assert wins.iloc[-1] > wins.iloc[:3].mean() + 0.1
    assert evaluate(run.last, "robbers", "greedy", games=200).win_interval[0] > 0.25


@pytest.mark.slow
def test_imitation_teaches_double_rummy(tmp_path, no_pictures):
    settings = {"num_envs": 128, "batch_size": 256, "steps": 16_384, "imitation_steps": 16_384}
    run = train("american", out=tmp_path, eval_games=8, progress=False, **settings)
    assert evaluate(run.last, "american", "random", games=100).win_interval[0] > 0.5


def test_one_seed_gives_one_run_and_another_seed_another(finished, tmp_path, no_pictures):
    assert_same_run(finished, train(config=TINY, out=tmp_path / "a", progress=False))
    other = train(config=TINY, seed=1, steps=256, out=tmp_path / "b", progress=False)
    first, second = (trained.load(run.snapshots[0], "robbers").weights for run in (finished, other))
    assert not np.array_equal(first["move.weight"], second["move.weight"])


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_result(tmp_path, no_pictures):
    config, run = TINY | {"steps": 2560}, Run(tmp_path / "killed")
    code = f"import rummy_training; rummy_training.train(config={config}, out={str(run.folder)!r})"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL) as process:
        while len(run.snapshots) < 2 and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert run.steps < 2560
    for draft in run.folder.rglob("*.tmp"):
        draft.unlink()
    train(out=run.folder, resume=True, progress=False)
    assert_same_run(run, train(config=config, out=tmp_path / "whole", progress=False))


@pytest.mark.parametrize("write", range(7, 12))
def test_a_full_disk_at_any_write_of_a_checkpoint_loses_only_that_stage(
    finished, tmp_path, monkeypatch, no_pictures, write
):
    calls = iter(range(1, 100))

    def fsync(descriptor):
        if next(calls) >= write:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space") as failure:
        patch.setattr(os, "fsync", fsync)
        train(config=TINY, out=tmp_path, progress=False)
    assert "--resume" in failure.value.__notes__[0]
    assert Run(tmp_path).snapshots[0].read_bytes() == finished.snapshots[0].read_bytes()
    assert_same_run(finished, train(out=tmp_path, resume=True, progress=False))


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_full_disk_in_the_thread_that_writes_the_events_is_noticed(
    finished, tmp_path, monkeypatch, no_pictures
):
    def write(writer, data, real=RecordWriter.write):
        if Run(tmp_path).snapshots:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(writer, data)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(RecordWriter, "write", write)
        train(config=TINY, out=tmp_path, progress=False)
    assert_same_run(finished, train(out=tmp_path, resume=True, progress=False))


def test_a_run_resumed_within_a_second_keeps_its_events_in_order(tmp_path):
    run = Run(tmp_path)
    for steps in (256, 512):
        log = Metrics(run, steps - 256)
        log.add({"steps": steps, "seconds": 0, "value_loss": 1, "eval_score": 2})
        log.save(0)
        if steps == 256:  # as if a process with a higher number had written it just now
            (file,) = (tmp_path / "tensorboard").iterdir()
            file.rename(file.with_name(f"events.out.tfevents.{int(time.time())}.~"))
    assert events_of(run) == [(256, 1), (512, 1), (256, 2), (512, 2)]


def test_ctrl_c_says_how_to_continue(tmp_path, monkeypatch, capsys):
    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(league, "draw_opponents", interrupt)
    assert cli.main(["train", "american", "--num-envs", "4", "--out", str(tmp_path)]) == 130
    assert f"rummy train --resume {tmp_path}" in capsys.readouterr().err


def test_resuming_with_more_steps_extends_a_run(copied, no_pictures):
    assert cli.main(["train", "--resume", str(copied.folder), "--steps", "1.28e3", "--quiet"]) == 0
    assert copied.metrics()["steps"].tolist() == [256, 512, 768, 1024, 1280]
    assert copied.config.steps == 1280


def test_the_sample_run_of_format_1_resumes(tmp_path, no_pictures):
    run = Run(shutil.copytree(ROOT / "tests" / "samples" / "run-v1", tmp_path / "run"))
    assert run.steps == 256
    train(out=run.folder, resume=True, steps=512, progress=False)
    assert run.metrics()["steps"].tolist() == [256, 512]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"config": TINY}, "already holds a run"),
        ({"resume": True, "gamma": 0.5}, "the run has gamma = 1.0"),
        ({"resume": True, "players": 3}, "the run has players = 4"),
        ({"resume": True, "steps": 300}, "already at 1,024"),
    ],
)
def test_a_refusal_leaves_a_run_as_it_was(copied, arguments, message):
    before = contents(copied.folder)
    with pytest.raises((ValueError, FileExistsError), match=message):
        train(out=copied.folder, **arguments)
    assert contents(copied.folder) == before


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"half")])
def test_a_lost_resume_state_never_restarts_the_run(copied, damage):
    damage(copied.folder / "resume.safetensors")
    before = contents(copied.folder)
    with pytest.raises(ValueError, match=r"resume\.safetensors is (missing|damaged)"):
        train(out=copied.folder, resume=True, steps=2000)
    assert contents(copied.folder) == before


def test_two_processes_cannot_train_in_one_folder(copied):
    with FileLock(copied.folder / ".lock"), pytest.raises(ValueError, match="another process"):
        train(out=copied.folder, resume=True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("american --learning-rat 1", "did you mean '--learning-rate'?"),
        ("american --opponents self=1 hueristic=2", "hueristic"),
        ("american --init ppo --width 3", "needs width ="),
        ("american --device cuda:99", "use cpu or auto"),
        ("american --config missing.toml", "missing.toml"),
        ("--resume nowhere", "holds no run"),
    ],
)
def test_a_bad_command_is_one_line_and_makes_no_folder(
    tmp_path, monkeypatch, capsys, words, message
):
    monkeypatch.chdir(tmp_path)
    assert cli.main(["train", *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_league_shares_its_seats_among_built_ins_the_learner_and_snapshots(finished):
    config, learner = finished.config, trained.load(finished.last, "robbers")
    stage, rng = league.plan(config)[-1], np.random.default_rng(0)
    shares = league.draw_opponents(config, stage, learner, finished.snapshots, rng)
    assert sorted(shares.values()) == [0.5, 0.5, 1, 1]
    assert shares[learner] == 1
    assert league.draw_opponents(config, stage, learner, [], rng)[learner] == 2


@pytest.mark.parametrize(
    "rules",
    [
        {"variant": "american", "players": 8, "eval_games": 16, "max_rounds": 3},
        {"players": 2, "jokers": 6, "opening_points": 40, "discard_pile": True, "max_rounds": 9},
    ],
)
def test_any_rules_and_every_technique_train(tmp_path, no_pictures, rules):
    techniques = {"curriculum_steps": 512, "shaping": 0.01, "oracle_critic": True}
    run = train(config=TINY, out=tmp_path, progress=False, **rules, **techniques)
    assert run.config.rules["players"] == rules["players"]
    assert np.isfinite(run.metrics()["value_loss"]).all()


def test_exploit_starts_from_a_checkpoint_and_reports_the_gain(finished, tmp_path, no_pictures):
    config = TINY | {"steps": 256, "imitation_steps": 0, "learning_rate": 0}
    result = exploit(finished.last, config=config, games=40, out=tmp_path, progress=False)
    assert result.run.config.opponents == {str(finished.last): 1}
    assert result.gain == pytest.approx(0)  # an unchanged copy of the target is exactly at par
    assert "gains +0.0 [" in str(result)


def test_exploit_finds_the_weakness_of_random(tmp_path, no_pictures):
    settings = {"num_envs": 64, "batch_size": 128, "steps": 4096, "imitation_steps": 4096}
    result = exploit("random", "american", games=40, eval_games=8, out=tmp_path, **settings)
    assert 0 < result.gain_interval[0] <= result.gain == result.evaluation.win_rate - 0.25


def test_the_quick_demo_trains_and_ranks_both_games(tmp_path, capsys, no_pictures):
    assert cli.main(["demo", "--quick", "--out", str(tmp_path)]) == 0
    shown = capsys.readouterr().out
    assert all(shown.count(name) >= 2 for name in ("fresh", "heuristic", "greedy", "random"))
    assert all(Run(tmp_path / game).best.exists() for game in ("american", "robbers"))

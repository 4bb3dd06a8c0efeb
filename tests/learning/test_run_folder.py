"""A run's folder: what it holds, and what is left of it after accidents."""

import errno
import json
import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch
from filelock import FileLock
from short_runs import SHORT, contents, resume, train
from stable_baselines3.common.callbacks import BaseCallback
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.summary.writer.record_writer import RecordWriter

import rummy_agents
import rummy_training
from rummy_training import Run, cli
from rummy_training.learning import evaluation, loop
from rummy_training.learning.metrics import Metrics

ROOT = Path(__file__).parents[2]
LEAGUE = {"steps": 1024, "imitation_steps": 256, "opponents": {"greedy": 1, "self": 1, "past": 1}}
STEPS = [256, 512, 768, 1024]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return train(tmp_path_factory.mktemp("finished"), **LEAGUE)


@pytest.fixture
def copied(finished, tmp_path, no_pictures):
    return Run(shutil.copytree(finished.folder, tmp_path / "run"))


def events_of(run):
    events = EventAccumulator(str(run.folder / "tensorboard")).Reload()
    return [
        (x.step, x.value) for name in ("value_loss", "eval_score") for x in events.Scalars(name)
    ]


def assert_whole(run):
    """Every checkpoint has its snapshot, its evaluation, and each of its events once."""
    assert run.metrics().dropna(subset="eval_score")["steps"].tolist() == STEPS
    assert len(run.snapshots) == 4 and run.best.read_bytes() == run.last.read_bytes()
    assert [step for step, _ in events_of(run)] == 2 * STEPS


def test_a_run_folder_holds_its_config_versions_metrics_and_checkpoints(finished):
    assert_whole(finished)
    assert finished.config.opponents == LEAGUE["opponents"]
    assert json.loads((finished.folder / "versions.json").read_text())["env"] == "robbers_v0"
    assert (finished.folder / "curves.png").read_bytes().startswith(b"\x89PNG")
    table = finished.metrics()
    assert table["imitation_loss"].notna().tolist() == [True, False, False, False]
    assert np.allclose([x for _, x in events_of(finished)[:4]], table["value_loss"], rtol=1e-4)


def test_every_metric_is_documented(finished):
    page = (ROOT / "docs" / "training.md").read_text()
    names = [name.partition("_vs_")[0] for name in finished.metrics().columns]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_one_seed_gives_one_run_and_another_seed_another(finished, tmp_path, no_pictures):
    again, other = (train(tmp_path / str(seed), seed=seed, **LEAGUE) for seed in (0, 1))
    assert contents(again.folder / "snapshots") == contents(finished.folder / "snapshots")
    first, second = (safetensors.numpy.load_file(run.last) for run in (finished, other))
    assert not any(np.array_equal(first[name], second[name]) for name in first if "weight" in name)


def test_a_run_says_what_it_trains_shows_par_and_names_the_next_command(
    tmp_path, monkeypatch, capsys, no_pictures
):
    monkeypatch.chdir(tmp_path)
    flags = "--steps 256 --num-envs 16 --eval-games 8 --max-rounds 4 --opponents self=3 greedy=1"
    assert cli.main(["train", "robbers", *flags.split()]) == 0
    out, err = capsys.readouterr()
    first = err.splitlines()[0]
    assert "cards from random weights" in first and "itself (75%) and greedy (25%)" in first
    assert "with par 25.0%" in err and "with par 0" in err
    command = out.splitlines()[-1].partition("rummy ")[2].split()
    assert command[:2] == ["evaluate", "robbers"] and command[-2:] == ["--max-rounds", "4"]
    assert cli.main([*command, "--games", "8"]) == 0


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_in_an_update_saves_the_one_before(tmp_path, no_pictures, threads):
    def interrupted(batch):
        calls.append(batch.remaining)
        if calls.count(0.25) == fatal:
            raise KeyboardInterrupt
        return {}

    settings = {"loss": interrupted, "steps": 1024, "threads": threads, "checkpoint_every": 1024}
    calls, fatal, run = [], 2, Run(tmp_path / "run")
    with pytest.raises(KeyboardInterrupt) as stop:
        train(run.folder, **settings)
    assert (
        f"saved at 768 steps. To continue: rummy train --resume {run.folder}"
        in (stop.value.__notes__[0])
    )
    assert run.metrics()["steps"].tolist() == STEPS[:3]
    assert run.best.read_bytes() == run.last.read_bytes()

    class Stop(BaseCallback):
        def _on_step(self):
            return self.num_timesteps <= 768

    fatal = -1
    stopped = train(tmp_path / "stopped", callback=Stop(), **settings)
    np.testing.assert_equal(*(safetensors.numpy.load_file(x.last) for x in (run, stopped)))
    assert resume(run.folder, loss=interrupted, threads=1).metrics()["steps"].tolist() == STEPS


def test_ctrl_c_before_the_first_update_claims_no_checkpoint(tmp_path, monkeypatch, capsys):
    def interrupt(trainer):
        raise KeyboardInterrupt

    monkeypatch.setattr(loop.Trainer, "_play", interrupt)
    assert cli.main(["train", "american", "--steps", "9", "--out", str(tmp_path)]) == 130
    assert "No update is saved yet" in capsys.readouterr().err


@pytest.mark.parametrize(("lead", "best"), [(0.02, 3), (0.5, 1)])
def test_the_best_checkpoint_is_the_last_unless_an_earlier_one_is_clearly_better(
    tmp_path, monkeypatch, no_pictures, lead, best
):
    def measure(learner, real=evaluation.measure):
        luck = np.random.default_rng(learner.steps).normal(0, 0.2, 200)
        by_deal = 0.3 + luck - luck.mean() + lead * (learner.steps == 512)
        return real(learner)[0] | {"eval_win_rate": by_deal.mean()}, by_deal

    monkeypatch.setattr(evaluation, "measure", measure)
    train(tmp_path, steps=768)
    run = resume(tmp_path, steps=1024)
    assert run.best.read_bytes() == run.snapshots[best].read_bytes()
    run.best.unlink()
    assert resume(tmp_path).best.read_bytes() == run.snapshots[best].read_bytes()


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
        train(tmp_path, **LEAGUE)
    assert "--resume" in failure.value.__notes__[0]
    assert Run(tmp_path).snapshots[0].read_bytes() == finished.snapshots[0].read_bytes()
    assert_whole(resume(tmp_path))


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_full_disk_in_the_thread_that_writes_the_events_is_noticed(
    tmp_path, monkeypatch, no_pictures
):
    def write(writer, data, real=RecordWriter.write):
        if Run(tmp_path).snapshots:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(writer, data)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(RecordWriter, "write", write)
        train(tmp_path, **LEAGUE)
    assert_whole(resume(tmp_path))


def test_a_run_resumed_within_a_second_keeps_its_events_in_order(tmp_path):
    run = Run(tmp_path)
    for steps in (256, 512):
        log = Metrics(run, steps - 256)
        log.rows.append({"steps": steps, "seconds": 0, "value_loss": 1, "eval_score": 2})
        log.save(0)
        if steps == 256:  # as if a process with a higher number had written it just now
            (file,) = (tmp_path / "tensorboard").iterdir()
            file.rename(file.with_name(f"events.out.tfevents.{int(time.time())}.~"))
    assert events_of(run) == [(256, 1), (512, 1), (256, 2), (512, 2)]


def test_resuming_with_more_steps_extends_a_run(copied):
    assert cli.main(["train", "--resume", str(copied.folder), "--steps", "1.28e3", "--quiet"]) == 0
    assert copied.metrics()["steps"].tolist() == [256, 512, 768, 1024, 1280]
    assert copied.config.steps == 1280


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"config": SHORT}, "already holds a config.toml"),
        ({"resume": True, "gamma": 0.5}, "started with gamma = 1.0"),
        ({"resume": True, "players": 3}, "started with players = 4"),
        ({"resume": True, "steps": 300}, "already at 1,024"),
    ],
)
def test_a_refusal_leaves_a_run_as_it_was(copied, arguments, message):
    before = contents(copied.folder)
    with pytest.raises(ValueError, match=message):
        rummy_training.train(out=copied.folder, **arguments)
    assert contents(copied.folder) == before


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"half")])
def test_a_lost_resume_state_never_restarts_the_run(copied, damage):
    damage(copied.folder / "resume.safetensors")
    before = contents(copied.folder)
    with pytest.raises(ValueError, match=r"resume\.safetensors is (missing|damaged)"):
        resume(copied.folder, steps=2000)
    assert contents(copied.folder) == before


def test_two_processes_cannot_train_in_one_folder(copied):
    with FileLock(copied.folder / ".lock"), pytest.raises(ValueError, match="another process"):
        resume(copied.folder)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("american --learning-rat 1", "did you mean '--learning-rate'?"),
        ("american --opponents self=1 hueristic=2", "hueristic"),
        ("american --init selfplay --width 3", "needs width = 48"),
        ("american --init ppo --network cards", "needs network = features"),
        ("american --init greedy", "init must be a checkpoint or a trained agent"),
        ("american --network-options dept=1", "did you mean 'depth'"),
        ("american --teacher expret", "did you mean 'expert'"),
        ("american --device cuda:99", "use cpu or auto"),
        ("american --config missing.toml", "missing.toml"),
        ("--resume nowhere", "holds no run"),
    ],
)
def test_a_bad_command_is_one_line_and_makes_no_folder(
    tmp_path, monkeypatch, capsys, words, message
):
    monkeypatch.chdir(tmp_path)
    assert cli.main(["train", *words.split(), "--threads", "1"]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_config_that_is_cut_anywhere_is_refused(copied):
    run, path = copied, copied.folder / "config.toml"
    whole, config = path.read_text(), run.config
    path.write_text(whole[: whole.index("[rules]")])
    with pytest.raises(ValueError, match=r"config\.toml is cut short"):
        resume(run.folder)
    for size in range(0, len(whole) - 1, 3):
        path.write_text(whole[:size])
        with pytest.raises(ValueError, match="cut short"):
            run.config  # noqa: B018
    path.write_text(whole.replace("\n", "\r\n") + "# my note", encoding="utf-8-sig", newline="")
    assert run.config == config


def test_a_kill_during_the_first_write_leaves_a_folder_that_starts(
    tmp_path, monkeypatch, no_pictures
):
    def killed(descriptor):
        shutil.copytree(tmp_path / "run", tmp_path / "left")
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(os, "fsync", killed)
        train(tmp_path / "run")
    assert list(tmp_path.glob("left/.config.toml.*"))
    assert train(tmp_path / "left").steps == 512


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch, no_pictures):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    assert train("~/run", steps=256).folder == tmp_path / "home" / "run"
    assert resume("~/run", steps=512).steps == 512
    train("~/next", init="~/run/best.safetensors", steps=256)
    assert os.listdir() == ["home"] and sorted(os.listdir("home")) == ["next", "run"]


def test_running_out_of_memory_is_one_line(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(loop.Trainer, "train", lambda *_: torch.empty(2**60, dtype=torch.int8))
    assert cli.main(["train", "robbers", "--num-envs", "4", "--out", str(tmp_path)]) == 2
    assert "ran out of memory: lower num_envs" in capsys.readouterr().err


def test_any_change_to_the_metadata_or_to_a_tensors_name_is_refused(copied):
    best = copied.best
    tensors = safetensors.numpy.load_file(best)
    with safetensors.safe_open(best, "numpy") as file:
        metadata = json.loads(file.metadata()["rummy"])
    renamed = {name.replace("value", "valud"): tensor for name, tensor in tensors.items()}
    changes = [{key: 1} for key in ("steps", "seed", "eval_win_rate", "rules", "network_options")]
    for stored, change in [(renamed, {}), *((tensors, change) for change in changes)]:
        safetensors.numpy.save_file(stored, best, {"rummy": json.dumps(metadata | change)})
        with pytest.raises(ValueError, match="metadata does not match its checksum"):
            rummy_agents.make(best, "robbers")


def test_an_old_resume_state_does_not_replace_later_snapshots(tmp_path, no_pictures):
    state = train(tmp_path, steps=256).folder / "resume.safetensors"
    old = state.read_bytes()
    resume(tmp_path, steps=768)
    state.write_bytes(old)
    with pytest.raises(ValueError, match="would replace the later snapshots"):
        resume(tmp_path, steps=1024)


def test_a_failed_evaluation_leaves_the_weights_and_is_made_up_on_resuming(tmp_path, no_pictures):
    class Flaky:
        broken = True

        def act(self, observation, action_mask):
            assert not self.broken
            return action_mask.argmax(axis=1)

    with pytest.raises(Exception, match="AssertionError"):
        train(tmp_path, eval_opponent=Flaky)
    assert rummy_agents.make(Run(tmp_path).last, "robbers").variant == "robbers"
    Flaky.broken = False
    table = resume(tmp_path, eval_opponent=Flaky).metrics().dropna(subset="eval_win_rate")
    assert table["steps"].tolist() == [256, 512] and Run(tmp_path).best.exists()


def test_a_metrics_file_that_is_open_elsewhere_stops_nothing_and_loses_no_row(
    tmp_path, monkeypatch, no_pictures
):
    def as_on_windows(draft, target):
        if Path(target).name == "metrics.csv":
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    replace = Path.replace
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="open in another program"):
        patch.setattr(Path, "replace", as_on_windows)
        assert train(tmp_path).steps == 512
    table = resume(tmp_path).metrics().dropna(subset="eval_win_rate")
    assert table["steps"].tolist() == [256, 512]

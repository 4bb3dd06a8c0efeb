"""Runs of every network, after the accidents that happen to folders and on small machines."""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import psutil  # noqa: E402

import rummy_training  # noqa: E402
from rummy_agents.networks import checkpoint  # noqa: E402
from rummy_env import BatchEnv  # noqa: E402
from rummy_training import cli, evaluate, sweep, tournament  # noqa: E402
from rummy_training.learning import Run, loop, metrics  # noqa: E402
from rummy_training.learning.config import resolve_config  # noqa: E402

SAMPLE = Path(__file__).parents[1] / "samples" / "run-v1"
TINY = {"num_envs": 8, "n_steps": 8, "batch_size": 64, "steps": 64, "checkpoint_every": 64}
TINY |= {"players": 2, "max_rounds": 3, "eval_games": 4, "device": "cpu"}
TINY |= {"opponents": {"random": 0.25, "self": 0.75}, "eval_opponent": "random"}


class Mine(torch.nn.Module):
    def __init__(self, spec, width=8):
        super().__init__()
        self.hidden = torch.nn.Linear(spec.observation_size, width)
        self.out = torch.nn.Linear(width, spec.num_actions + 1)

    def forward(self, observation, action_mask):
        out = self.out(self.hidden(observation).relu())
        return out[:, 1:], out[:, 0]


NETWORKS = {"features": {}, "cards": {"network": "cards"}, "own": {"network": Mine}}


@pytest.fixture(params=NETWORKS)
def settings(request):
    return TINY | NETWORKS[request.param]


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    monkeypatch.setattr(metrics.Metrics, "draw", lambda self, config: None)


def train(out, **settings):
    return rummy_training.train("robbers", out=out, progress=False, **settings)


def test_a_run_from_weights_imitates_only_when_told_to(settings, tmp_path):
    start = train(tmp_path / "start", **settings).last
    run = train(tmp_path / "run", init=start, **settings)
    assert run.config.imitation_steps == 0 and run.metrics()["imitation_loss"].isna().all()
    told = [{"imitation_steps": 7}, {"teacher": "heuristic"}, {"init": ""}]
    configs = [resolve_config({"init": "ppo"}, x, variant="robbers") for x in told]
    assert [config.imitation_steps for config in configs] == [7, 65_536, 65_536]


def test_a_missing_best_checkpoint_is_found_again_among_the_snapshots(
    settings, tmp_path, monkeypatch
):
    rates, measure = iter([0.2, 0.9, 0.3, 0.4]), loop.Trainer._evaluate
    monkeypatch.setattr(
        loop.Trainer, "_evaluate", lambda x: measure(x) | {"eval_win_rate": next(rates)}
    )
    run = train(tmp_path, **settings | {"steps": 192})
    run.best.unlink()
    train(tmp_path, resume=True, steps=256)
    assert run.best.read_bytes() == run.snapshots[1].read_bytes()
    run.best.write_bytes(b"half")
    with pytest.raises(ValueError, match=r"best\.safetensors is damaged.*Move it away"):
        train(tmp_path, resume=True, steps=320)
    assert run.steps == 256


def test_a_config_that_is_cut_anywhere_is_refused(settings, tmp_path):
    run, path = train(tmp_path, **settings), tmp_path / "config.toml"
    whole, config = path.read_text(), run.config
    path.write_text(whole[: whole.index("[rules]")])
    with pytest.raises(ValueError, match=r"config\.toml is cut short"):
        train(tmp_path, resume=True, steps=128)
    for size in range(0, len(whole) - 1, 3):
        path.write_text(whole[:size])
        with pytest.raises(ValueError, match="cut short"):
            run.config  # noqa: B018
    path.write_text(whole.replace("\n", "\r\n") + "# my note", encoding="utf-8-sig", newline="")
    assert run.config == config


def test_a_cut_config_of_the_first_release_is_refused_too(tmp_path):
    whole = (SAMPLE / "config.toml").read_text()
    for size in range(len(whole)):
        (tmp_path / "config.toml").write_text(whole[:size])
        with pytest.raises(ValueError, match="cut short"):
            Run(tmp_path).config  # noqa: B018


def test_a_kill_during_the_first_write_leaves_a_folder_that_starts(settings, tmp_path, monkeypatch):
    def killed(descriptor):
        shutil.copytree(tmp_path / "run", tmp_path / "left")
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(os, "fsync", killed)
        train(tmp_path / "run", **settings)
    assert list(tmp_path.glob("left/.config.toml.*"))
    assert train(tmp_path / "left", **settings).steps == 64
    assert not list(tmp_path.glob("left/.config.toml.*"))


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    assert train("~/run", **TINY).folder == tmp_path / "home" / "run"
    assert train("~/run", resume=True, steps=128).steps == 128
    train("~/next", init="~/run/best.safetensors", **TINY)
    sweep("robbers", seeds=[0], games=4, workers=1, out="~/sweep", progress=False, **TINY)
    assert os.listdir() == ["home"] and sorted(os.listdir("home")) == ["next", "run", "sweep"]


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
@pytest.mark.parametrize(
    "flags",
    [
        "--n-steps 16 --width 1024",
        "--n-steps 16 --width 1024 --network cards",
        f"--n-steps 16 --batch-size 1048576 --network {__name__}:Mine",
    ],
)
def test_settings_that_cannot_fit_are_refused_with_the_estimate(flags, tmp_path, capsys):
    process, out = psutil.Process(), tmp_path / "run"
    before = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 10**9, before[1]))
    try:
        status = cli.main(f"train robbers --num-envs 65536 {flags} --out {out} --quiet".split())
    finally:
        process.rlimit(psutil.RLIMIT_AS, before)
    assert status == 2 and not out.exists()
    assert " GB of memory, and " in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="cgroups")
@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/job/memory.limit_in_bytes")],
)
def test_a_containers_limit_counts(line, file, tmp_path, monkeypatch):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text("1000\n")
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / "own").write_text(f"{line}\n")
    monkeypatch.setattr("rummy_training.learning.memory._CGROUPS", tmp_path)
    monkeypatch.setattr("rummy_training.learning.memory._OWN_CGROUPS", tmp_path / "own")
    with pytest.raises(ValueError, match=r"and 0\.0 GB is free"):
        train(tmp_path / "run", **TINY)


def test_running_out_of_memory_all_the_same_is_one_line(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(loop.Trainer, "train", lambda *_: torch.empty(2**60, dtype=torch.int8))
    assert cli.main(["train", "robbers", "--num-envs", "4", "--out", str(tmp_path)]) == 2
    assert "ran out of memory: lower num_envs" in capsys.readouterr().err


@pytest.mark.parametrize(
    "lay_out",
    [np.asfortranarray, lambda x: x[::-1, ::2], lambda x: x.astype(">f4"), lambda x: x[0, 1, ...]],
)
def test_a_checkpoint_holds_arrays_of_any_layout(lay_out, tmp_path):
    tensor = lay_out(np.arange(12, dtype=np.float32).reshape(3, 4))
    checkpoint.write(tmp_path / "file", "robbers", {"x": tensor}, {})
    assert np.array_equal(checkpoint.read(tmp_path / "file", "robbers")[0]["x"], tensor)


@pytest.fixture
def deals(monkeypatch):
    """The set of the seeds that batches have dealt since it was last asked for."""
    seen, advance = set(), BatchEnv._advance

    def watched(self, slots, *arguments):
        out = advance(self, slots, *arguments)
        seen.update(self.seeds[slots].tolist())
        return out

    def take():
        taken = set(seen)
        seen.clear()
        return taken

    monkeypatch.setattr(BatchEnv, "_advance", watched)
    return take


def test_runs_of_neighbouring_seeds_learn_from_different_deals(
    settings, deals, tmp_path, monkeypatch
):
    learned, fit = [], loop.Trainer.train
    figures = dict.fromkeys(["eval_win_rate", "eval_win_low", "eval_win_high", "eval_score"], 0.0)

    def watched(*arguments):
        deals()
        fit(*arguments)
        learned.append(deals())

    monkeypatch.setattr(loop.Trainer, "train", watched)
    monkeypatch.setattr(loop.Trainer, "_evaluate", lambda _: figures)  # the same deals, by design
    for seed in (0, 1):
        train(tmp_path / str(seed), seed=seed, **settings)
    sweep(
        "robbers", seeds=[2, 3], games=4, workers=1, out=tmp_path / "s", progress=False, **settings
    )
    assert len(learned) == 4 and min(map(len, learned)) >= TINY["num_envs"]
    dealt = [*learned, deals()]  # and those of the sweep's tournament
    assert len(set.union(*dealt)) == sum(map(len, dealt)) and dealt[-1]


def test_evaluations_and_tournaments_of_neighbouring_seeds_share_no_deals(deals):
    for play in (
        lambda **given: evaluate("greedy", "robbers", "random", **given),
        lambda **given: tournament(["greedy", "random"], "robbers", progress=False, **given),
    ):
        dealt = []
        for seed in (0, 1, 2):
            play(seed=seed, games=40, workers=1, players=2)
            dealt.append(deals())
        assert len(set.union(*dealt)) == sum(map(len, dealt)) >= 60

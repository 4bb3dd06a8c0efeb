"""A real two-node cluster on loopback. Whatever talks to it runs in a process of its own."""

import importlib.util
import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from safetensors.numpy import load_file

from arena_kit import agents, classroom, cluster
from rummy_training import Results, Run, sweep, tournament

pytestmark = [
    pytest.mark.ray,
    pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="the ray extra is missing"),
]

# Once the driver has imported this, no file is left from which a node could load the entrants.
VANISHING = """
import os
from pathlib import Path
from helpers import Saboteur

class Mine(Saboteur):
    def take(self):
        if node := os.environ.get("RAY_RAYLET_PID"):
            (self.tokens / f"{node}.node").touch()
        return super().take()

if "RAY_RAYLET_PID" not in os.environ:
    for name in ("mine.py", "helpers.py", "net.safetensors"):
        Path(name).unlink()
"""

TUTOR = """
import os, sys

class Tutor:
    def act(self, observation, action_mask):
        assert "RAY_RAYLET_PID" not in os.environ or sys.modules["ray"].get_gpu_ids()
        return action_mask.argmax(axis=1)
"""


@pytest.fixture(scope="module")
def ray(tmp_path_factory):
    environment = cluster.environment(tmp_path_factory.mktemp("home"))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, cluster.__file__], env=environment, **pipes) as process:
        process.address, process.environment = process.stdout.readline().strip(), environment
        assert process.address.startswith("127.0.0.1:")
        yield process


def rummy(ray, folder, line):
    command = [sys.executable, "-B", "-m", "rummy_training", *line.split(), "--ray", ray.address]
    options = {"capture_output": True, "text": True, "timeout": 600}
    return subprocess.run(command, cwd=folder, env=ray.environment, **options)


def test_the_cluster_listens_on_loopback_only(ray):
    processes = psutil.Process(ray.pid).children(recursive=True)
    sockets = [s for process in processes for s in process.net_connections()]
    assert {s.laddr.ip.removeprefix("::ffff:") for s in sockets} == {"127.0.0.1"}


@pytest.mark.slow
def test_two_nodes_agree_with_one_process_after_a_kill_a_fault_and_a_resume(ray, tmp_path):
    tokens = tmp_path / "tokens"

    def play(line):
        (tmp_path / "mine.py").write_text(VANISHING)
        shutil.copy(agents.__file__, tmp_path / "helpers.py")
        agents.write_checkpoint(tmp_path / "net.safetensors")
        return rummy(ray, tmp_path, line)

    (tmp_path / "cup.toml").write_text(
        'variant = "robbers"\ngames = 192\nblock = 8\nout = "cup"\n[entrants]\n'
        'net = "net.safetensors"\nrandom = "random"\n'
        f'mine = {{ agent = "mine:Mine", tokens = {json.dumps(str(tokens))} }}\n'
    )
    agents.leave_tokens(tokens, *["pass"] * 9, "raise")
    failed = play("tournament cup.toml")
    assert "error: mine, in seat" in failed.stderr
    assert 0 < len(Results.load(tmp_path / "cup").games) < 192 * 4

    agents.leave_tokens(tokens, "pass", "die")
    resumed = play("tournament cup --resume --json")
    assert resumed.returncode == 0, resumed.stderr
    assert (tokens / "01-die.taken").exists()
    assert len(list(tokens.glob("*.node"))) == 2

    net = agents.write_checkpoint(tmp_path / "net.safetensors")
    entrants = {"net": net, "random": "random", "mine": agents.Dice}
    expected = tournament(entrants, "robbers", games=192, block=8, workers=1)
    other_class = {"provenance": None}
    assert json.loads(resumed.stdout) | other_class == expected.to_dict() | other_class
    assert Results.load(tmp_path / "cup").games.equals(expected.games)


@pytest.mark.slow
def test_a_sweep_brings_back_the_runs_that_this_machine_would_train(ray, tmp_path, monkeypatch):
    pytest.importorskip("sb3_contrib")
    monkeypatch.chdir(tmp_path)
    agents.write_checkpoint("net.safetensors")  # a relative path, which means nothing to a node
    Path("tiny.toml").write_text(
        'variant = "robbers"\nsteps = 256\nnum_envs = 16\nn_steps = 8\nbatch_size = 64\n'
        'eval_games = 8\neval_opponent = "greedy"\nopponents = "net.safetensors"\n'
        'teacher = "tutor:Tutor"\n'
    )
    Path("tutor.py").write_text(TUTOR)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    done = rummy(ray, tmp_path, "sweep --config tiny.toml --seeds 1 2 --games 8 --out far")
    assert done.returncode == 0, done.stderr
    assert "Over 2 seeds" in done.stdout
    far = Run(Path("far/seed-2"))
    near = sweep(config="tiny.toml", seeds=[2], games=8, out="near", workers=1, device="cpu").runs[
        2
    ]
    assert far.config.replace(device="cpu") == near.config
    ours, theirs = load_file(near.last), load_file(far.last)
    assert all((theirs[name] == weights).all() for name, weights in ours.items())


SHIPPING = """
import os, sys
import own
from rummy_env import spec
from rummy_training import save_network, sweep

save_network(own.Net(spec("american")), "net.safetensors", "american")
os.remove("own.py")

def callback(run):
    assert "RAY_RAYLET_PID" in os.environ
    open({marker!r}, "w").write(run.name)

arm = dict(network="own:Net", init="net.safetensors", loss="own:loss", reward=own.reward)
arm["tables"] = [dict(opponents="net.safetensors@own:Net")]
short = dict(steps=128, num_envs=16, n_steps=8, batch_size=64, eval_games=8, games=8, max_rounds=3)
sweep("american", seeds=[0], arms=dict(mine=arm), callback=callback, device="cpu", out="far",
      ray_address=sys.argv[1], **short)
"""


@pytest.mark.slow
def test_a_sweep_ships_the_code_and_files_of_every_setting(ray, tmp_path):
    pytest.importorskip("sb3_contrib")
    shutil.copy(Path(cluster.__file__).with_name("hooks.py"), tmp_path / "own.py")
    command = [sys.executable, "-c", SHIPPING.format(marker=str(tmp_path / "called")), ray.address]
    options = {"capture_output": True, "text": True, "timeout": 600, "env": ray.environment}
    done = subprocess.run(command, cwd=tmp_path, **options)
    assert done.returncode == 0, done.stderr
    run = Run(tmp_path / "far/mine/seed-0")
    assert run.config.to_dict()["tables"] == [{"opponents": {"net.safetensors@own:Net": 1}}]
    assert run.metrics()["loss_extra"].notna().all()
    assert run.config.to_dict()["reward_function"] == "own:reward"
    first, last = load_file(tmp_path / "net.safetensors"), load_file(run.last)
    for name in ("judge.weight", "cell.weight_hh"):
        assert 0 < abs(last[name] - first[name]).max() < 0.05
    assert (tmp_path / "called").read_text() == "mine/seed-0"


@pytest.mark.slow
def test_the_gauntlet_gpus_a_time_limit_and_stopping_early(ray, tmp_path):
    driver = shutil.copy(Path(cluster.__file__).with_name("ray_driver.py"), tmp_path)
    options = {"capture_output": True, "text": True, "timeout": 300, "env": ray.environment}
    done = subprocess.run([sys.executable, driver, ray.address], cwd=tmp_path, **options)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_a_class_with_broken_submissions_finishes_and_leaves_no_process(ray, tmp_path):
    def forked():
        workers = [
            p for p in psutil.Process(ray.pid).children(recursive=True) if "ray::" in p.name()
        ]
        return [child for worker in workers for child in worker.children()]

    classroom.write(tmp_path / "class")
    line = "tournament american class --opponents heuristic --games 80 --on-error forfeit"
    done = rummy(ray, tmp_path, f"{line} --decision-time 0.05 --out cup")
    assert done.returncode == 0, done.stderr
    results = Results.load(tmp_path / "cup")
    assert dict(results.failures[["entrant", "kind"]].to_numpy()) == classroom.FAILING
    assert results.ranking[:3] == classroom.WORKING
    assert len(done.stderr) < 10_000 and not forked()


def test_a_client_address_names_the_extra_that_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "grpc", None)
    with pytest.raises(ImportError, match=r"needs grpc, from the 'ray' extra"):
        tournament(["random", "greedy"], "robbers", ray_address="ray://127.0.0.1:1")


def test_an_address_where_nothing_listens_is_refused_at_once(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=f"no Ray cluster at {address}"):
            tournament(["random", "greedy"], "robbers", ray_address=address, out=tmp_path / "cup")
    assert not (tmp_path / "cup").exists()

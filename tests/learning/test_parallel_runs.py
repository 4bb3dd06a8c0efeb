"""One run with actor processes, or shared under torchrun. The processes talk over loopback only."""

import os
import socket
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
import torch
from own_networks import Hooked, Small, guessing
from short_runs import SHORT, resume, train
from stable_baselines3.common.callbacks import BaseCallback

import rummy_training
from rummy_training import Run
from rummy_training.learning.peers import backend

pytestmark = pytest.mark.usefixtures("no_pictures")
SETTINGS = {"width": 8, "opponents": {"self": 2, "past": 1}}


class Children(BaseCallback):
    """Finds the actor processes, and perhaps kills one."""

    def __init__(self, fatal_step=None):
        super().__init__()
        self.before, self.fatal_step = set(psutil.Process().children()), fatal_step

    def _on_step(self):
        self.found = list(set(psutil.Process().children()) - self.before)
        if self.num_timesteps == self.fatal_step:
            self.found[0].kill()
        return True


def test_the_same_settings_give_the_same_weights_and_leave_no_process(tmp_path):
    watch = Children()
    settings = {"threads": 2, "steps": 1024, "callback": watch, **SETTINGS}
    first, again = (train(tmp_path / name, **settings) for name in "ab")
    assert first.last.read_bytes() == again.last.read_bytes()
    assert len(watch.found) == 2 and not any(child.is_running() for child in watch.found)


def test_a_small_run_stays_in_one_process(tmp_path):
    train(tmp_path, callback=(watch := Children()))
    assert watch.found == []


def test_a_dead_actor_stops_the_run_by_name_with_the_last_update_saved(tmp_path):
    with pytest.raises(ChildProcessError, match=r"actor \d of 2") as failure:
        train(tmp_path, threads=2, steps=10**5, checkpoint_every=10**5, callback=Children(512))
    steps = Run(tmp_path).steps
    assert steps >= 512 and f"saved at {steps:,} steps" in failure.value.__notes__[-1]


def test_actors_take_networks_hooks_and_agents_that_cannot_be_imported(tmp_path):
    class Local(Hooked):
        pass

    class First:
        def act(self, observation, action_mask):
            return action_mask.argmax(axis=1)

    def constant(steps):
        return np.full(len(steps), 7.0)

    def loss(batch):
        returns.append(batch.returns.min().item())
        return guessing(batch)

    returns, agents = [], {"opponents": {First(): 1, "past": 1}, "teacher": First}
    settings = {"loss": loss, "reward": constant, "imitation_steps": 256, "gamma": 0, **agents}
    table = train(tmp_path, threads=2, network=Local, steps=1024, **settings).metrics()
    assert returns == pytest.approx([7] * len(returns), abs=1e-4)
    assert table["imitation_loss"].notna().tolist() == [True, False, False, False]
    assert table[["win_rate_vs_First", "win_rate_vs_past"]].notna().any().all()


@pytest.mark.parametrize("threads", [1, 2])
def test_actor_processes_play_exactly_one_version_behind(tmp_path, threads):
    class Versioned(Small):
        """Its policy depends only on the number of minibatches that it has learned from."""

        def forward(self, observation, action_mask):
            logits, value = super().forward(observation, action_mask)
            return 0 * logits + log_probs(self.calls.item(), action_mask), value + self.calls.item()

    def log_probs(version, mask):
        logits = version * torch.linspace(0, 1, mask.shape[1]).expand(mask.shape)
        return logits.masked_fill(~mask, -1e9).log_softmax(dim=1)

    def count(batch):
        def error(version):
            played = log_probs(version, batch.action_mask).gather(1, batch.action[:, None])[:, 0]
            return (played - batch.old_log_prob).abs().mean()

        now = int(batch.network.calls.item())
        lags.append(now - min(range(now + 1), key=error))
        batch.network.calls += 1
        return {}

    lags, settings = [], {"batch_size": 256, "n_epochs": 1, "steps": 1280, "threads": threads}
    train(tmp_path, network=Versioned, loss=count, **settings)
    assert lags[-5:] == [0, *[threads - 1] * 4]


SCRIPT = """
import sys, torch, rummy_env, rummy_training
from stable_baselines3.common.callbacks import BaseCallback
from own_networks import Small

class Slower(BaseCallback):
    def _on_step(self):
        self.model.learning_rate = 0.001
        return True

def watch(batch):
    networks[:] = [batch.network]
    return {{}}

networks, module = [], Small(rummy_env.spec("robbers"))  # Each process draws its own weights.
hooks = dict(network=module, callback=Slower(), loss=watch) if {hooked} else {{}}
run = rummy_training.train(distributed=True, **{settings}, **hooks)
sums = [x.sum().item() for network in networks for x in network.parameters()]
print("returned at", run.steps, "with", sums, file=sys.stderr)
"""


@pytest.fixture
def launch(tmp_path):
    """Start two processes as torchrun does, and kill what is left of them afterwards."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2"}
    group["GLOO_SOCKET_IFNAME"] = "lo" if sys.platform == "linux" else "lo0"
    processes = []

    def start(hooked=False, **settings):
        given = {
            "config": SHORT,
            "out": str(tmp_path / "run"),
            "threads": 1,
            "opponents": SETTINGS["opponents"],
            **settings,
        }
        code = SCRIPT.format(settings=given, hooked=hooked)
        for rank in range(2):
            env = os.environ | group | {"RANK": str(rank), "PYTHONPATH": os.pathsep.join(sys.path)}
            command = [sys.executable, "-c", code]
            processes.append(subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True))
        return processes

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.mark.slow
def test_two_processes_train_one_network_whatever_their_modules_and_callbacks(tmp_path, launch):
    processes = launch(hooked=True)
    errors = [process.communicate(timeout=300)[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], errors
    assert "512 steps: " in errors[0] and "steps: " not in errors[1], errors
    first, second = (error.splitlines()[-1] for error in errors)
    assert first == second and first.startswith("returned at 512 with [")
    assert Run(tmp_path / "run").metrics()["learning_rate"].tolist() == [0.001, 0.001]


@pytest.mark.slow
def test_when_one_process_is_killed_the_other_stops_and_the_run_resumes(tmp_path, launch):
    (first, second), run = launch(steps=10**6), Run(tmp_path / "run")
    while not run.snapshots and first.poll() is None:
        time.sleep(0.01)
    second.kill()
    error = first.communicate(timeout=120)[1]
    assert "another process of this run has stopped" in error and "--resume" in error
    steps = run.steps + 256
    assert resume(run.folder, steps=steps).metrics()["steps"].tolist() == [
        *range(256, steps + 1, 256)
    ]


def test_distributed_needs_a_launcher(tmp_path):
    with pytest.raises(ValueError, match="start a distributed run with torchrun"):
        train(tmp_path / "run", distributed=True, **SETTINGS)


def test_under_torchrun_a_run_is_shared_or_has_a_folder_of_its_own(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(ValueError, match="distributed=True"):
        rummy_training.train(config=SHORT)


@pytest.mark.parametrize(
    ("device", "gpus", "nccl"),
    [("auto", 2, True), ("auto", 1, False), ("cuda:0", 2, False), ("cpu", 2, False)],
)
def test_two_processes_use_nccl_only_with_a_gpu_each(device, gpus, nccl):
    assert ("nccl" in backend(device, gpus, 2)) == nccl

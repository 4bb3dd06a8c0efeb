"""One run on several threads or processes. The processes talk over loopback only."""

import os
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from own_networks import Small
from safetensors.numpy import load_file
from short_runs import SHORT, resume, train

from rummy_training import Run

pytestmark = pytest.mark.usefixtures("no_pictures")
SETTINGS = {"network": "planes", "width": 8, "opponents": {"self": 2, "past": 1}}


def test_a_pipelined_run_is_the_same_on_one_thread_and_on_two(tmp_path):
    runs = [
        train(tmp_path / str(threads), pipeline=True, threads=threads, steps=1024, **SETTINGS)
        for threads in (1, 2)
    ]
    assert runs[0].last.read_bytes() == runs[1].last.read_bytes()


@pytest.mark.parametrize("pipeline", [False, True])
def test_a_pipelined_rollout_is_exactly_one_version_behind(tmp_path, pipeline):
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
        stale.append((batch.value - batch.old_value).abs().mean().item())
        batch.network.calls += 1
        return {}

    lags, stale, settings = [], [], {"batch_size": 256, "steps": 1280, "threads": 1 + pipeline}
    train(tmp_path, network=Versioned, loss=count, pipeline=pipeline, **settings)
    assert lags[-5:] == [0, *[pipeline] * 4]
    if pipeline:
        assert stale[-1] < 1e-3  # The learner has renewed the values.


@pytest.fixture
def launch(tmp_path):
    """Start two processes as torchrun does, and kill what is left of them afterwards."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2"}
    group["GLOO_SOCKET_IFNAME"] = "lo" if sys.platform == "linux" else "lo0"
    processes = []

    def start(**settings):
        given = {
            "config": SHORT,
            "out": str(tmp_path / "run"),
            "threads": 1,
            **SETTINGS,
            **settings,
        }
        code = f"import rummy_training; run = rummy_training.train(distributed=True, **{given})"
        code += "; import sys; print('returned at', run.steps, file=sys.stderr)"
        for rank in range(2):
            env = os.environ | group | {"RANK": str(rank)}
            command = [sys.executable, "-c", code]
            processes.append(subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True))
        return processes

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.mark.slow
def test_two_processes_train_the_run_of_two_threads(tmp_path, launch):
    errors = [process.communicate(timeout=300)[1] for process in launch()]
    assert "512 steps: " in errors[0] and "steps: " not in errors[1], errors
    assert all("returned at 512" in error for error in errors), errors
    run, alone = Run(tmp_path / "run"), train(tmp_path / "alone", threads=2, **SETTINGS)
    np.testing.assert_equal(load_file(run.last), load_file(alone.last))
    assert run.metrics()["entropy"].tolist() == pytest.approx(alone.metrics()["entropy"].tolist())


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

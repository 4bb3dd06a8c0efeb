"""Checks that need their own connection: `python ray_driver.py ADDRESS`, in an empty folder."""

import sys
import time
from pathlib import Path

import psutil
import pytest
import ray

from rummy_training import AgentError, gauntlet, tournament
from rummy_training.arena.workers import Workers

ADDRESS = sys.argv[1]
PID = Path("slow.pid").resolve()


class Hanging:
    def act(self, observation, action_mask):
        time.sleep(600)


class OnGpu:
    def act(self, observation, action_mask):
        assert ray.get_gpu_ids(), "no GPU is reserved"
        return action_mask.argmax(axis=1)


def job(task):
    if task == "slow":
        PID.write_text(str(psutil.Process().pid))
        time.sleep(600)
    if task == "failing":
        raise ValueError("this task fails")
    return task


def stop_early(tasks, expected):
    """Both ways of stopping keep what is finished, and end what is running."""
    PID.unlink(missing_ok=True)
    results = Workers(None, ADDRESS).run(job, tasks)
    kept = [next(results)[0]]
    while not PID.exists() or ray.available_resources().get("CPU") != 1:
        time.sleep(0.05)
    time.sleep(0.5)
    with pytest.raises(expected):
        if expected is KeyboardInterrupt:
            kept.append(results.throw(KeyboardInterrupt)[0])
        for task, _ in results:
            kept.append(task)
    assert sorted(kept) == ["a", "b"]
    psutil.wait_procs([p for p in psutil.process_iter() if p.pid == int(PID.read_text())], 20)
    assert not psutil.pid_exists(int(PID.read_text()))


ray.init(address=ADDRESS)
far = gauntlet("random", "robbers", deals=3, ray_address=ADDRESS)
assert far.to_dict() == gauntlet("random", "robbers", deals=3, workers=1).to_dict()

quick = {"games": 8, "max_rounds": 1}
assert tournament([OnGpu, "random"], "robbers", ray_address=ADDRESS, ray_gpus=0.5, **quick).complete
with pytest.raises(AgentError, match="no GPU is reserved"):
    tournament([OnGpu, "random"], "robbers", ray_address=ADDRESS, **quick)
with pytest.raises(AgentError, match=r"^Hanging: .* decision_time"):
    tournament([Hanging, "random"], "robbers", ray_address=ADDRESS, decision_time=0.1, **quick)

stop_early(["slow", "a", "failing", "b"], ValueError)
stop_early(["slow", "a", "b"], KeyboardInterrupt)

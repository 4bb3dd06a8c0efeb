"""Actor processes: what they return, how they fail, and that nothing outlives them."""

import os
import random
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import numpy as np
import psutil
import pytest

from rummy_training.selfplay.actors import Actors, can_send


def crew(count=2, **settings):
    class Actor:  # A local class is sent as one from a notebook is.
        def __init__(self, index):
            self.index = index

        def run(self, function):
            print("this must not reach the pipe")
            return function(self.index)

    return Actors("tiny", [partial(Actor, index) for index in range(count)], **settings)


def ask(actors, function):
    actors.send("run", function)
    return actors.receive()


@pytest.mark.parametrize("kind", ["rooms", "pipes", "one process"])
def test_results_come_in_order_and_stay_whole_while_they_are_held(kind, monkeypatch):
    if kind == "pipes":
        monkeypatch.delattr(os, "memfd_create", raising=False)
    with crew(processes=kind != "one process") as actors:
        for size in range(6):
            actors.send("run", lambda index, n=size: (np.full(n * 30_001, n + index), np.ones(3)))
        held = [actors.receive() for _ in range(6)]
        assert actors.waiting == 0
    for size, results in enumerate(held):
        for index, (array, ones) in enumerate(results):
            assert array.tolist() == [size + index] * size * 30_001 and ones.sum() == 3
            assert array.flags.writeable


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has rooms")
def test_dropped_results_give_their_memory_to_the_next_and_none_is_in_dev_shm():
    with crew(1) as actors:
        places = {ask(actors, lambda _: np.ones(10**5))[0].ctypes.data for _ in range(20)}
        mapped = [part.path for part in psutil.Process().memory_maps()]
    assert len(places) == 1 and any("memfd:rummy-actor" in path for path in mapped)


def test_every_generator_is_seeded_anew_for_each_actor_and_call():
    rng, own = np.random.default_rng(0), random.Random(0)

    def draws(seed):
        with crew(seed=seed) as actors:
            draw = lambda _: [x.random() for x in (rng, own, random, np.random)]  # noqa: E731
            return np.ravel([ask(actors, draw) for _ in range(2)]).tolist()

    first = draws(0)
    assert draws(0) == first and len({*first, *draws(1)}) == 32


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda index: index and {}["the second"], KeyError, "the second"),
        (lambda index: index and os._exit(3), ChildProcessError, "actor 2 of 2 has exited"),
        (lambda index: index and sys.exit(), ChildProcessError, "raised SystemExit"),
        (lambda index: index or os.kill(os.getpid(), 9), ChildProcessError, "1 of 2 .* memory"),
    ],
)
def test_a_failure_is_named_and_ends_every_process(function, error, message):
    actors = crew()
    processes = ask(actors, lambda _: os.getpid())
    with pytest.raises(error, match=message):
        ask(actors, function)
    assert not any(map(psutil.pid_exists, processes))
    with pytest.raises(RuntimeError, match="stopped after an error"):
        actors.send("run", print)


def test_a_stuck_actor_is_named_with_its_place_and_a_slow_one_is_waited_for():
    def slow(_):
        from rummy_training import SelfPlay

        games = SelfPlay("tiny", 1, seed=0)
        games.collect(lambda turn: time.sleep(0.1) or turn.action_mask.argmax(axis=1), 25)

    def hang(_):
        time.sleep(600)

    with crew(1) as actors:
        ask(actors, lambda _: __import__("rummy_training").SelfPlay("tiny", 1) and None)
        actors._patience = 2  # Not from the start, which may take long on a busy machine.
        ask(actors, slow)
        with pytest.raises(ChildProcessError, match=r"actor 1 of 1 is stuck.*hang \(.*line \d+"):
            ask(actors, hang)


def test_an_error_in_building_an_actor_is_raised_by_the_first_call():
    with Actors("tiny", [lambda: 1 / 0]) as actors, pytest.raises(ZeroDivisionError):
        ask(actors, print)


def test_what_cannot_be_sent_is_refused_at_once():
    lock = threading.Lock()
    assert can_send("tiny", lambda: 1) and not can_send("tiny", lambda: lock)
    with pytest.raises(ValueError, match=r"cannot be sent to the actor processes.*lock"):
        Actors("tiny", [lambda: lock])


SCRIPT = """
import os, time
from rummy_training.selfplay.actors import Actors

class Actor:
    def pid(self):
        return os.getpid()

    def spin(self):
        return 9**9**9  # This holds the interpreter lock.

actors = Actors("tiny", [Actor, Actor])
actors.send("pid")
actors.send("spin")
pids = actors.receive()
time.sleep(0.2)
print(*pids, flush=True)
actors.receive()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere an actor needs the lock to end")
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_no_process_outlives_a_script_without_a_guard(ending, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, tmp_path / "script.py"]
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=hear_ctrl_c) as parent:
        actors = [psutil.Process(int(pid)) for pid in parent.stdout.readline().split()]
        parent.send_signal(ending)
    alive = psutil.wait_procs(actors, timeout=5)[1]
    assert len(actors) == 2 and all(x.status() == psutil.STATUS_ZOMBIE for x in alive)

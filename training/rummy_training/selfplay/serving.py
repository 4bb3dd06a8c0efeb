"""The inside of an actor process: build the actor, and answer its parent's calls in order."""

import ctypes
import os
import pickle
import queue
import random
import signal
import sys
import threading
import time
import traceback
from typing import IO, Any

import numpy as np

from rummy_env.kernels.cache import CachedEntry
from rummy_training.selfplay import heartbeat, messages

# With more processes than cores, the learner should keep a whole one, as the actors wait for it.
# More than this would starve the actors on a machine that has other work.
_NICENESS = 2
_PR_SET_PDEATHSIG = 1


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    if sys.platform == "linux":  # This ends even an actor that never gives up the interpreter lock.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if sys.platform != "win32":
        os.nice(_NICENESS)

    # The standard streams become private, so that a user's `print` cannot disturb them.
    inward, outward = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    outward.write(messages.GREETING)
    outward.flush()
    _Server(inward, outward).run()


class _Server:
    def __init__(self, inward: IO[bytes], outward: IO[bytes]) -> None:
        self._inward, self._outward = inward, outward
        self._calls: queue.SimpleQueue[messages.Call] = queue.SimpleQueue()
        self._writing, self._busy = threading.Lock(), False
        self._actor: Any = None

    def run(self) -> None:
        for watch in (self._listen, self._pulse):
            threading.Thread(target=watch, daemon=True).start()
        answer = self._build
        while True:
            call, self._busy = self._calls.get(), True
            try:
                self._reply(answer(call.pickled), call.room)
            except BaseException as error:
                with self._writing:
                    messages.write(self._outward, _failure(error))
            answer, self._busy = self._call, False

    def _build(self, pickled: bytes) -> None:
        self._seeds, build = pickle.loads(pickled)
        self._actor = self._seeded(build)[1]()

    def _call(self, pickled: bytes) -> Any:
        method, arguments = self._seeded(pickled)
        return getattr(self._actor, method)(*arguments), time.process_time()

    def _seeded(self, pickled: bytes) -> Any:
        """Unpickle, and seed the global generators. Unpickling may import torch."""
        seeds = self._seeds.spawn(1)[0].generate_state(3).tolist()
        random.seed(seeds[0])
        np.random.seed(seeds[1])
        found = pickle.loads(pickled)
        if torch := sys.modules.get("torch"):
            torch.manual_seed(seeds[2])
        return found

    def _reply(self, value: Any, room: int | None) -> None:
        with self._writing:
            messages.write_result(self._outward, value, room)

    def _listen(self) -> None:
        """The pipe closes when the parent ends, in whatever way."""
        try:
            while True:
                self._calls.put(pickle.load(self._inward))
        finally:
            os._exit(0)

    def _pulse(self) -> None:
        while True:
            time.sleep(1)
            pulse = _pulse_of_main_thread()
            with self._writing:
                if self._busy:
                    messages.write(self._outward, pulse)


def _pulse_of_main_thread() -> messages.Pulse:
    frame = sys._current_frames()[threading.main_thread().ident or 0]
    callers = (caller.f_code for caller, _ in traceback.walk_stack(frame))
    if CachedEntry.compile.__code__ in callers:  # With an empty cache, this can take minutes.
        heartbeat.note_move()
    place = f"{frame.f_code.co_qualname} ({frame.f_code.co_filename}, line {frame.f_lineno})"
    return messages.Pulse(heartbeat.moves, place)


def _failure(error: BaseException) -> messages.Failure:
    """An exception that would not arrive whole, or would end the parent, is sent as its text."""
    stand_in = ChildProcessError(f"an actor raised {type(error).__name__}: {error}")
    try:
        pickled = messages.pickled(error if isinstance(error, Exception) else stand_in)
        pickle.loads(pickled)
    except Exception:
        pickled = pickle.dumps(stand_in)
    return messages.Failure(pickled, "".join(traceback.format_exception(error)))

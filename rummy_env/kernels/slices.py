"""Long work in short kernel calls, since Python hears Ctrl-C only between them."""

import functools
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter

__all__ = ["slices"]

QUICK = 4096
"""A `first` for rows that never take long."""

_SECONDS = 0.02
_ROWS_A_THREAD = 64  # Fewer are not worth waking a thread for.


def slices(stop: int, first: int = 8, start: int = 0) -> Iterator[slice]:
    """The rows up to `stop`: `first` of them, then up to 64 times as many if that is quick."""
    size = first
    while start + size < stop:
        began = perf_counter()
        yield slice(start, start + size)
        start += size
        growth = _SECONDS / max(perf_counter() - began, _SECONDS / 8)
        size = min(int(size * growth) + 1, 64 * first)
    yield slice(start, stop)


def share(work: Callable[[slice], None], rows: int, first: int, threads: int) -> None:
    """Call `work` with `slices` of the rows, on several threads. None works on after an error."""
    helpers = min(threads, rows // _ROWS_A_THREAD) - 1
    if helpers < 1:
        for part in slices(rows, first):
            work(part)
        return

    # Whoever is free takes the next piece. They get smaller, so that all finish together.
    cuts = [rows]
    while cuts[-1]:
        cuts.append(max(cuts[-1] - max(cuts[-1] // (2 * threads), _ROWS_A_THREAD), 0))
    pieces, stopped = zip(cuts[1:], cuts, strict=False), False

    def take_pieces(busy: threading.Lock) -> None:
        with busy:
            for start, stop in pieces:
                for part in slices(stop, first, start):
                    if stopped:
                        return
                    work(part)

    # Locks, since Ctrl-C within `submit` would lose the future of work that has begun.
    locks = [threading.Lock() for _ in range(helpers)]
    try:
        others = [_pool(os.getpid(), threads - 1).submit(take_pieces, lock) for lock in locks]
        take_pieces(threading.Lock())
        for other in others:
            other.result()
    except BaseException:
        stopped = True
        for lock in locks:
            with lock:
                pass
        raise


@functools.cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """Shared by all batches of one process. A forked child has no threads and needs its own."""
    return ThreadPoolExecutor(threads, thread_name_prefix=f"rummy-{process}")

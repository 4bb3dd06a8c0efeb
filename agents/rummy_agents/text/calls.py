"""Getting the replies to many prompts from a user's function, whichever kind it is."""

import asyncio
import functools
import hashlib
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from types import CodeType, ModuleType
from typing import Any

from rummy_env._util.checks import whole_number

ASYNC_CONCURRENCY = 32
MOST_CONCURRENCY = 1024

Receiver = Callable[[int, Any], None]
"""Gets a prompt's index and its reply as soon as that has arrived, perhaps on another thread."""

_NAMES_OF_MODELS = {"model", "model_id", "model_name", "name_or_path", "system", "system_prompt"}


class Caller:
    """Calls a function of one prompt, or of a list of prompts. It may be `async`."""

    def __init__(self, function: Callable[..., Any], batched: bool, concurrency: int | None):
        if not callable(function):
            raise ValueError("the first argument must be a function from a prompt to a reply")
        if not isinstance(batched, bool):
            raise ValueError("batched must be True or False")
        if concurrency is not None:
            concurrency = whole_number("concurrency", concurrency, 1, MOST_CONCURRENCY)
        self.function, self.batched, self.concurrency = function, batched, concurrency

    def call(self, prompts: Iterable[str], receive: Receiver) -> None:
        """After an error or Ctrl-C no call begins, and those under way are still received."""
        if self.batched:
            self._call_with_lists(list(prompts), receive)
            return
        waiting = enumerate(prompts)
        if self.concurrency is None and (first := next(waiting, None)):
            # Only its result tells whether a lambda or a wrapper is asynchronous.
            index, prompt = first
            result = self.function(prompt)
            self.concurrency = ASYNC_CONCURRENCY if inspect.isawaitable(result) else 1
            receive(index, _settled(result))
        if self.concurrency == 1:
            for index, prompt in waiting:
                receive(index, _settled(self.function(prompt)))
        else:
            self._call_at_once(waiting, receive)

    def digest(self) -> str:
        """Of the function's name and strings, such as a model's name or a system prompt.

        The rest of what it holds, such as a connection, is never the same twice.
        """
        function, values = self.function, []
        while isinstance(function, functools.partial):
            values += [*function.args, *function.keywords.values()]
            function = function.func
        owner = getattr(function, "__self__", function)
        values += getattr(owner, "__dict__", {}).values()
        values.append(getattr(function, "__qualname__", type(function).__qualname__))
        if inspect.isfunction(function := getattr(function, "__func__", function)):
            named = inspect.getclosurevars(function)
            values += [*named.nonlocals.values(), *named.globals.values()]
            values += [function.__code__, *(function.__defaults__ or ())]
            values += (function.__kwdefaults__ or {}).values()
        strings = sorted({text for value in values for text in _strings(value)})
        return hashlib.sha256(repr(strings).encode()).hexdigest()[:16]

    def _call_at_once(self, waiting: Iterator[tuple[int, str]], receive: Receiver) -> None:
        stopped = threading.Event()

        def call_one(index: int, prompt: str) -> None:
            try:
                if not stopped.is_set():
                    receive(index, _settled(self.function(prompt)))
            except BaseException:
                stopped.set()
                raise

        with ThreadPoolExecutor(self.concurrency) as pool:
            try:
                for call in as_completed([pool.submit(call_one, *item) for item in waiting]):
                    call.result()
            finally:
                stopped.set()

    def _call_with_lists(self, prompts: Sequence[str], receive: Receiver) -> None:
        size = self.concurrency or MOST_CONCURRENCY
        for start in range(0, len(prompts), size):
            part = prompts[start : start + size]
            replies = _settled(self.function(list(part)))
            is_list = hasattr(replies, "__len__") and not isinstance(replies, str | dict)
            if not is_list or len(replies) != len(part):
                got = f"{len(replies)} replies" if is_list else f"a {type(replies).__name__}"
                raise ValueError(
                    "with batched=True the function must return a list with one reply for each "
                    f"prompt, but it returned {got} for {len(part)} prompts"
                )
            for index, reply in enumerate(replies, start):
                receive(index, reply)


def _settled(result: Any) -> Any:
    if not inspect.isawaitable(result):
        return result
    with _STARTING:
        loop = _event_loop(os.getpid())
    return asyncio.run_coroutine_threadsafe(_awaited(result), loop).result()


async def _awaited(result: Awaitable[Any]) -> Any:
    return await result


_STARTING = threading.Lock()


@functools.cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    """One loop for the life of a process, because a client's connections belong to one loop.

    It has its own thread, since a notebook's thread already runs a loop.
    """
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="rummy-text", daemon=True).start()
    return loop


def _strings(value: Any) -> Iterator[str]:
    """Of a dict or an object, which may also be a log or a cache, only those that name a model."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, CodeType | tuple):
        for part in value.co_consts if isinstance(value, CodeType) else value:
            yield from _strings(part)
    elif not isinstance(value, ModuleType):
        members = value if isinstance(value, dict) else getattr(value, "__dict__", {})
        for key, member in members.items():
            if isinstance(member, str) and str(key).strip("_").lower() in _NAMES_OF_MODELS:
                yield member

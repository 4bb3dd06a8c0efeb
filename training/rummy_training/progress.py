"""Progress on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn


@contextmanager
def progress_bar(unit: str, total: int, wanted: bool) -> Iterator[Callable[[int], None]]:
    """A function that advances a bar, which is gone when the work is done."""
    console = Console(stderr=True)
    if not (wanted and (sys.stderr.isatty() or console.is_jupyter)):
        yield lambda _: None
        return
    columns = BarColumn(), MofNCompleteColumn(), unit, TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        yield partial(bar.advance, bar.add_task(unit, total=total))

"""`evaluate` and `tournament`."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from rummy_env.checks import whole_number
from rummy_env.extras import require
from rummy_env.files import StrPath
from rummy_env.variant import resolve_options, resolve_variant
from rummy_training.arena.entrants import Entrant, resolve, with_distinct_labels
from rummy_training.arena.rows import join
from rummy_training.arena.runner import FAULT_FILE, play_block
from rummy_training.arena.schedule import DEFAULT_BLOCK, MAX_GAMES, MAX_SEED, Schedule
from rummy_training.arena.statistics import Evaluation, Sample
from rummy_training.arena.store import Store
from rummy_training.arena.workers import check_workers, run_tasks

if TYPE_CHECKING:
    from rummy_training.arena.results import Results

FIELD_MARK = " (field)"


def evaluate(
    agent: Any,
    variant: str,
    opponents: Any = "heuristic",
    *,
    games: int = 1000,
    seed: int = 0,
    workers: int | None = 1,
    progress: bool = False,
    **options: Any,
) -> Evaluation:
    """Measure one agent against a field of opponents, playing each deal from every seat.

    `agent` and `opponents` are entered as in `tournament`, and `options` are rule options.
    Nothing is stored, and an agent given as an object is left as it was.
    """
    check_workers(workers, None)
    require("scipy", "tournament")
    schedule, entrants = _prepare([agent], variant, opponents, games, seed, DEFAULT_BLOCK, options)
    if schedule.challengers != 1 or not schedule.field:
        raise ValueError("evaluate takes one agent and its opponents; for more, use tournament")
    rows = {}
    blocks = run_tasks(
        partial(play_block, schedule, entrants), range(schedule.blocks), workers=workers
    )
    with closing(blocks), progress_bar("games", schedule.games, progress) as advance:
        for number, block in blocks:
            if block.fault:
                raise block.fault
            rows[number] = block.rows
            advance(len(schedule.games_of(number)))
    return Sample(schedule, join(rows, schedule.players)).evaluations()[0]


def tournament(
    entrants: Any,
    variant: str,
    *,
    opponents: Any = None,
    games: int = 1000,
    seed: int = 0,
    block: int = DEFAULT_BLOCK,
    out: StrPath | None = None,
    resume: bool = False,
    workers: int | None = None,
    ray_address: str | None = None,
    progress: bool = True,
    **options: Any,
) -> "Results":
    """Play a tournament on duplicate deals with the seats rotated.

    Args:
        entrants: a list, or a mapping from labels. Each is a built-in agent's name, a checkpoint,
            a run folder, "module:Class", a class, an object with `act`, or a dict of "agent",
            an optional "label" and the agent's own options.
        variant: "american" or "robbers".
        opponents: a field that each entrant plays alone. Without one, entrants share tables.
        games: in all, or for each entrant against a field. Rounded up to whole deals.
        seed: fixes the deals, the seating and the agents' choices.
        block: games that are played as one batch, and stored together.
        out: a folder for the results. Without one they last as long as the returned object.
        resume: play only what `out` lacks.
        workers: processes to use; by default one a core. With 1, all stays in this process.
        ray_address: a running Ray cluster to play on.
        progress: show a progress bar, if standard error is a terminal or a notebook.
        options: rule options.

    Raises:
        AgentError: an agent raised an exception or played an illegal move.
    """
    from rummy_training.arena.results import Results

    check_workers(workers, ray_address)
    schedule, players = _prepare(entrants, variant, opponents, games, seed, block, options)
    store = Store.start(out, schedule, players, resume)
    done = {n for n, rows in store.rows().items() if len(rows["game"]) == len(schedule.games_of(n))}
    blocks = run_tasks(
        partial(play_block, schedule, players),
        [number for number in range(schedule.blocks) if number not in done],
        workers=workers,
        ray_address=ray_address,
        modules={entrant.module for entrant in players if entrant.module},
    )
    with closing(blocks), progress_bar("games", schedule.games, progress) as advance:
        advance(sum(len(schedule.games_of(number)) for number in done))
        for number, played in blocks:
            store.write(number, played.rows, played.actions)
            if error := played.fault:
                error.results = Results(store)
                if out is not None:
                    error.save(store.folder)
                raise error
            advance(len(schedule.games_of(number)))
    (store.folder / FAULT_FILE).unlink(missing_ok=True)
    return Results(store)


def _prepare(
    entries: Any,
    variant: str,
    opponents: Any,
    games: int,
    seed: int,
    block: int,
    options: Mapping[str, Any],
) -> tuple[Schedule, list[Entrant]]:
    variant = resolve_variant(variant)
    rules = resolve_options(variant, dict(options))
    deals = -(-whole_number("games", games, 1, MAX_GAMES) // rules["players"])
    seed = whole_number("seed", seed, 0, MAX_SEED)
    entrants = resolve(entries, variant, rules)
    field = [] if opponents is None else resolve(opponents, variant, rules)
    if len(entrants) < (1 if field else 2):
        raise ValueError("a tournament needs two entrants, or one entrant and its opponents")
    field = [replace(entrant, label=entrant.label + FIELD_MARK) for entrant in field]
    everybody = with_distinct_labels(entrants + field)
    labels = tuple(entrant.label for entrant in everybody)
    return Schedule(variant, rules, labels, len(field), deals, seed, block), everybody


@contextmanager
def progress_bar(unit: str, total: int, wanted: bool) -> Iterator[Callable[[int], None]]:
    """A function that advances a bar on standard error, which is gone when the work is done."""
    console = require("rich.console", "tournament").Console(stderr=True) if wanted else None
    if console is None or not (sys.stderr.isatty() or console.is_jupyter):
        yield lambda _: None
        return
    rich = require("rich.progress", "tournament")
    columns = rich.BarColumn(), rich.MofNCompleteColumn(), unit, rich.TimeRemainingColumn()
    with rich.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        yield partial(bar.advance, bar.add_task(unit, total=total))

"""From the arguments of a call to its schedule, and from schedules to played blocks."""

import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from rummy_env.extras import require
from rummy_env.variant import resolve_options, resolve_variant
from rummy_training.arena.entrants import Entrant, resolve, with_distinct_labels
from rummy_training.arena.rows import Array, Block, Rows, join
from rummy_training.arena.runner import AgentError, agent_error, play_block
from rummy_training.arena.schedule import MAX_BLOCK, MAX_GAMES, MAX_SEED, Schedule, count
from rummy_training.arena.stopwatch import Overdue
from rummy_training.arena.workers import Workers
from rummy_training.statistics.intervals import Sample

FIELD_MARK = " (field)"


class Match(NamedTuple):
    """A schedule, and the entrant behind each of its labels."""

    schedule: Schedule
    entrants: list[Entrant]


def prepare(
    entries: Any,
    variant: str,
    opponents: Any,
    games: int,
    seed: int,
    block: int,
    options: Mapping[str, Any],
    round_robin: bool = False,
) -> Match:
    variant = resolve_variant(variant)
    rules = resolve_options(variant, dict(options))
    deals = -(-count("games", games, 1, MAX_GAMES) // rules["players"])
    seed = count("seed", seed, 0, MAX_SEED)
    block = count("block", block, 1, MAX_BLOCK)
    entrants = resolve(entries, variant, rules)
    field = [] if opponents is None else resolve(opponents, variant, rules)
    if len(entrants) < (1 if field else 2):
        raise ValueError("a tournament needs two entrants, or one entrant and its opponents")
    field = [replace(entrant, label=entrant.label + FIELD_MARK) for entrant in field]
    everybody = with_distinct_labels(entrants + field)
    labels = tuple(entrant.label for entrant in everybody)
    schedule = Schedule(variant, rules, labels, len(field), deals, seed, block, round_robin)
    return Match(schedule, everybody)


def play_matches(
    matches: Sequence[Match], crew: Workers, progress: bool
) -> list[tuple[Sample, Array]]:
    """The games and the cost of each match, which are stored nowhere."""
    rows: list[dict[int, Rows]] = [{} for _ in matches]
    costs: list[Any] = [0] * len(matches)

    def keep(match: int, number: int, block: Block) -> None:
        rows[match][number] = block.rows
        costs[match] += block.cost

    play_blocks(matches, crew, progress, keep)
    return [
        (Sample(schedule, join(blocks, schedule.players)), cost)
        for (schedule, _), blocks, cost in zip(matches, rows, costs, strict=True)
    ]


def play_blocks(
    matches: Sequence[Match],
    crew: Workers,
    progress: bool,
    keep: Callable[[int, int, Block], None],
    done: Collection[int] = (),
) -> None:
    """Hand each block to `keep`, with its match's number and its own. Raises `AgentError`.

    `done` are blocks to leave out, numbered through all the matches.
    """
    blocks = [(m, n) for m, match in enumerate(matches) for n in range(match.schedule.blocks)]
    sizes = [len(matches[m].schedule.games_of(n)) for m, n in blocks]
    played = crew.run(
        partial(_play, matches),
        [task for task in range(len(blocks)) if task not in done],
        {entrant.module for match in matches for entrant in match.entrants if entrant.module},
        matches[0].schedule.variant,
    )
    try:
        with closing(played), progress_bar("games", sum(sizes), progress) as advance:
            advance(sum(sizes[task] for task in done))
            for task, (block, fault) in played:
                keep(*blocks[task], block)
                if fault:
                    raise fault
                advance(sizes[task])
    except Overdue as overdue:
        what = f"did not answer within the time limit of {crew.time_limit:g} s"
        raise agent_error(overdue.args[0], what) from None


def _play(matches: Sequence[Match], task: int) -> tuple[Block, AgentError | None]:
    for match in matches:
        if task < match.schedule.blocks:
            break
        task -= match.schedule.blocks
    return play_block(*match, task)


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

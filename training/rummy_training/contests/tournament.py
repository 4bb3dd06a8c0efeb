"""`evaluate` and `tournament`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from rummy_env._util.files import StrPath
from rummy_env.extras import require
from rummy_training.arena.matches import play_blocks, play_matches, prepare
from rummy_training.arena.runner import FAULT_FILE, AgentError
from rummy_training.arena.schedule import DEFAULT_BLOCK
from rummy_training.arena.store import Store
from rummy_training.arena.workers import Workers
from rummy_training.statistics import measures
from rummy_training.statistics.intervals import Evaluation

if TYPE_CHECKING:
    from rummy_training.reports.results import Results


def evaluate(
    agent: Any,
    variant: str,
    opponents: Any = "heuristic",
    *,
    games: int = 1000,
    seed: int = 0,
    measure: str | None = None,
    workers: int | None = 1,
    time_limit: float | None = None,
    progress: bool = False,
    **options: Any,
) -> Evaluation:
    """Measure one agent against a field of opponents, playing each deal from every seat.

    `agent` and `opponents` take the same forms as the entrants of `tournament`, and `options` are
    rule options. Nothing is stored, and an agent object is left unchanged.
    """
    crew = Workers(workers, time_limit=time_limit)
    require("scipy", "tournament")
    entries = agent if isinstance(agent, Mapping) else [agent]
    match = prepare(entries, variant, opponents, games, seed, DEFAULT_BLOCK, options)
    if match.schedule.challengers != 1 or not match.schedule.field:
        raise ValueError("evaluate takes one agent and its opponents; for more, use tournament")
    measure = measures.choose(measure, match.schedule.options)
    ((sample, _),) = play_matches([match], crew, progress)
    return sample.evaluations(measure)[0]


def tournament(
    entrants: Any,
    variant: str,
    *,
    opponents: Any = None,
    round_robin: bool = False,
    games: int = 1000,
    seed: int = 0,
    measure: str | None = None,
    block: int = DEFAULT_BLOCK,
    out: StrPath | None = None,
    resume: bool = False,
    workers: int | None = None,
    ray_address: str | None = None,
    ray_gpus: float = 0,
    time_limit: float | None = None,
    progress: bool = True,
    **options: Any,
) -> "Results":
    """Play a tournament on duplicate deals with the seats rotated.

    Args:
        entrants: A list of agents, or a dict of them by label. Each is a built-in agent's name, a
            checkpoint, a run folder, "module:Class", a class, an object with `act`, or a dict of
            "agent", an optional "label" and the agent's own options.
        variant: The name of the game, such as "american".
        opponents: The agents that each entrant plays against. By default entrants play each other.
        round_robin: If true, each entrant plays alone against copies of each other entrant.
        games: The total number of games. With `opponents` or `round_robin`, it is the number for
            each pairing. It is rounded up to whole deals.
        seed: The seed of the deals, the seating and the agents' choices.
        measure: Whether to rank by "score" or "win". The default is the `reward` option.
        block: The number of games that are played as one batch and stored together.
        out: A folder for the results. Without one, they last as long as the returned object.
        resume: If true, play only the games that are missing from `out`.
        workers: The number of processes, by default one per core. With 1, none is started.
        ray_address: The address of a running Ray cluster to play on.
        ray_gpus: The fraction of a GPU that each Ray task reserves.
        time_limit: The seconds that one call of `act` may take. It needs a worker process.
        progress: Show a progress bar, if standard error is a terminal or a notebook.
        options: Rule options.

    Raises:
        AgentError: An agent raised an exception, played an illegal move or ran out of time.
    """
    from rummy_training.reports.results import Results

    crew = Workers(workers, ray_address, ray_gpus, time_limit)
    match = prepare(entrants, variant, opponents, games, seed, block, options, round_robin)
    schedule = match.schedule
    measure = measures.choose(measure, schedule.options)
    with Store.start(out, schedule, match.entrants, resume) as store:
        stored, _ = store.read()
        done = {n for n, rows in stored.items() if len(rows["game"]) == len(schedule.games_of(n))}
        try:
            play_blocks([match], crew, progress, lambda _, *block: store.write(*block), done)
        except AgentError as error:
            error.results = Results(store, measure)
            if out is not None:
                error.save(store.folder)
            raise
        (store.folder / FAULT_FILE).unlink(missing_ok=True)
        return Results(store, measure)

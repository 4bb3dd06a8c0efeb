"""Playing one block of games as a batch."""

import random
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain, compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numba.core.event import install_listener

from rummy_agents.reference import explain
from rummy_env import BatchEnv, Record, spec
from rummy_env.context import ask, history_length
from rummy_training.arena.entrants import Entrant
from rummy_training.arena.rows import COLUMNS, Array, Block
from rummy_training.arena.schedule import Schedule, derive_seed, seat_names
from rummy_training.arena.stopwatch import COMPILING, Stopwatch

if TYPE_CHECKING:
    from rummy_training.reports.results import Results

FAULT_FILE = "failed-game.json"


class AgentError(ValueError):
    """An agent raised an exception, chose an illegal move or ran out of time.

    `entrant` is its label and `game` the game's number. `record` replays that game up to the
    decision that failed. `results` holds a tournament's finished games.
    """

    entrant: str
    game: int
    record: Record
    results: "Results | None" = None

    def save(self, folder: Path) -> None:
        """Write the record into a folder, and add its path to the error as a note."""
        self.record.save(folder / FAULT_FILE)
        self.add_note(f"The game so far is in {folder / FAULT_FILE}")


class _BadMove(Exception):
    """Raised with the row of the batch, what went wrong, and any lines of traceback."""


class _Unseeded(Exception):
    """An agent has brought in a global generator that was not there to be seeded."""


def agent_error(position: dict[str, Any], what: str, *trace: str) -> AgentError:
    """The error at a position. The agent's own exception might not survive the way home."""
    label, game, seat = position["names"][position["seat"]], position["game"], position["seat"]
    error = AgentError(f"{label}, in seat {seat} of game {game}, {what}")
    error.entrant, error.game, error.__notes__ = label, game, list(trace)
    error.record = Record(*position["record"], names=seat_names(position["names"]))
    return error


def play_block(
    schedule: Schedule, entrants: Sequence[Entrant], block: int
) -> tuple[Block, AgentError | None]:
    """Play a block with freshly built agents, so that it comes out the same anywhere."""
    seed, watch = derive_seed(schedule.seed, "block", block), Stopwatch()
    while True:
        with suppress(_Unseeded), _global_seed(seed), install_listener(COMPILING, watch):
            return _play(schedule, entrants, block, watch)


def _play(
    schedule: Schedule, entrants: Sequence[Entrant], block: int, watch: Stopwatch
) -> tuple[Block, AgentError | None]:
    seeded = _torch_generators()
    seeds, seats = schedule.seating(block)
    games = np.array(schedule.games_of(block))
    batch = BatchEnv(schedule.variant, len(games), seed=0, auto_reset=False, **schedule.options)
    start = batch.reset(seed=seeds)
    observations, masks, players = start.observation, start.action_mask, start.player
    nobody = len(entrants)
    movers = seats[np.arange(len(games)), players]
    moves: list[list[int]] = [[] for _ in games]
    cost, fault = np.zeros((len(entrants), 3)), None

    def position(slot: int) -> dict[str, Any]:
        return {
            "game": int(games[slot]),
            "seat": int(players[slot]),
            "names": [schedule.labels[index] for index in seats[slot]],
            "record": [schedule.variant, schedule.options, int(seeds[slot]), moves[slot]],
        }

    agents = {
        index: entrants[index].agent(
            schedule.options, derive_seed(schedule.seed, "agent", block, index)
        )
        for index in np.unique(seats).tolist()
    }
    batch.keep_history(history_length(*agents.values()))
    while (queues := np.bincount(movers, minlength=nobody)[:nobody]).any():
        # Serving the longest queue lets the others grow, which keeps the batches large.
        mover = int(queues.argmax())
        slots = np.flatnonzero(movers == mover)
        try:
            with watch.timing(partial(position, slots[0])):
                actions = _ask(agents[mover], observations, masks, slots, batch)
        except _BadMove as bad:
            fault = agent_error(position(slots[bad.args[0]]), *bad.args[1:])
            break
        if _torch_generators() != seeded:
            raise _Unseeded
        cost[mover] += watch.seconds, len(slots), 1
        out = batch.step(actions, envs=slots)
        for slot, action in zip(slots.tolist(), actions.tolist(), strict=True):
            moves[slot].append(action)
        observations[slots], masks[slots] = out.observation, out.action_mask
        players[slots] = out.player
        movers[slots] = np.where(out.terminated | out.truncated, nobody, seats[slots, out.player])

    finished, outcomes = movers == nobody, batch.outcomes()
    columns = {
        "game": games,
        "seed": seeds,
        "turns": outcomes.turns,
        "decisions": np.array([len(actions) for actions in moves]),
        "rummy": outcomes.rummy,
        "blocked": outcomes.blocked,
        "truncated": outcomes.truncated,
        "entrant": seats,
        "score": outcomes.scores,
        "won": outcomes.winners,
        "opening_turn": outcomes.opening_turn,
    }
    rows = {name: values[finished].astype(COLUMNS[name]) for name, values in columns.items()}
    played = np.fromiter(chain.from_iterable(compress(moves, finished)), np.int16)
    return Block(rows, played, cost), fault


def _ask(agent: Any, observations: Array, masks: Array, slots: Array, batch: BatchEnv) -> Array:
    """The agent's moves, checked. It is handed copies, so it cannot spoil the masks used here."""
    try:
        answer = ask(agent, observations[slots], masks[slots], partial(batch.context, envs=slots))
        actions = np.asarray(answer)
    except (Exception, SystemExit) as error:
        row, cause = _find_raising_row(agent, observations, masks, slots, batch) or (0, error)
        frames = traceback.format_tb(cause.__traceback__, limit=-5)
        own_frames = "".join(frame for frame in frames if __file__ not in frame)
        raise _BadMove(row, f"raised {explain(cause)}", *own_frames.splitlines()) from None
    if actions.shape != slots.shape or actions.dtype.kind not in "iu":
        found = f"{actions.dtype} of shape {actions.shape}"
        got = "None" if answer is None else found
        raise _BadMove(0, f"returned {got} for a batch that needs integers of shape {slots.shape}")
    known = (actions >= 0) & (actions < masks.shape[1])
    legal = known & (masks[slots, np.where(known, actions, 0)] != 0)
    if not legal.all():
        row = int(legal.argmin())
        name = spec(batch.variant).action_names[actions[row]] if known[row] else "no such action"
        raise _BadMove(row, f"played the illegal move {actions[row]} ({name})")
    return actions.astype(np.int64)


def _find_raising_row(
    agent: Any, observations: Array, masks: Array, slots: Array, batch: BatchEnv
) -> tuple[int, BaseException] | None:
    """The first position of a failed batch on which the agent also fails alone."""
    for row, slot in enumerate(slots):
        try:
            ask(agent, observations[[slot]], masks[[slot]], partial(batch.context, envs=[slot]))
        except (Exception, SystemExit) as error:
            return row, error
    return None


@contextmanager
def _global_seed(seed: int) -> Iterator[None]:
    """Seed the global generators, which users' agents may draw from, and put them back after."""
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed % 2**32)
        for generator in _torch_generators():
            restore.callback(generator.set_state, generator.get_state())
            generator.manual_seed(seed)
        yield


def _torch_generators() -> list[Any]:
    """None until torch is imported, and those of the GPUs only once one has been used."""
    torch = sys.modules.get("torch")
    return [torch.default_generator, *torch.cuda.default_generators] if torch else []

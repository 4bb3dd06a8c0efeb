"""Playing one block of games as a batch."""

import random
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rummy_env import BatchEnv, Record, spec
from rummy_training.arena.entrants import Entrant, explain
from rummy_training.arena.rows import COLUMNS, Array, Rows
from rummy_training.arena.schedule import Schedule, derive_seed

if TYPE_CHECKING:
    from rummy_training.arena.results import Results

FAULT_FILE = "failed-game.json"


class AgentError(ValueError):
    """An agent raised an exception or chose an illegal move.

    `entrant` is its label and `game` the game's number. `record` replays that game up to the
    decision that failed. `results` holds a tournament's finished games.
    """

    entrant: str
    game: int
    record: Record
    results: "Results | None" = None

    def save(self, folder: Path) -> None:
        """Write the record into a folder, and say so below the message."""
        self.record.save(folder / FAULT_FILE)
        self.add_note(f"The game so far is in {folder / FAULT_FILE}")


@dataclass(frozen=True)
class Block:
    """The finished games of a block: all of them, unless there was a fault."""

    rows: Rows
    actions: Array  # of one game after another; rows["decisions"] has their lengths
    fault: AgentError | None = None


class _BadMove(Exception):
    """Raised with the row of the batch, what went wrong, and any lines of traceback."""


def play_block(schedule: Schedule, entrants: Sequence[Entrant], block: int) -> Block:
    """Play a block with freshly built agents, so that it comes out the same anywhere."""
    seeds, seats = schedule.seating(block)
    games = np.array(schedule.games_of(block))
    batch = BatchEnv(schedule.variant, len(games), seed=0, auto_reset=False, **schedule.options)
    start = batch.reset(seed=seeds)
    observations, masks, players = start.observation, start.action_mask, start.player
    nobody = len(entrants)
    movers = seats[np.arange(len(games)), players]
    slots_log, actions_log = [np.zeros(0, np.intp)], [np.zeros(0, np.int64)]
    fault = None

    with _global_seed(derive_seed(schedule.seed, "block", block)):
        agents = {
            index: entrants[index].build(derive_seed(schedule.seed, "agent", block, index))
            for index in np.unique(seats).tolist()
        }
        while (queues := np.bincount(movers, minlength=nobody)[:nobody]).any():
            # Serving the longest queue lets the others grow, which keeps the batches large.
            mover = int(queues.argmax())
            slots = np.flatnonzero(movers == mover)
            try:
                actions = _ask(agents[mover], observations, masks, slots, schedule.variant)
            except _BadMove as bad:
                row, what, *trace = bad.args
                slot, label = slots[row], entrants[mover].label
                so_far = np.concatenate(actions_log)[np.concatenate(slots_log) == slot].tolist()
                # The agent's own exception stays behind, since it may not survive the way home.
                fault = AgentError(
                    f"{label}, in seat {players[slot]} of game {games[slot]}, {what}"
                )
                fault.entrant, fault.game, fault.__notes__ = label, int(games[slot]), trace
                fault.record = Record(schedule.variant, schedule.options, int(seeds[slot]), so_far)
                break
            out = batch.step(actions, envs=slots)
            slots_log.append(slots)
            actions_log.append(actions)
            observations[slots], masks[slots] = out.observation, out.action_mask
            players[slots] = out.player
            movers[slots] = np.where(
                out.terminated | out.truncated, nobody, seats[slots, out.player]
            )

    finished = movers == nobody
    logged = np.concatenate(slots_log)
    order = np.argsort(logged, kind="stable")
    outcomes = batch.outcomes()
    columns = {
        "game": games,
        "seed": seeds,
        "turns": outcomes.turns,
        "decisions": np.bincount(logged, minlength=len(games)),
        "rummy": outcomes.rummy,
        "blocked": outcomes.blocked,
        "truncated": outcomes.truncated,
        "entrant": seats,
        "score": outcomes.scores,
        "won": outcomes.winners,
        "opening_turn": outcomes.opening_turn,
    }
    rows = {name: values[finished].astype(COLUMNS[name]) for name, values in columns.items()}
    played = np.concatenate(actions_log)[order[finished[logged[order]]]]
    return Block(rows, played.astype(np.int16), fault)


def _ask(agent: Any, observations: Array, masks: Array, slots: Array, variant: str) -> Array:
    """The agent's moves, checked. It is handed copies, so it cannot spoil the masks used here."""
    try:
        answer = agent.act(observations[slots], masks[slots])
        actions = np.asarray(answer)
    except (Exception, SystemExit) as error:
        row, cause = _find_raising_row(agent, observations, masks, slots) or (0, error)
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
        name = spec(variant).action_names[actions[row]] if known[row] else "no such action"
        raise _BadMove(row, f"played the illegal move {actions[row]} ({name})")
    return actions.astype(np.int64)


def _find_raising_row(
    agent: Any, observations: Array, masks: Array, slots: Array
) -> tuple[int, BaseException] | None:
    """The first position of a failed batch on which the agent also fails alone."""
    for row, slot in enumerate(slots):
        try:
            agent.act(observations[[slot]], masks[[slot]])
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
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(seed)
        yield

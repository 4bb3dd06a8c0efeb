"""Cutting a rollout into minibatches, as arrays that an actor hands to the learner."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rummy_agents.networks.inputs import Moves
from rummy_env.kernels.jit import Array
from rummy_env.spaces import Spec
from rummy_training.selfplay import Steps

TURN_COLUMNS = "observation", "action_mask", "history", "memory"
"""What a module's `forward` reads."""


class Picks(NamedTuple):
    rows: Array
    widths: Sequence[int] = ()
    """For sequences: `rows` holds their first steps, then their second. How many of each."""


class Samples(NamedTuple):
    """The steps of one minibatch."""

    inputs: Any
    """For a network whose inputs are computed outside torch. Otherwise None."""
    moves: Moves
    columns: dict[str, Array]
    """A row for each step, except "teacher", which has one for each of `moves`."""
    widths: Sequence[int]


def take(spec: Spec, steps: Steps, picks: Picks, names: Iterable[str]) -> Samples:
    """Some steps, with what PPO needs of them and the columns of `Steps` in `names`."""
    rows, extras = picks.rows, steps.extras
    columns = {name: getattr(steps, name).take(rows, axis=0) for name in names}
    columns |= {name: extras[name][rows] for name in ("log_prob", "value", "advantage")}
    if "inputs" in extras:
        inputs = extras["inputs"].take(rows)
        moves = Moves.of(inputs, spec.action_kinds)
    else:
        inputs, moves = None, Moves.of_masks(columns["action_mask"], spec.action_kinds)
    columns["chosen"] = moves.offsets[:-1] + extras["place"][rows]
    if "teacher" in extras:
        columns["teacher"] = extras["teacher"][rows[moves.owners], moves.actions]
    return Samples(inputs, moves, columns, picks.widths)


def shuffled(steps: Steps, parts: int, rng: np.random.Generator) -> list[Picks]:
    return [Picks(rows) for rows in np.array_split(rng.permutation(len(steps)), parts)]


def shuffled_sequences(
    steps: Steps, parts: int, rng: np.random.Generator, length: int
) -> list[Picks]:
    """Minibatches of sequences: up to `length` successive decisions of one seat in one game."""
    rows = np.lexsort((steps.seat, steps.game))  # A stable sort, so each seat's stay in order.
    continues = np.append(False, steps.next[rows[:-1]] == rows[1:])
    places = np.arange(len(rows))
    times = (places - np.maximum.accumulate(np.where(continues, 0, places))) % length
    sequences = np.cumsum(times == 0) - 1
    lengths = np.bincount(sequences)
    order = rng.permutation(len(lengths))
    part_of = np.empty_like(order)
    part_of[order] = (np.cumsum(lengths[order]) - lengths[order]) * parts // len(rows)
    # Longest first, so that the sequences which go on are always the first ones.
    packed = np.lexsort((sequences, -lengths[sequences], times, part_of[sequences]))
    cuts = np.searchsorted(part_of[sequences][packed], np.arange(1, parts))
    return [Picks(rows[x], np.bincount(times[x]).tolist()) for x in np.split(packed, cuts)]

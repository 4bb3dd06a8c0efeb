"""Checking what an agent is given, and what it answers."""

from typing import Any

import numpy as np

from rummy_env import IllegalAction
from rummy_env._util.dtypes import as_mask, as_observation
from rummy_env.kernels.jit import Array, entry
from rummy_env.spaces import Spec

_ROUNDING = 1e-3  # What a sum of probabilities may be off by.
_OUTSIDE_SPACE, _NO_MASK, _NO_ACTION = 1, 2, 4


class AnswerError(IllegalAction):
    """An agent's answer is no answer: `what` says what it did, and `row` in which row first."""

    def __init__(self, agent: object, what: str, row: int = 0) -> None:
        super().__init__(str(agent), what, row)
        self.what, self.row = what, row

    def __str__(self) -> str:
        return f"{self.args[0]} {self.what}"


def checked_rows(
    spaces: Spec, observation: Array, action_mask: Array, on_turn: bool = False
) -> tuple[Array, Array]:
    """Observations and masks as contiguous int8 rows that are safe to hand to a kernel."""
    observations, masks = _rows(observation, as_observation), _rows(action_mask, as_mask)
    expected = (len(masks), spaces.observation_size), (len(masks), spaces.num_actions)
    if (observations.shape, masks.shape) != expected:
        raise ValueError(
            f"{spaces.env_id} has observations of {spaces.observation_size} values and masks of "
            f"{spaces.num_actions}, one row per game; got the shapes {np.shape(observation)} and "
            f"{np.shape(action_mask)}"
        )
    faults = _faults(observations, masks, spaces.observation_high)
    if faults & _NO_MASK:
        as_mask(masks)  # It raises the error that explains masks.
    if faults & _OUTSIDE_SPACE:
        raise ValueError(f"an observation lies outside the observation space of {spaces.env_id}")
    if on_turn and faults & _NO_ACTION:
        raise ValueError(
            "a mask has no legal action: the game is over or it is another seat's turn"
        )
    return observations, masks


def checked_actions(agent: Any, answer: Any, masks: Array) -> Array:
    """`agent` has the game's `spec`, and errors name it. One row may get a bare number."""
    actions = np.asarray(answer)
    if len(masks) == 1 and actions.ndim == 0:
        actions = actions[None]
    if actions.shape != (len(masks),) or (actions.size and actions.dtype.kind not in "iu"):
        found = "None" if answer is None else f"{actions.dtype} of shape {np.shape(answer)}"
        raise AnswerError(
            agent, f"returned {found} for a batch that needs integers of shape {(len(masks),)}"
        )
    actions = actions.astype(np.int64)
    if (row := _first_illegal(masks.view(np.int8), actions)) >= 0:
        action, names = actions[row], agent.spec.action_names
        name = names[action] if 0 <= action < len(names) else "no such action"
        raise AnswerError(agent, f"played the illegal move {action} ({name})", row)
    return actions


def checked_probabilities(agent: Any, answer: Any, masks: Array) -> Array:
    """The probabilities, with their rounding errors taken out."""
    given = np.asarray(answer, np.float64)
    if given.shape != masks.shape:
        raise AnswerError(agent, f"gave probabilities of shape {given.shape}, not {masks.shape}")
    chances = np.where(masks, given, 0.0)
    sums = chances.sum(axis=1)
    faults = {
        "a probability that is negative or NaN": ~(given.min(axis=1) >= 0),
        "probability to an illegal action": given.sum(axis=1) - sums > _ROUNDING,
        "probabilities that do not add up to 1": np.abs(sums - 1) > _ROUNDING,
    }
    for fault, rows in faults.items():
        if rows.any():
            raise AnswerError(agent, f"gave {fault}", int(rows.argmax()))
    chances /= sums[:, None]
    return chances


def checked_values(agent: Any, answer: Any, masks: Array) -> Array | None:
    if answer is None:
        return None
    values = np.asarray(answer)
    if values.shape != (len(masks),) or values.dtype.kind not in "fiu":
        found = f"{values.dtype} of shape {values.shape}"
        raise AnswerError(agent, f"gave values of {found}, not numbers of shape {(len(masks),)}")
    if not (finite := np.isfinite(values)).all():
        raise AnswerError(agent, "gave a value that is NaN or infinite", int(finite.argmin()))
    return values


def _rows(values: Any, convert: Any) -> Array:
    rows: Array = (
        values if type(values) is np.ndarray and values.dtype == np.int8 else convert(values)
    )
    if not rows.flags.carray:
        rows = rows.copy()
    return rows if rows.ndim > 1 else rows.reshape(1, -1)


# In numpy these checks would take longer than a hand-written agent's move.
@entry
def _faults(observations: Array, masks: Array, highest: Array) -> int:
    faults = 0
    for row in range(len(masks)):
        seen, mask = observations[row], masks[row]
        is_outside, bits = False, np.int8(0)
        for place in range(len(seen)):
            is_outside |= bool(np.uint8(seen[place]) > np.uint8(highest[place]))
        for action in range(len(mask)):
            bits = np.int8(bits | mask[action])
        faults |= _OUTSIDE_SPACE * is_outside
        faults |= _NO_ACTION if bits == 0 else _NO_MASK * (bits != 1)
    return faults


@entry
def _first_illegal(masks: Array, actions: Array) -> int:
    for row in range(len(actions)):
        if not (0 <= actions[row] < masks.shape[1] and masks[row, actions[row]]):
            return row
    return -1

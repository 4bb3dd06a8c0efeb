"""Generalised advantage estimation along each seat's own decisions."""

import numpy as np
from numpy.typing import ArrayLike

from rummy_env.kernels.jit import Array, entry
from rummy_training.selfplay.settings import number
from rummy_training.selfplay.steps import NO_NEXT, Steps


def gae(
    steps: Steps,
    values: ArrayLike,
    gamma: float = 1.0,
    gae_lambda: float = 0.7,
    *,
    pending_values: ArrayLike | None = None,
) -> Array:
    """The advantage of each step. Adding `values` gives the targets for the value function.

    Args:
        steps: What `SelfPlay.collect` returned.
        values: The value estimate of each step.
        gamma: The discount from one decision of a seat to its next.
        gae_lambda: 0 gives one-step TD errors, and 1 gives Monte Carlo returns minus `values`.
        pending_values: The value of each row of `steps.pending`, to bootstrap unfinished games
            from. Leave it out only for whole games, or if `values` are the policy's "value" extra.
    """
    gamma, gae_lambda = number("gamma", gamma, 1), number("gae_lambda", gae_lambda, 1)
    links, size, pending = steps.links(), len(steps), steps.pending
    own = _one_each("values", values, size)
    if pending_values is None:
        pending_values = _pending_values(steps, own)
    later = _one_each("pending_values", pending_values, len(pending))
    more = pending.reward, later, pending.next, pending.done
    parts = zip((steps.reward, own, links, steps.done), more, ("f4", "f4", "i8", "?"), strict=True)
    rewards, estimates, links, done = (np.concatenate([a, b]).astype(kind) for a, b, kind in parts)
    if len(links) and not NO_NEXT <= links.min() <= links.max() < len(links):
        raise ValueError("steps.next points outside the steps and their pending decisions")
    advantages = np.zeros(len(links), np.float32)
    _write_advantages((rewards, estimates, links, done), gamma, gae_lambda, advantages)
    return advantages[:size]


def _pending_values(steps: Steps, values: Array) -> Array:
    """Those that go with `values`, where that is beyond doubt."""
    if not (steps.links() >= len(steps)).any():
        return np.zeros(len(steps.pending))  # No step leads to them.
    recorded = steps.played_values
    if recorded is not None and np.array_equal(values, recorded.astype(np.float32).ravel()):
        return np.ravel(steps.pending.extras["value"])
    raise ValueError(
        "some games go on after these steps, and values is not the policy's extra 'value': "
        "pass the values of steps.pending as pending_values, or collect with whole_games=True"
    )


def _one_each(name: str, values: ArrayLike, size: int) -> Array:
    array = np.asarray(values, np.float32)
    if array.shape != (size,):
        raise ValueError(f"{name} must have the shape ({size},), not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return array


@entry
def _write_advantages(
    columns: tuple[Array, Array, Array, Array], gamma: float, gae_lambda: float, out: Array
) -> None:
    """A decision whose next one is still unknown keeps an advantage of 0."""
    rewards, values, links, done = columns
    for row in range(len(links) - 1, -1, -1):
        if done[row]:
            out[row] = rewards[row] - values[row]
        elif links[row] != NO_NEXT:
            ahead = values[links[row]] + gae_lambda * out[links[row]]
            out[row] = rewards[row] + gamma * ahead - values[row]

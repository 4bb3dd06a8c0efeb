"""The terms of the loss: PPO's, those of imitation, and a user's own. Each is a mean over steps."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor

from rummy_agents.user_code.errors import hook_name, naming_errors
from rummy_env._util.files import printable
from rummy_training.learning.controls import Coefficients
from rummy_training.learning.minibatch import Minibatch

Terms = dict[str, Tensor]


class Goal(NamedTuple):
    """What the loss depends on, for all the minibatches of one update."""

    using: Coefficients
    advantage_std: float
    value_weight: float
    batch_size: int
    imitation_smoothing: float | None
    """None once the run has stopped imitating."""


def ppo(batch: Minibatch, using: Coefficients) -> tuple[Terms, Terms]:
    """The terms that improve the policy, and figures for the metrics."""
    log_ratio = batch.log_prob - batch.old_log_prob
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - using.clip_range, 1 + using.clip_range)
    objective = torch.minimum(ratio * batch.advantage, clipped * batch.advantage).mean()

    # An entropy bonus favours the kinds of move that have many actions. The prior does not.
    probs = batch.move_log_probs.exp()
    entropy = probs @ batch.move_log_probs / -len(batch)
    cross_entropy = probs @ batch.moves.prior / -len(batch)
    terms = {
        "policy": -objective,
        "kl": using.kl_coef * (cross_entropy - entropy),
        "entropy": -using.ent_coef * entropy,
    }
    with torch.no_grad():
        approx_kl = (ratio - 1 - log_ratio).mean()
        clip_fraction = (ratio != clipped).float().mean()
    return terms, {"entropy": entropy, "approx_kl": approx_kl, "clip_fraction": clip_fraction}


def imitation(batch: Minibatch, smoothing: float) -> tuple[Terms, Terms]:
    """The cross-entropy to the teacher's policy, and figures for the metrics."""
    # A perfect copy would never try another move, and PPO could not improve on it.
    owners, log_probs = batch.moves.owners, batch.move_log_probs
    uniform = 1 / torch.bincount(owners)[owners]
    targets = (1 - smoothing) * batch.move_targets + smoothing * uniform
    cross_entropy = targets @ log_probs / -len(batch)
    entropy = log_probs.exp() @ log_probs / -len(batch)
    return {"imitation": cross_entropy}, {"imitation_loss": cross_entropy, "entropy": entropy}


def value(batch: Minibatch, weight: float) -> tuple[Tensor, Tensor]:
    """The value's term, and the mean squared error of the value that training uses."""
    error = torch.nn.functional.mse_loss(batch.value, batch.returns)
    if batch.value is batch.own_value:
        return weight * error, error
    # Beside a critic, the network's own value still learns, for use in play.
    own_error = torch.nn.functional.mse_loss(batch.own_value, batch.returns)
    return weight * (error + own_error), error


def own(loss: Callable[[Minibatch], Any], batch: Minibatch) -> Terms:
    """The named terms that a user's `loss` returns. A lone tensor is the term "extra"."""
    with naming_errors(name := hook_name("loss", loss)):
        found = loss(batch)
    terms = {}
    for key, term in (found if isinstance(found, Mapping) else {"extra": found}).items():
        if not (isinstance(key, str) and key.isidentifier()):
            raise ValueError(f"{name} must name its terms like variables, not {printable(key)!r}")
        if not isinstance(term, Tensor | int | float) or torch.as_tensor(term).ndim:
            what = f"shape {tuple(term.shape)}" if isinstance(term, Tensor) else type(term).__name__
            raise ValueError(f"{name} returned {what} for {key}, and not one number: take the mean")
        terms[key] = torch.as_tensor(term, device=batch.value.device).float()
        if not terms[key].isfinite():
            raise ValueError(f"{name} returned NaN or infinity for {key}")
    return terms

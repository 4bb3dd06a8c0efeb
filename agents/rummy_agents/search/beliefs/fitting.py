"""Training a belief by maximum likelihood, on the games of given agents. It needs no torch.

Each step samples hands for some true positions, and moves the weights so that the sampled hands'
statistics come closer to the true hands'.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rummy_agents.lineup import choose, contexts
from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.reference import Mixture
from rummy_agents.search.beliefs import chain, inputs
from rummy_agents.search.beliefs.model import SHAPES, Belief, fill_weights, forward, sample
from rummy_env import BatchEnv, spec
from rummy_env._util.checks import resolve_seed, whole_number
from rummy_env.kernels.bitboards import NATURALS
from rummy_env.kernels.deck import TWO_DECKS
from rummy_env.kernels.jit import Array
from rummy_env.spaces import Spec

HISTORY = 128
"""The events that a belief learns from, and that `Search` gives it."""
MOST_GAMES = 100_000
_KEPT, _STEPS_A_SEAT = 1 / 8, 75  # The share of positions kept, and where a long game is cut.
_ALIKE = 0.6  # The share of games in which one agent has all seats.
_BATCH_SIZE, _LEARNING_RATE, _RIDGE = 128, 0.004, 0.02


class Positions(NamedTuple):
    """Positions of one table's games, each with a seat that observes it."""

    games: Array
    observers: Array
    observations: Array
    history: Array
    known: Array


def train_belief(
    variant: str,
    agents: Any,
    *,
    games: int = 2000,
    steps: int = 2000,
    tables: Sequence[Mapping[str, Any]] = ({},),
    seed: int | None = 0,
) -> Belief:
    """Learn what hands look like in the games of some agents.

    Args:
        variant: The game.
        agents: An agent, a list of agents, or a mapping from agents to their shares.
        games: The games to play, which the tables share equally.
        steps: The gradient steps, each on 128 positions.
        tables: The rule options of each kind of table, such as `[{}, {"players": 6}]`.
        seed: Fixes the deals and the training.
    """
    spaces, rng = spec(variant), np.random.default_rng(resolve_seed(seed))
    if spaces._rules.deck != TWO_DECKS:
        raise ValueError(f"a learned belief needs two full decks, which {variant} does not have")
    if not tables or not all(isinstance(table, Mapping) for table in tables):
        raise ValueError("tables must be a list of rule options, such as [{}, {'players': 6}]")
    mixture = Mixture.parse(agents)
    share = whole_number("games", games, 16 * len(tables), MOST_GAMES) // len(tables)
    steps = whole_number("steps", steps, 1, 10**6)
    data = [_play(variant, mixture, share, table, rng) for table in tables]
    return Belief(variant, _fit(spaces, data, steps, rng))


def _play(
    variant: str, mixture: Mixture, games: int, options: Mapping[str, Any], rng: Any
) -> Positions:
    agents = [member.build(variant, int(rng.integers(2**31)), **options) for member in mixture]
    length = max(HISTORY, *(agent.history_length for agent in agents))
    batch = BatchEnv(variant, games, auto_reset=False, history=length, **options)
    sitters = mixture.draw(rng, games, batch.players)
    alike = rng.random(games) < _ALIKE
    sitters[alike] = sitters[alike, :1]
    step, slots, kept = batch.reset(rng.integers(2**63, size=games)), np.arange(games), []
    for _ in range(_STEPS_A_SEAT * batch.players):
        live = ~(step.terminated | step.truncated)
        slots, movers = slots[live], step.player[live]
        if not len(slots):
            break
        at = slots[rng.random(len(slots)) < _KEPT]
        records = batch.kernel_states()[at]
        anybody = rng.integers(batch.players, size=len(at))
        seats = np.where(rng.random(len(at)) < 0.7, records["player"], anybody)
        history = batch.public_history(seats, envs=at, length=HISTORY)
        kept.append((records, seats, batch.observe(seats, envs=at), history))
        seen = step.observation[live], step.action_mask[live], contexts(batch.context, slots)
        step = batch.step(choose(agents, sitters[slots, movers], *seen), envs=slots)
    records, seats, observations, history = map(np.concatenate, zip(*kept, strict=True))
    known = inputs.known_cards(spec(variant), records, seats)
    return Positions(records, seats, observations, history, known)


def _fit(spaces: Spec, data: list[Positions], steps: int, rng: Any) -> Tensors:
    """Adam. The statistics are much alike, so the network's outputs are whitened for it."""
    weights = {name: np.zeros(shape, np.float32) for name, shape in SHAPES.items()}
    weights["hidden.weight"][:] = rng.normal(0, 0.3, SHAPES["hidden.weight"])
    first = [_errors(spaces, weights, table, rng) for table in data for _ in range(4)]
    contexts, _, errors = map(np.concatenate, zip(*first, strict=True))
    centre = contexts.mean(axis=0)
    variances, axes = np.linalg.eigh(errors.T @ errors / len(errors))
    whitening = ((axes / np.sqrt(variances + _RIDGE)) @ axes.T).astype(np.float32)

    def network() -> Tensors:
        bias = weights["hidden.bias"] - centre @ weights["hidden.weight"]
        outputs = {name: weights[name] @ whitening for name in ("out.weight", "out.bias")}
        return weights | outputs | {"hidden.bias": bias}

    moments = {name: np.zeros((2, *shape), np.float32) for name, shape in SHAPES.items()}
    for step in range(1, steps + 1):
        context, hidden, error = _errors(spaces, network(), data[step % len(data)], rng)
        error = error @ whitening / len(error)
        inner = error @ weights["out.weight"].T * (1 - hidden**2)
        slopes = (context - centre).T @ inner, inner.sum(0), hidden.T @ error, error.sum(0)
        rate = _LEARNING_RATE * min(step / 50, 1.5 * (1 - (step - 1) / steps), 1)
        for name, slope in zip(SHAPES, slopes, strict=True):
            mean, square = moments[name]
            mean += 0.1 * (slope - mean)
            square += max(0.01, 1 / step) * (slope**2 - square)
            weights[name] += rate * mean / (np.sqrt(square) + 1e-6)
    return network()


def _errors(spaces: Spec, weights: Tensors, table: Positions, rng: Any) -> tuple[Array, ...]:
    """For each seat of a batch: its context, hidden layer, and true less sampled statistics."""
    rows = rng.integers(len(table.games), size=_BATCH_SIZE)
    games, observers, observations, history, known = (array[rows] for array in table)
    history[: _BATCH_SIZE // 3] = 0  # The belief must also work without it.
    given = inputs.encode(spaces, observations, known, history)
    hidden, outputs = forward(weights, given.context)
    fill_weights(given, outputs)
    others, order = inputs.others_of(observers, known.shape[1] + 1), np.arange(_BATCH_SIZE)
    sampled, _ = sample(games, others, order, rng.integers(2**63, size=_BATCH_SIZE), given.seats)
    error = statistics(games["hands"][order[:, None], others], given) - statistics(sampled, given)
    return tuple(x.reshape(-1, x.shape[-1]) for x in (given.context, hidden, error))


def statistics(hands: Array, given: inputs.Inputs) -> Array:
    """What each of the network's outputs multiplies in the log-odds of these hands."""
    terms = np.zeros((hands.size, chain.TERM_COUNT), np.float32)
    chain.describe(hands.ravel(), given.seats.ravel(), terms)
    near = inputs.counts_of(hands)[..., :NATURALS].astype(np.float32) @ inputs.NEIGHBOURS.T
    cards = near.reshape(*hands.shape, inputs.REACHES, NATURALS) @ given.planes.swapaxes(2, 3)
    return np.concatenate([x.reshape(*hands.shape, -1) for x in (cards, terms)], axis=2)

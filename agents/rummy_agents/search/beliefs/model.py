"""`Belief`: what the hidden cards probably are, given all that is public."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rummy_agents import registry
from rummy_agents.networks import checkpoint
from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.search.beliefs import chain, inputs
from rummy_env import BatchEnv, spec
from rummy_env._util.checks import resolve_seed, whole_number
from rummy_env._util.files import StrPath, printable
from rummy_env.game.from_observation import checked_observations
from rummy_env.history import checked_histories, checked_length
from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.interpreted import Fields
from rummy_env.kernels.jit import Array, thread_scratch
from rummy_env.kernels.slices import slices
from rummy_env.seeds import slot_seeds

KIND = "rummy-belief"
WIDTH, CARD_WEIGHTS = 48, inputs.PLANE_COUNT * inputs.REACHES
SHAPES = {
    "hidden.weight": (inputs.CONTEXT_SIZE, WIDTH),
    "hidden.bias": (WIDTH,),
    "out.weight": (WIDTH, CARD_WEIGHTS + chain.TERM_COUNT),
    "out.bias": (CARD_WEIGHTS + chain.TERM_COUNT,),
}
MOST_SAMPLES, MOST_GAMES, _GAMES_AT_ONCE = 100_000, 1_000_000, 8192


class Belief:
    """A distribution over the hidden cards. Get one from `belief` or `train_belief`.

    Its methods take a batch of observations with the same options, of seats on turn or not.
    `history` is those seats' public histories, of shape (rows, events, 8), and may be left out.
    Without `weights`, every deal that agrees with the observation is equally likely.
    """

    def __init__(self, variant: str, weights: Tensors | None = None) -> None:
        self.spec, self.weights = spec(variant), weights
        self.variant = self.spec.variant

    def games(
        self,
        observations: ArrayLike,
        seed: ArrayLike | None = 0,
        history: ArrayLike | None = None,
        *,
        samples: ArrayLike = 1,
        keep_history: int = 0,
    ) -> BatchEnv:
        """Sample whole games, as `BatchEnv.from_observations` does.

        Each row gets `samples` consecutive slots; that is one number, or one for each row. The
        limit is a million games in all. With `keep_history` the batch keeps so many events, and
        begins with those of `history`.
        """
        rows, history = self._checked(observations, history)
        for extreme in (np.min(samples), np.max(samples)):
            whole_number("samples", extreme, 1, MOST_SAMPLES)
        if np.shape(samples) not in ((), (len(rows),)):
            raise ValueError(f"samples must be one number, or {len(rows)} of them")
        counts = np.broadcast_to(samples, len(rows))
        total = whole_number("the number of sampled games", counts.sum(), 1, MOST_GAMES)
        checked_length(keep_history, total)
        positions = np.repeat(np.arange(len(rows)), counts)
        seeds = slot_seeds(seed, np.arange(len(positions)))
        batch = BatchEnv.from_observations(self.variant, rows[positions], seeds)
        if self.weights is not None:
            self._deal(batch, rows, history, positions, seeds)
        batch.keep_history(keep_history)
        if keep_history and history is not None:
            batch._kept().recall(history[positions], self.spec.view(rows)["seat"][positions])
        return batch

    def probabilities(
        self,
        observations: ArrayLike,
        history: ArrayLike | None = None,
        *,
        samples: int = 256,
        seed: int | None = 0,
    ) -> Array:
        """The chance that each seat holds each card, of shape (rows, players, 53).

        Seats are counted from the observer. The chances are shares of `samples` sampled games.
        """
        rows, history = self._checked(observations, history)
        size = max(_GAMES_AT_ONCE // whole_number("samples", samples, 1, MOST_SAMPLES), 1)
        first, chances = resolve_seed(seed), []
        for start in range(0, len(rows), size):
            part = slice(start, start + size)
            seeds = slot_seeds(first, np.tile(np.arange(samples), len(rows[part])))
            events = None if history is None else history[part]
            batch = self.games(rows[part], seeds, events, samples=samples)
            hands = hands_in(batch, np.repeat(self.spec.view(rows[part])["seat"], samples))
            chances.append((hands > 0).reshape(-1, samples, *hands.shape[1:]).mean(axis=1))
        return np.concatenate(chances)

    def save(self, path: StrPath) -> None:
        """Write the weights to a safetensors file, which `belief(variant, path)` reads."""
        if self.weights is None:
            raise ValueError("the uniform belief has no weights to save")
        details = {"network": "belief", "inputs_version": inputs.VERSION}
        checkpoint.write(path, self.variant, self.weights, details, KIND)

    def _checked(self, observations: ArrayLike, history: Any) -> tuple[Array, Array | None]:
        rows = checked_observations(self.spec, observations, 2)
        whole_number("the number of observations", len(rows), 1, 10**7)
        if history is None:
            return rows, None
        history = checked_histories(self.spec, history, self.spec.view(rows)["players"])
        return rows, history if history.size else None

    def _deal(
        self, batch: BatchEnv, rows: Array, history: Array | None, positions: Array, seeds: Array
    ) -> None:
        """Replace the batch's uniform deals."""
        assert self.weights is not None
        games, observers = batch.kernel_states(), self.spec.view(rows)["seat"].astype(np.int64)
        firsts = games[np.searchsorted(positions, np.arange(len(rows)))]
        known = inputs.known_cards(self.spec, firsts, observers)
        given = inputs.encode(self.spec, rows, known, history)
        fill_weights(given, forward(self.weights, given.context)[1])

        uniform, observers = games["hands"].copy(), observers[positions]
        stocks, others = games["stock"].copy(), inputs.others_of(observers, batch.players)
        hands, games["stock"] = sample(games, others, positions, seeds, given.seats)
        games["hands"][np.arange(len(games))[:, None], others] = hands

        # Another seat may be left unable to finish what it began, and a game of a user may show
        # more of the hands than the chain knows. Those games keep their uniform deals.
        waiting = np.flatnonzero(games["player"] != observers)
        step = _refreshed(batch, waiting)
        unfit = (batch.observe(observers) != rows[positions]).any(axis=1)
        unfit[waiting] |= ~(step.action_mask.any(axis=1) | step.terminated | step.truncated)
        games["hands"][unfit], games["stock"][unfit] = uniform[unfit], stocks[unfit]
        _refreshed(batch, np.flatnonzero(unfit))

    def __repr__(self) -> str:
        return f"<{'uniform' if self.weights is None else 'learned'} Belief for {self.variant}>"


def belief(variant: str, source: StrPath | Belief | None = None) -> Belief:
    """The shipped belief of a game, or the uniform one if it has none.

    `source` selects another: a file that `Belief.save` wrote, or `"uniform"`.
    """
    variant = spec(variant).variant
    if isinstance(source, Belief):
        if source.variant != variant:
            raise ValueError(f"this belief is for {source.variant}, not for {variant}")
        return source
    shipped = registry.find(variant, "belief", "belief")
    found = shipped if source is None else registry.Found(source, variant)
    if found is None or source == "uniform":
        return Belief(variant)
    weights, details = checkpoint.read(*found, KIND)
    shapes = {name: tensor.shape for name, tensor in weights.items()}
    if details.get("inputs_version") != inputs.VERSION or shapes != SHAPES:
        raise ValueError(f"{printable(found.value)} is no belief of version {inputs.VERSION}")
    return Belief(variant, weights)


def forward(weights: Tensors, context: Array) -> tuple[Array, Array]:
    """The hidden layer, and the weights that the chain gives each seat's cards and terms."""
    hidden = np.tanh(context @ weights["hidden.weight"] + weights["hidden.bias"])
    return hidden, hidden @ weights["out.weight"] + weights["out.bias"]


def fill_weights(given: inputs.Inputs, outputs: Array) -> None:
    seats, by_plane = given.seats, outputs[..., :CARD_WEIGHTS]
    near = by_plane.reshape(*seats.shape, inputs.REACHES, inputs.PLANE_COUNT) @ given.planes
    seats["cards"][..., : bits.NATURALS] = near.reshape(*seats.shape, -1) @ inputs.NEIGHBOURS
    seats["terms"] = outputs[..., CARD_WEIGHTS:]


def sample(
    games: Array, others: Array, positions: Array, seeds: Array, seats: Array
) -> tuple[Array, Array]:
    """New hands for the other seats, and the stocks. A refilled stock keeps its cards."""
    hands, stocks = games["hands"][np.arange(len(games))[:, None], others], games["stock"].copy()
    sizes = np.where(games["refill_size"] > 0, 0, games["stock_size"]).astype(np.int64)
    for part in slices(len(games), 64):
        dealt = hands[part], stocks[part], sizes[part]
        chain.deal(dealt, positions[part], seeds[part], seats, thread_scratch(chain.CHAIN))
    return hands, stocks


def hands_in(batch: BatchEnv, observers: Array) -> Array:
    """Each game's hands as counts of shape (games, players, 53), from its observer's on."""
    seats = (observers[:, None] + np.arange(batch.players)) % batch.players
    return inputs.counts_of(batch.kernel_states()["hands"][np.arange(len(seats))[:, None], seats])


def _refreshed(batch: BatchEnv, slots: Array) -> Any:
    games = batch.kernel_states()
    for slot in slots:
        batch._spec._rules.forget_hands(Fields(games[slot]))
    return batch.current(envs=slots)

"""`Search`: improve any policy by playing its likely moves out on games that a belief samples."""

import copy
import hashlib
import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import zip_longest
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rummy_agents.agent import Agent
from rummy_agents.networks.ties import ranked
from rummy_agents.reference import make
from rummy_agents.search.beliefs.fitting import HISTORY
from rummy_agents.search.beliefs.model import Belief
from rummy_agents.search.beliefs.model import belief as find_belief
from rummy_agents.search.rollouts import NEVER, listed, play_for, predicts
from rummy_env import game_seeds
from rummy_env._util.checks import whole_number
from rummy_env.batch import BatchEnv, BatchStep
from rummy_env.context import Context
from rummy_env.game.from_observation import by_options
from rummy_env.history import COLUMNS, fresh_keys
from rummy_env.kernels.jit import Array

MOST_BUDGET = 100_000
_GAMES_AT_ONCE = 4096
_LEAST_CHANCE = 0.01
_DONE = -(2**62)  # In place of an action, once a shorter move is complete.


class Analysis(NamedTuple):
    """What one search found, with a row for each decision."""

    action: Any
    """The move that `act` plays."""
    probabilities: Array
    """The improved policy, in the shape of the mask. It is highest for `action`."""
    values: Array
    """Each move's mean reward in its playouts, in the shape of the mask; NaN if not tried."""


class Search(Agent):
    """An agent that tries the likely moves of `policy` on sampled games.

    Its improved policy is proportional to `p * exp(Q * sqrt(n) / anchor)`, and it plays the most
    probable move of that. `Q` is the mean reward of a move's `n` playouts, and `p` its probability
    under the policy. All candidates of a decision are played out on the same sampled games, which
    depend only on the seed and the position. All decisions of a batch are played out together.

    Args:
        variant: The game.
        seed: Fixes the sampled games.
        policy: Any agent. It proposes the candidates, and plays the searcher's seat in playouts.
        belief: A `Belief`, its file, or `"uniform"`. By default the game's shipped belief, if any.
        budget: The playouts for one decision.
        opponents: The agent that plays the other seats in playouts, or a list of one for each
            seat after the searcher's. By default the policy.
        rounds: A playout stops at the policy's value after so many rounds. It runs to the end of
            the game with None, or if the policy has no value of the game's reward.
        candidates: The most moves to try, among those with a probability of 1% or more. For a
            policy that gives a single move, all legal moves are tried.
        anchor: How much evidence it takes to leave the policy's move, in units of reward.
        max_stock: Play the policy's move without a search while the stock has more cards.
    """

    plays_likeliest = True
    policy: Agent
    opponents: list[Agent]
    belief: Belief
    anchor: float
    _kept_events: int
    _salt: np.random.Generator
    _has_played: bool

    def __init__(
        self,
        variant: str,
        seed: int | None = 0,
        *,
        policy: Any = "selfplay",
        belief: Any = None,
        budget: int = 400,
        opponents: Any = None,
        rounds: int | None = 2,
        candidates: int = 3,
        anchor: float = 0.35,
        max_stock: int | None = None,
    ) -> None:
        super().__init__(variant, seed)
        self.budget = whole_number("budget", budget, 2, MOST_BUDGET)
        self.candidates = whole_number("candidates", candidates, 1, self.spec.num_actions)
        self.rounds = None if rounds is None else whole_number("rounds", rounds, 1, 10_000)
        self.max_stock = None if max_stock is None else whole_number("max_stock", max_stock, 0, 127)
        if not (isinstance(anchor, Real) and 0 <= anchor < math.inf):
            raise ValueError("anchor must be a number of 0 or more")
        self.anchor = float(anchor)
        self.belief = find_belief(variant, belief)
        players = [policy, *listed(opponents)]
        seeds = game_seeds(seed, 1 + len(players))[1:].tolist()
        self.policy, *self.opponents = map(make, players, [variant] * len(players), seeds)
        self._kept_events = max(x.history_length for x in (self.policy, *self.opponents))
        self.history_length = max(self._kept_events, HISTORY * (self.belief.weights is not None))
        self._salt = self.rng.spawn(1)[0]  # A generator, so that a tournament seeds a copy anew.
        self._last: tuple[Any, Analysis] | None = None
        self._has_played = False

    def analyse(self, observations: Array, masks: Array, context: Any = None) -> Analysis:
        """The move, the improved policy and the moves' values, all from one search."""
        rows, masks, context = self.as_batch(observations, masks, context)
        found = Analysis(*map(np.copy, self._search(rows, masks, context)))
        lone = np.flatnonzero(np.isnan(found.values).all(axis=1))  # There was nothing to compare.
        moves, seeds = found.action[lone, None], self._seeds_of(rows[lone])
        results = self._play_all(rows[lone], moves, self.budget, context and context[lone], seeds)
        found.values[lone, found.action[lone]] = [rewards.mean() for rewards in results]
        if np.ndim(observations) == 1:
            return Analysis(int(found.action[0]), found.probabilities[0], found.values[0])
        return found

    def act(self, observation: Array, action_mask: Array, context: Any = None) -> Any:
        actions = self._search(observation, action_mask, context, to_play=True).action.copy()
        if context is not None and self.policy.history_length:  # It may keep a memory.
            self.policy.act(observation, action_mask, context)
        return actions

    def probabilities(self, observation: Array, action_mask: Array, context: Any = None) -> Any:
        """The improved policy. `act` plays its most probable move."""
        return self._search(observation, action_mask, context).probabilities

    def estimate_value(self, observation: Array, action_mask: Array, context: Any = None) -> Array:
        """The mean of `budget` playouts. The seat need not be on turn; the mask is not used."""
        seeds = self._seeds_of(observation)
        results = self._play_all(observation, None, self.budget, context, seeds)
        return np.array([rewards.mean() for rewards in results])

    def forget(self, keys: Array) -> None:
        for agent in (self.policy, *self.opponents):
            agent.forget(keys)

    def propose(
        self, observations: Array, masks: Array, context: Context | None = None
    ) -> list[tuple[Array, Array]]:
        """For each row the candidates, the policy's move first, and their probabilities."""
        policy = self.policy.probabilities(observations, masks, context or _no_past(len(masks)))
        limits = np.full(len(masks), self.budget)
        if self.max_stock is not None:
            limits[self.spec.view(observations)["stock_size"] > self.max_stock] = 1
        proposals = []
        for whole_policy, mask, limit in zip(policy, masks, limits, strict=True):
            moves = np.flatnonzero(mask)
            chances = whole_policy[moves]
            if np.count_nonzero(chances) == 1:
                chances, count = (chances + 1 / len(moves)) / 2, len(moves)
            else:
                count = min(int(np.count_nonzero(chances >= _LEAST_CHANCE)) or 1, self.candidates)
            tried = ranked(chances)[: min(count, limit)]
            proposals.append((moves[tried], chances[tried]))
        return proposals

    def improve(self, rewards: Array, chances: Array) -> Array:
        """The candidates' new probabilities, given rewards of shape (candidates, samples)."""
        means, pull = rewards.mean(axis=1), self.anchor / math.sqrt(rewards.shape[1])
        behind = means - means.max()
        odds = chances * (np.exp(behind / pull) if pull else behind == 0)
        return np.asarray(odds / odds.sum())

    def choose(self, rewards: Array, chances: Array) -> int:
        """The place of the best candidate, given rewards of shape (candidates, samples)."""
        return int(self.improve(rewards, chances).argmax())

    def play_out(
        self,
        observations: Array,
        moves: Sequence[Any] | None,
        samples: ArrayLike,
        context: Context | None = None,
    ) -> list[Array]:
        """For each row, the observer's rewards of shape (moves, samples). Each call samples anew.

        `moves` lists each row's first moves, each an action or a sequence of the observer's
        actions. With None the games go on as they are. `samples` is one number, or one a row.
        """
        seeds = self.rng.integers(2**63, size=len(observations))
        return self._play_all(observations, moves, samples, context, seeds)

    def _search(
        self, rows: Array, masks: Array, context: Context | None, to_play: bool = False
    ) -> Analysis:
        """A move and the questions about it share one search, since playouts may be random."""
        past = context and (context.history.tobytes(), context.key.tobytes())
        settings = self.budget, self.rounds, self.candidates, self.anchor, self.max_stock
        question = rows.tobytes(), masks.tobytes(), past, settings
        is_known = self._last is not None and self._last[0] == question
        if self._last is None or not is_known or (to_play and self._has_played):
            self._last, self._has_played = (question, self._compare(rows, masks, context)), False
        self._has_played |= to_play
        return self._last[1]

    def _compare(self, rows: Array, masks: Array, context: Context | None) -> Analysis:
        proposals = self.propose(rows, masks, context)
        actions = np.array([moves[0] for moves, _ in proposals], np.int64)
        policy, values = np.zeros(masks.shape), np.full(masks.shape, np.nan)
        policy[np.arange(len(rows)), actions] = 1
        at = np.flatnonzero([len(moves) > 1 for moves, _ in proposals])
        tried = [proposals[row][0] for row in at]
        samples = [self.budget // len(moves) for moves in tried]
        seeds = self._seeds_of(rows[at])
        results = self._play_all(rows[at], tried, samples, context and context[at], seeds)
        for row, rewards in zip(at, results, strict=True):
            moves, chances = proposals[row]
            actions[row] = moves[self.choose(rewards, chances)]
            policy[row, moves] = self.improve(rewards, chances)
            values[row, moves] = rewards.mean(axis=1)
        return Analysis(actions, policy, values)

    def _seeds_of(self, rows: Array) -> Array:
        salt = copy.deepcopy(self._salt).bytes(16)
        digests = (hashlib.blake2b(row.tobytes(), digest_size=8, key=salt) for row in rows)
        return np.array([int.from_bytes(x.digest()) >> 1 for x in digests], np.int64)

    def _play_all(
        self, rows: Array, moves: Any, samples: ArrayLike, context: Context | None, seeds: Array
    ) -> list[Array]:
        if not len(rows):
            return []
        counts = np.broadcast_to(samples, len(rows))
        sizes = counts * (1 if moves is None else np.array(list(map(len, moves)), np.int64))
        results: list[Array] = [np.empty(0)] * len(rows)
        for part in _parts(by_options(self.spec, rows), sizes):
            first = None if moves is None else [moves[row] for row in part]
            batch = self._sample(rows[part], counts[part], context and context[part], seeds[part])
            seats = np.repeat(self.spec.view(rows[part])["seat"], counts[part])
            rewards = self._play(batch, seats, first, counts[part])
            for row, own in zip(part, np.split(rewards, np.cumsum(sizes[part])[:-1]), strict=True):
                results[row] = own.reshape(-1, counts[row]).astype(np.float64)
        return results

    def _sample(
        self, rows: Array, counts: Array, context: Context | None, seeds: Array
    ) -> BatchEnv:
        """Games in which the policy begins with what it remembers of the real ones."""
        each = np.concatenate(list(map(game_seeds, seeds, counts)))
        history = None if context is None else context.history
        batch = self.belief.games(
            rows, each, history, samples=counts, keep_history=self._kept_events
        )
        if context is not None and self.policy.history_length:
            seats, step = self.spec.view(rows)["seat"], batch.current(envs=counts.cumsum() - 1)
            asked = (step.player == seats) & step.action_mask.any(axis=1)
            if context.parent is not None and (asked := asked & (context.parent != 0)).any():
                # The real game is itself a copy, whose key the policy may not have met yet.
                self.policy.probabilities(rows[asked], step.action_mask[asked], context[asked])
            is_own = seats[:, None] == np.arange(batch.players)
            batch.descend_from(np.repeat(is_own * context.key[:, None], counts, axis=0))
        return batch

    def _play(self, batch: BatchEnv, seats: Array, moves: list[Any] | None, counts: Array) -> Array:
        is_limited = self.rounds is not None and self._has_value(batch)
        depth = ((self.rounds or 0) - 1) * batch.players + 1 if is_limited else NEVER
        if moves is not None:
            sampled = np.split(np.arange(counts.sum()), np.cumsum(counts)[:-1])
            copies = [np.tile(slots, len(own)) for slots, own in zip(sampled, moves, strict=True)]
            batch, seats = batch.copies(np.concatenate(copies)), seats[np.concatenate(copies)]
        stops = batch.kernel_states()["turn"] + np.int64(depth)
        if moves is not None:
            self._make_first_moves(batch, moves, counts)
        stepper = partial(step_in_line, batch)
        rewards = play_for(batch, seats, self.policy, self.opponents, stops, stepper)
        if batch.history:
            self.forget(batch.seat_keys().ravel())
        return rewards

    def _make_first_moves(self, batch: BatchEnv, moves: list[Any], counts: Array) -> None:
        plans = [np.ravel(move) for own in moves for move in own]
        copies = np.repeat(counts, list(map(len, moves)))
        for actions in zip_longest(*plans, fillvalue=_DONE):
            each = np.repeat(actions, copies)
            slots = np.flatnonzero(each != _DONE)
            if self.policy.history_length:  # Its memory must include this decision.
                step = batch.current(envs=slots)
                context = partial(batch.context, envs=slots)
                self.policy.act(step.observation, step.action_mask, context)
            step_in_line(batch, each[slots], slots)

    def _has_value(self, batch: BatchEnv) -> bool:
        slot = np.argmax(batch.kernel_states()["legal"].any(axis=1), keepdims=True)
        step = batch.current(envs=slot)
        if not (step.action_mask.any() and predicts(self.policy, batch)):
            return False
        context = _no_past(1)
        values = self.policy.estimate_value(step.observation, step.action_mask, context)
        self.policy.forget(context.key)
        return values is not None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_last": None, "_has_played": False}


def step_in_line(batch: BatchEnv, actions: Array, envs: Array) -> BatchStep:
    """Step, but let a take bury the top of the stock, so that later turns draw the same cards.

    The stock's order is random anyway, and playouts that part ways go on sharing their luck.
    """
    games, spaces = batch.kernel_states(), batch._spec
    takes = [number for number, action in enumerate(spaces.actions) if action.kind == "take"]
    slots = envs[np.isin(actions, takes)]
    places, sizes = np.arange(games["stock"].shape[1]), games["stock_size"][slots, None]
    below = np.where(places < sizes, (places - 1) % np.maximum(sizes, 1), places)
    games["stock"][slots] = games["stock"][slots[:, None], below]
    return batch.step(actions, envs=envs)


def _parts(groups: list[Array], sizes: Array) -> Iterator[Array]:
    """Each group's rows, in parts of about as many games as are best played together."""
    for rows in groups:
        part = np.cumsum(sizes[rows]) // _GAMES_AT_ONCE
        yield from np.split(rows, np.flatnonzero(np.diff(part)) + 1)


def _no_past(rows: int) -> Context:
    return Context(np.zeros((rows, 0, len(COLUMNS)), np.int8), fresh_keys(rows))

"""`Search`: improve any policy by playing its likely moves out on games that a belief samples."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import zip_longest
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rummy_agents.agent import Agent, checked_rows
from rummy_agents.asking import answer, probabilities_of
from rummy_agents.reference import make
from rummy_agents.search.beliefs.fitting import HISTORY
from rummy_agents.search.beliefs.model import Belief, default_belief
from rummy_agents.search.beliefs.model import belief as find_belief
from rummy_agents.search.rollouts import NEVER, play_on
from rummy_env._util.checks import whole_number
from rummy_env.batch import BatchEnv, BatchStep
from rummy_env.context import Context, history_length
from rummy_env.game.from_observation import by_options
from rummy_env.history import COLUMNS, fresh_keys
from rummy_env.kernels.jit import Array

MOST_BUDGET = 100_000
_GAMES_AT_ONCE = 4096
_LEAST_CHANCE = 0.01
_DONE = -(2**62)  # In place of an action, once a shorter move is complete.


class Search(Agent):
    """An agent that tries the likely moves of `policy` on sampled games.

    It plays the candidate with the highest `Q + anchor * log(p) / sqrt(n)`: `Q` is the mean reward
    of its `n` playouts, and `p` its probability under the policy. All candidates of a decision are
    played out on the same sampled games, and all decisions of a batch together.

    Args:
        variant: The game.
        seed: Fixes the sampled games.
        policy: Any agent. It proposes the candidates, and plays the searcher's seat in playouts.
        belief: A `Belief`, its file, or `"uniform"`. By default the game's shipped belief, if any.
        budget: The playouts for one decision.
        opponents: The agent that plays the other seats in playouts; by default the policy.
        rounds: A playout stops at the policy's value when the searcher begins its so manyth next
            turn. With None, or a policy that has no value, it runs to the end of the game.
        candidates: The most moves to try, among those with a probability of 1% or more. For a
            policy that gives a single move, all legal moves are tried.
        anchor: How much evidence it takes to leave the policy's move, in units of reward.
    """

    policy: Agent
    opponents: Agent
    belief: Belief
    anchor: float
    history_length: int
    _memory: int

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
    ) -> None:
        super().__init__(variant, seed)
        self.budget = whole_number("budget", budget, 2, MOST_BUDGET)
        self.candidates = whole_number("candidates", candidates, 1, self.spec.num_actions)
        self.rounds = None if rounds is None else whole_number("rounds", rounds, 1, 10_000)
        if not (isinstance(anchor, Real) and 0 <= anchor < math.inf):
            raise ValueError("anchor must be a number of 0 or more")
        self.anchor = float(anchor)
        self.belief = default_belief(variant) if belief is None else find_belief(variant, belief)
        self.policy = self.opponents = make(policy, variant, seed)
        if opponents is not None:
            self.opponents = make(opponents, variant, seed)
        self._memory = history_length(self.policy, self.opponents)
        self.history_length = max(self._memory, HISTORY * (self.belief.weights is not None))

    def act(self, observation: Array, action_mask: Array, context: Context | None = None) -> Any:
        rows, masks = self._rows(observation, action_mask)
        if not len(rows):
            return np.zeros(0, np.int64)
        context = _batched(context, observation)
        proposals = self.propose(rows, masks, context)
        actions = np.array([moves[0] for moves, _ in proposals], np.int64)
        open_rows = np.flatnonzero([len(moves) > 1 for moves, _ in proposals])
        tried = [proposals[row][0] for row in open_rows]
        samples = [self.budget // len(moves) for moves in tried]
        results = self.play_out(rows[open_rows], tried, samples, context and context[open_rows])
        for row, rewards in zip(open_rows, results, strict=True):
            moves, chances = proposals[row]
            actions[row] = moves[self.choose(rewards, chances)]
        return actions if np.ndim(observation) == 2 else int(actions[0])

    def probabilities(
        self, observation: Array, action_mask: Array, context: Context | None = None
    ) -> Array:
        """1 for the move that one search finds."""
        actions = np.asarray(self.act(observation, action_mask, context))
        return np.asarray(actions[..., None] == np.arange(self.spec.num_actions), np.float64)

    def estimate_value(
        self, observation: Array, action_mask: Array, context: Context | None = None
    ) -> Array:
        """The mean of `budget` playouts. The seat need not be on turn; the mask is not used."""
        rows = checked_rows(self.variant, observation, action_mask)[0]
        results = self.play_out(rows, None, self.budget, _batched(context, observation))
        return np.array([rewards.mean() for rewards in results])

    def propose(
        self, observations: Array, masks: Array, context: Context | None = None
    ) -> list[tuple[Array, Array]]:
        """For each row the candidates, the policy's move first, and their probabilities."""
        asked = partial(_context, context, len(masks))
        policy, proposals = probabilities_of(self.policy, observations, masks, asked), []
        for chances, mask in zip(np.where(masks, policy, 0.0), masks, strict=True):
            most = self.candidates
            if np.count_nonzero(chances) <= 1:
                most, chances = len(mask), (chances + mask / mask.sum()) / 2
                moves = np.argsort(-chances, kind="stable")[: mask.sum()]
            else:
                moves = np.argsort(-chances, kind="stable")
                moves = moves[: max(np.count_nonzero(chances >= _LEAST_CHANCE), 1)]
            moves = moves[: min(most, self.budget)]
            proposals.append((moves, chances[moves]))
        return proposals

    def choose(self, rewards: Array, chances: Array) -> int:
        """The place of the best candidate, given rewards of shape (candidates, samples)."""
        pull = self.anchor / math.sqrt(rewards.shape[1])
        return int(np.argmax(rewards.mean(axis=1) + pull * np.log(chances)))

    def play_out(
        self,
        observations: Array,
        moves: Sequence[Any] | None,
        samples: ArrayLike,
        context: Context | None = None,
    ) -> list[Array]:
        """For each row, the observer's rewards of shape (moves, samples).

        `moves` lists each row's first moves, each an action or a sequence of the observer's
        actions. With None the games go on as they are. `samples` is one number, or one a row.
        """
        counts = np.broadcast_to(samples, len(observations))
        sizes = counts * (1 if moves is None else np.array(list(map(len, moves)), np.int64))
        results: list[Array] = [np.empty(0)] * len(observations)
        for rows in _parts(by_options(self.spec, observations), sizes):
            first = None if moves is None else [moves[row] for row in rows]
            rewards = self._play(observations[rows], first, counts[rows], context and context[rows])
            for row, own in zip(rows, np.split(rewards, np.cumsum(sizes[rows])[:-1]), strict=True):
                results[row] = own.reshape(-1, counts[row]).astype(np.float64)
        return results

    def _play(
        self, rows: Array, moves: list[Any] | None, counts: Array, context: Context | None
    ) -> Array:
        seeds = self.rng.integers(2**63, size=counts.sum())
        history = None if context is None else context.history
        batch = self.belief.games(rows, seeds, history, samples=counts, keep_history=self._memory)
        seats = np.repeat(self.spec.view(rows)["seat"], counts)
        if moves is not None:
            sampled = np.split(np.arange(counts.sum()), np.cumsum(counts)[:-1])
            slots = np.concatenate(
                [np.tile(s, len(m)) for s, m in zip(sampled, moves, strict=True)]
            )
            batch, seats = batch.copies(slots), seats[slots]
        games, players = batch.kernel_states(), batch.players
        depth = (self.rounds - 1) * players + 1 if self.rounds and self._has_value(batch) else NEVER
        stops = games["turn"] + np.int64(depth)
        if moves is not None:
            plans = [np.ravel(move) for own in moves for move in own]
            copies = np.repeat(counts, list(map(len, moves)))
            for actions in zip_longest(*plans, fillvalue=_DONE):
                each = np.repeat(actions, copies)
                step_in_line(batch, each[each != _DONE], np.flatnonzero(each != _DONE))
        own = seats[:, None] == np.arange(players)
        stepper = partial(step_in_line, batch)
        return play_on(batch, self.policy, self.opponents, own, stops, stepper)[own]

    def _has_value(self, batch: BatchEnv) -> bool:
        slot = np.argmax(batch.kernel_states()["legal"].any(axis=1), keepdims=True)
        step, context = batch.current(envs=slot), partial(batch.context, envs=slot)
        seen = step.observation, step.action_mask, context
        is_live = bool(step.action_mask.any())
        return is_live and answer(self.policy, "estimate_value", *seen) is not None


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


def _batched(context: Context | None, observation: Array) -> Context | None:
    return context[None] if context is not None and np.ndim(observation) == 1 else context


def _context(context: Context | None, rows: int, length: int) -> Context:
    """The latest events for a policy with memory. Without a context it sees none."""
    context = context or Context(np.zeros((rows, 0, len(COLUMNS)), np.int8), fresh_keys(rows))
    history = np.pad(context.history, ((0, 0), (length, 0), (0, 0)))[:, -length:]
    return Context(np.ascontiguousarray(history), context.key)

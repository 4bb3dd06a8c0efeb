"""A Stable-Baselines3 `VecEnv` straight on `BatchEnv`: one learning seat in each game."""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

import rummy_agents
from rummy_agents.base import Agent
from rummy_agents.references import is_object
from rummy_env import BatchEnv, spec
from rummy_env.extras import require

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv
    from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices
else:
    VecEnv = require("stable_baselines3.common.vec_env", "train").VecEnv

__all__ = ["SeatVecEnv"]

Opponent = Any  # whatever `rummy_agents.make` takes
Pool = Opponent | Iterable[Opponent] | Mapping[Any, float]
Slots = NDArray[np.intp]


class SeatVecEnv(VecEnv):
    """Many games, each seen from one seat. The other seats move in batches between steps.

    Args:
        variant: "american" or "robbers".
        num_envs: The number of games, or slots. A slot is one seat's own trajectory.
        opponents: The pool, as for `set_opponents`.
        seed: Slot `i` first plays the game of `seed + i`, as in `BatchEnv`.
        skip_forced: Play the learner's move automatically whenever only one is legal.
        threads: Threads for the engine.
        options: Rule options.

    The learner moves up one seat with each game. A game that ends before the learner's first
    decision is no episode, and the next one is dealt.
    """

    render_mode = None

    def __init__(
        self,
        variant: str,
        num_envs: int,
        opponents: Pool = "heuristic",
        seed: int = 0,
        *,
        skip_forced: bool = False,
        threads: int = 1,
        **options: Any,
    ) -> None:
        self.batch = BatchEnv(
            variant, num_envs, seed=seed, threads=threads, auto_reset=False, **options
        )
        layout = spec(variant)
        super().__init__(
            num_envs,
            spaces.Box(0, layout.observation_high, dtype=np.int8),
            spaces.Discrete(layout.num_actions),
        )
        self.seats = np.zeros(num_envs, np.int64)
        self._skip_forced = skip_forced
        self._lengths = np.zeros(num_envs, np.int64)
        self._masks = np.zeros((num_envs, layout.num_actions), bool)
        self._actions = np.zeros(num_envs, np.int64)
        self._started = False
        self._rng = np.random.default_rng(seed)
        # Seats refer to opponents by ticket, so that one can leave the pool in mid-game.
        self._tickets = np.full((num_envs, self.batch.players), -1)
        self._roster: dict[int, tuple[Opponent, Agent]] = {}
        self.set_opponents(opponents)
        self.seed(seed)

    def set_opponents(self, opponents: Pool) -> None:
        """Set the pool from which every other seat of each new game is drawn.

        Give one opponent, a list of equally likely ones, or a mapping from opponent to weight.
        An opponent is anything that `rummy_agents.make` takes. Games in progress keep
        their opponents.
        """
        weights = _weights(opponents, self.batch.variant)
        roster = dict(self._roster)
        known = {entry: ticket for ticket, (entry, _) in roster.items()}
        for entry in weights:
            if entry not in known:
                known[entry] = max(roster, default=-1) + 1
                roster[known[entry]] = (entry, self._make(entry))
        self._pool = np.array([known[entry] for entry in weights])
        self._chances = np.array(list(weights.values())) / sum(weights.values())
        self._roster = {ticket: roster[ticket] for ticket in self._in_use()}

    def action_masks(self) -> NDArray[np.bool_]:
        """The learner's legal actions, one row a slot."""
        return self._masks

    def reset(self) -> NDArray[np.int8]:
        """Deal every slot a new game, and play on to the learner's first decision."""
        slots, seed = np.arange(self.num_envs), self._seeds[0]
        out = self.batch.reset(seed=seed)
        if seed is not None:
            self._rng = np.random.default_rng(seed)
            self.seats = slots - 1
            self._roster = {t: (entry, self._make(entry)) for t, (entry, _) in self._roster.items()}
        self._reset_seeds()
        self._take_seats(slots)
        return self._play_on(out)[0]

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, NDArray[Any], NDArray[Any], list[dict[str, Any]]]:
        if not self._started:
            raise RuntimeError("call reset() before step()")
        out = self.batch.step(self._actions)
        self._lengths += 1
        return self._play_on(out)

    def _play_on(self, out: Any) -> tuple[Any, NDArray[Any], NDArray[Any], list[dict[str, Any]]]:
        """Move the opponents, and deal anew, until the learner has to decide in every slot."""
        self._started = False  # an opponent that raises leaves the slots between two steps
        # All are new arrays: SB3 keeps references to the last step's.
        observations, masks = out.observation, out.action_mask
        rewards = np.zeros(self.num_envs, np.float32)
        dones = np.zeros(self.num_envs, bool)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        slots = np.arange(self.num_envs)
        while True:
            over = np.flatnonzero(out.terminated | out.truncated)
            if over.size:
                for slot, info in self._endings(slots[over], out.rewards[over]):
                    rewards[slot], dones[slot], infos[slot] = info["episode"]["r"], True, info
                dealt = self.batch.reset(envs=slots[over])
                self._take_seats(slots[over])
                out.observation[over] = dealt.observation
                out.action_mask[over] = dealt.action_mask
                out.player[over] = dealt.player
            choice = out.action_mask.sum(axis=1, dtype=np.int16) > 1
            ready = out.player == self.seats[slots]
            if self._skip_forced:
                ready &= choice
            if out.observation is not observations:
                observations[slots[ready]] = out.observation[ready]
                masks[slots[ready]] = out.action_mask[ready]
            if ready.all():
                break
            actions = self._choose(out, slots, choice & ~ready)[~ready]
            slots = slots[~ready]
            out = self.batch.step(actions, envs=slots)
        self._masks, self._started = masks.view(bool), True
        return observations, rewards, dones, infos

    def _choose(self, out: Any, slots: Slots, asked: NDArray[np.bool_]) -> NDArray[np.intp]:
        """One call to each opponent for its `asked` rows; elsewhere the first legal action."""
        actions: NDArray[np.intp] = out.action_mask.view(bool).argmax(axis=1)
        tickets = self._tickets[slots, out.player]
        for ticket in np.unique(tickets[asked]).tolist():
            rows = np.flatnonzero(asked & (tickets == ticket))
            _, agent = self._roster[ticket]
            actions[rows] = agent.act(out.observation[rows], out.action_mask[rows])
        return actions

    def _endings(self, slots: Slots, rewards: NDArray[Any]) -> Iterable[tuple[int, dict[str, Any]]]:
        """The final info of each finished game in which the learner made a decision."""
        seats = self.seats[slots]
        outcomes = self.batch.outcomes(envs=slots)
        shares = outcomes.winners / np.maximum(outcomes.winners.sum(axis=1, keepdims=True), 1)
        final = self.batch.observe(seats, envs=slots)
        for row in np.flatnonzero(self._lengths[slots]):
            slot, seat = int(slots[row]), int(seats[row])
            tickets = self._tickets[slot].tolist()
            info = {
                "terminal_observation": final[row],
                "TimeLimit.truncated": bool(outcomes.truncated[row]),
                "episode": {"r": float(rewards[row, seat]), "l": int(self._lengths[slot])},
                "is_success": float(shares[row, seat]),
                "score": float(outcomes.scores[row, seat]),
                "seat": seat,
                "opponents": [self._roster[t][0] for t in tickets[seat + 1 :] + tickets[:seat]],
            }
            yield slot, info

    def _take_seats(self, slots: Slots) -> None:
        players = self.batch.players
        self.seats[slots] = (self.seats[slots] + 1) % players
        self._tickets[slots] = self._rng.choice(self._pool, (len(slots), players), p=self._chances)
        self._tickets[slots, self.seats[slots]] = -1
        self._lengths[slots] = 0

    def _in_use(self) -> list[int]:
        return [int(ticket) for ticket in np.union1d(self._pool, self._tickets) if ticket >= 0]

    def _make(self, entry: Opponent) -> Agent:
        seed = 0 if is_object(entry) else int(self._rng.integers(2**31))
        return rummy_agents.make(entry, self.batch.variant, seed=seed, **self.batch.options)

    def close(self) -> None:
        """Nothing is held open."""

    def get_attr(self, attr_name: str, indices: "VecEnvIndices" = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: "VecEnvIndices" = None) -> None:
        raise AttributeError(f"cannot set {attr_name!r}: the slots are not separate environments")

    def env_method(
        self, method_name: str, *args: Any, indices: "VecEnvIndices" = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"the slots offer only 'action_masks', not {method_name!r}")
        return list(self._masks[list(self._get_indices(indices))])

    def env_is_wrapped(self, wrapper_class: type, indices: "VecEnvIndices" = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def _weights(opponents: Pool, variant: str) -> dict[Opponent, float]:
    """A pool in any of its forms, as a checked mapping from opponent to weight."""
    if isinstance(opponents, str) or is_object(opponents) or not isinstance(opponents, Iterable):
        opponents = [opponents]
    pairs = opponents.items() if isinstance(opponents, Mapping) else ((x, 1) for x in opponents)
    weights: dict[Opponent, float] = {}
    for entry, weight in pairs:
        if not isinstance(entry, Hashable):  # a dataclass, for one
            entry = rummy_agents.make(entry, variant)
        if not isinstance(weight, int | float | np.number) or not 0 <= weight < math.inf:
            raise ValueError(f"the weight of {entry!r} must be a number from 0 up, not {weight!r}")
        weights[entry] = weights.get(entry, 0.0) + float(weight)
    if not any(weights.values()):
        raise ValueError("the pool needs at least one opponent with a weight above 0")
    return weights

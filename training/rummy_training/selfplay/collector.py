"""`SelfPlay`: a policy's own trajectories, from any mix of rules and opponents."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.networks.inputs import Inputs
from rummy_agents.reference import hook_name, naming_errors
from rummy_env import IllegalAction, spec
from rummy_env._util.checks import resolve_seed
from rummy_env.context import ask, history_length
from rummy_env.history import COLUMNS, fresh_keys
from rummy_env.kernels.jit import Array
from rummy_training.selfplay.advantages import gae
from rummy_training.selfplay.buffer import Buffer
from rummy_training.selfplay.games import MixedGames
from rummy_training.selfplay.late_starts import LateStarts
from rummy_training.selfplay.opponents import SELF, Opponents
from rummy_training.selfplay.serving import note_move
from rummy_training.selfplay.settings import checked, opponent_shares, setups_of
from rummy_training.selfplay.steps import EPISODE, NO_NEXT, Steps, Turn

MAX_ENVS, MAX_STEPS, MAX_HISTORY, MAX_MEMORY = 65_536, 2**20, 4096, 65_536
_LEARNER = 0

Policy = Callable[[Turn], Any]
Reward = Callable[[Steps], Any]


class SelfPlay:
    """Games that never stop, in which your policy has at least one seat, and by default all.

    Args:
        variant: The game.
        num_envs: The number of games that are played side by side.
        seed: Seeds the deals, the seating and the opponents. It may be a numpy `Generator`.
        opponents: An agent, or a mapping from agents to their shares of the other seats. "self"
            is your policy, and "past" is two agents drawn from `past`.
        tables: A list of dicts that mixes rule sets. Each has a `share` of the games, and any rule
            options, `opponents` or `late_share` of its own.
        state: Record the hidden state of every step. The policy never gets it.
        history: The number of public events in `turn.history`.
        memory_size: The length of `turn.memory`.
        reward: A function from `Steps` to their new rewards, or the rule option "score" or "win".
        win_weight: The share of the final reward that is replaced by the seat's share of the win.
        late_share: The share of games that skip ahead to the endgame: everybody only draws and
            discards until the stock is down to a random size of at most `late_stock`.
        mixed_tables: Draw an opponent for each seat, and not one for the whole game.
        past: Agents or checkpoints for the opponent "past".
        network: The class of your own network, if a checkpoint of it is among the opponents.
        rules: Rule options, such as `players`.
    """

    def __init__(
        self,
        variant: str,
        num_envs: int = 512,
        seed: int | np.random.Generator | None = None,
        *,
        opponents: Any = SELF,
        tables: Sequence[Mapping[str, Any]] = (),
        state: bool = False,
        history: int = 0,
        memory_size: int = 0,
        reward: Reward | str | None = None,
        win_weight: float = 0.0,
        late_share: float = 0.0,
        late_stock: int = 8,
        mixed_tables: bool = True,
        past: Sequence[Any] = (),
        network: Any = None,
        **rules: Any,
    ) -> None:
        self.spec = spec(variant)
        self._shape = reward if callable(reward) else None
        if reward is not None and self._shape is None:
            rules["reward"] = reward
        self._setups = setups_of(variant, rules, tables, late_share)
        self._state = checked("state", state, bool)
        self._history = checked("history", history, int, 0, MAX_HISTORY)
        self._win_weight = checked("win_weight", win_weight, float, 0, 1)
        self._mixed = checked("mixed_tables", mixed_tables, bool)
        is_generator = isinstance(seed, np.random.Generator)
        self._rng = np.random.default_rng(seed if is_generator else resolve_seed(seed))

        num_envs = checked("num_envs", num_envs, int, 1, MAX_ENVS)
        self._games = games = MixedGames(variant, self._setups, num_envs, self._history)
        shares = np.array([setup.late_share for setup in self._setups])[games.setup]
        self._late = LateStarts(self.spec, shares, checked("late_stock", late_stock, int, 0, 100))
        seats = len(games.setup), games.players.max()
        self._sitters, self._lengths, self._keys = np.zeros((3, *seats), np.int64)
        width = checked("memory_size", memory_size, int, 0, MAX_MEMORY)
        self._memory = np.zeros((*seats, width), np.float32)
        self._numbers, self._dealt = np.zeros(seats[0], np.int64), 0
        self._buffer, self._episodes = Buffer(*seats), list[Array]()
        self._layout: dict[str, Any] = {}  # Of the extras in the buffer.
        self._agents: list[Agent] = []
        self._opponents = Opponents(variant, network, self._rng)
        self.set_opponents(opponents, past)
        self._seat(np.arange(seats[0]))
        games.deal(self._rng)

    def set_opponents(self, opponents: Any, past: Sequence[Any] = ()) -> None:
        """Change the opponents of all new games. Games in progress keep theirs to the end."""
        shares = opponent_shares(opponents)
        leagues = self._opponents.draw(
            [(setup.opponents or shares, setup.rules) for setup in self._setups], list(past)
        )
        before = [None, *self._agents]
        seated = [before[number] for number in np.unique(self._sitters)]
        everybody = list(dict.fromkeys([None, *(x for each in leagues for x in each), *seated]))
        places = [everybody.index(agent) if agent in seated else _LEARNER for agent in before]
        self._sitters = np.array(places)[self._sitters]
        self._agents = [agent for agent in everybody if agent is not None]
        sums = np.cumsum([[each.get(agent, 0) for agent in everybody] for each in leagues], axis=1)
        self._thresholds = sums / sums[:, -1:]
        self._games.keep_history(history_length(*self._agents))

    def collect(self, policy: Policy, steps: int, *, whole_games: bool = False) -> Steps:
        """Play on until `steps` decisions of the policy have a known result, and return them.

        Only decisions with a choice count: a forced move is made without asking. The games, and the
        decisions that still wait for their result, carry over to the next call.

        Args:
            policy: Takes a `Turn` and returns an action for each row, or the actions and a dict of
                arrays with a row each. These come back in `Steps.extras`, and the one named
                "memory" also as `turn.memory` at the seat's next decision.
            steps: The number of decisions, at most 1,048,576.
            whole_games: Return finished games only, with at least `steps` decisions in all.
        """
        count, buffer = checked("steps", steps, int, 1, MAX_STEPS), self._buffer
        self._may_differ = True
        while (buffer.finished if whole_games else buffer.settled) < count:
            self._step(policy)
            note_move()
        found = buffer.take_games(self._numbers) if whole_games else buffer.take_oldest(count)
        episodes, self._episodes = np.concatenate([np.zeros(0, EPISODE), *self._episodes]), []
        found = replace(found, episodes=episodes)
        if self._shape is not None:
            found = _with_rewards(found, self._shape)
        if whole_games:
            found = replace(found, returns=gae(found, np.zeros(len(found)), 1.0, 1.0))
        return found

    def _step(self, policy: Policy) -> None:
        games = self._games
        observations, masks = games.observation, games.action_mask
        actions = masks.view(bool).argmax(axis=1)
        asked = games.moving() & (masks.sum(axis=1, dtype=np.int16) > 1)
        asked[self._late.skip_ahead(observations, masks, actions, self._rng)] = False
        sitters = self._sitters[np.arange(len(actions)), games.player]
        for number, agent in enumerate(self._agents, 1):
            if (rows := np.flatnonzero(asked & (sitters == number))).size:
                answer = ask(agent, observations[rows], masks[rows], partial(games.context, rows))
                actions[rows] = self._legal(repr(agent), answer, rows)
        if (rows := np.flatnonzero(asked & (sitters == _LEARNER))).size:
            actions[rows] = self._decide(policy, rows)
        over, rewards = games.step(actions)
        if over.size:
            self._finish(over, rewards)

    def _decide(self, policy: Policy, rows: Array) -> Array:
        games = self._games
        movers = rows, games.player[rows]
        history = np.zeros((len(rows), 0, len(COLUMNS)), np.int8)
        if self._history:
            history = games.context(rows, self._history).history
        seen = games.observation[rows], games.action_mask[rows].view(bool), history
        turn = Turn(*seen, self._keys[movers], self._memory[movers])
        answer = policy(turn)
        paired = isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[1], Mapping)
        actions = self._legal("the policy", answer[0] if paired else answer, rows)
        extras = self._checked_extras(answer[1] if paired else {}, turn)

        columns = {**vars(turn), "action": actions, "seat": movers[1], "game": self._numbers[rows]}
        self._buffer.add(
            rows, columns | ({"state": games.state(rows)} if self._state else {}), extras
        )
        if "memory" in extras:
            self._memory[movers] = extras["memory"]
        self._lengths[movers] += 1
        return actions

    def _legal(self, who: str, answer: Any, rows: Array) -> Array:
        actions = np.asarray(answer)
        if actions.shape != rows.shape or actions.dtype.kind not in "iu":
            raise ValueError(
                f"{who} returned {actions.dtype} of shape {actions.shape}, "
                f"and must return one integer for each of its {len(rows)} rows"
            )
        actions = actions.astype(np.int64)
        known = actions % self.spec.num_actions
        legal = (known == actions) & (self._games.action_mask[rows, known] != 0)
        if not legal.all():
            row = legal.argmin()
            raise IllegalAction(f"{who} chose action {actions[row]} in row {row}, which is masked")
        return actions

    def _checked_extras(self, given: Mapping[str, Any], turn: Turn) -> dict[str, Any]:
        extras = {k: x if isinstance(x, Inputs) else np.asarray(x) for k, x in given.items()}
        arrays = {k: x.counts if isinstance(x, Inputs) else x for k, x in extras.items()}
        for name, array in arrays.items():
            if array.shape[:1] != (len(turn),):
                raise ValueError(
                    f"the extra {name!r} has shape {array.shape}, for {len(turn)} rows"
                )
        shape = arrays["memory"].shape if "memory" in arrays else (len(turn), 0)
        if shape != turn.memory.shape:
            raise ValueError(
                f"with memory_size={turn.memory.shape[1]}, the policy must return an extra "
                f"'memory' of shape {turn.memory.shape}, not {shape}"
            )
        layout = {name: (array.shape[1:], array.dtype) for name, array in arrays.items()}
        if layout != self._layout:
            if not self._may_differ:
                raise ValueError(f"the policy's extras changed from {self._layout} to {layout}")
            self._buffer.forget()  # Another policy's decisions cannot share arrays with these.
        self._layout, self._may_differ = layout, False
        return extras

    def _finish(self, games: Array, rewards: Array) -> None:
        wins = (rewards > 0) / np.maximum(np.count_nonzero(rewards > 0, axis=1), 1)[:, None]
        self._buffer.end(games, self._numbers[games], rewards + self._win_weight * (wins - rewards))
        lengths = self._lengths[games]
        columns = [column[lengths > 0] for column in (rewards, lengths, wins)]
        self._episodes.append(np.rec.fromarrays(columns, EPISODE))
        self._seat(games)

    def _seat(self, games: Array) -> None:
        """Draw who plays the new games in these slots."""
        rng, size, seats = self._rng, len(games), self._sitters.shape[1]
        draws = rng.random((size, seats if self._mixed else 1, 1))
        self._sitters[games] = (draws >= self._thresholds[self._games.setup[games], None]).sum(2)
        self._sitters[games, rng.integers(self._games.players[games])] = _LEARNER
        self._late.begin(games, rng)
        self._lengths[games] = self._memory[games] = 0
        self._keys[games], self._numbers[games] = (
            fresh_keys(size, seats),
            self._dealt + np.arange(size),
        )
        self._dealt += size

    def __repr__(self) -> str:
        return f"<SelfPlay {self.spec.variant}, {len(self._numbers)} games side by side>"


def _with_rewards(steps: Steps, shape: Reward) -> Steps:
    """The function sees each step once, so pending steps have no reward to pass back yet."""
    with naming_errors(name := hook_name("reward", shape)):
        rewards = np.asarray(shape(steps), np.float32)
    if rewards.shape != steps.reward.shape:
        raise ValueError(f"{name} returned the shape {rewards.shape}, not {steps.reward.shape}")
    if not np.isfinite(rewards).all():
        raise ValueError(f"{name} returned NaN or infinity")
    size = len(steps.pending)
    pending = replace(steps.pending, next=np.full(size, NO_NEXT), done=np.zeros(size, bool))
    return replace(steps, reward=rewards, pending=pending)

"""Comparing plans by playouts: to advise on a position, and to judge a move that was made."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

import rummy_agents
from rummy_env import Context, Game, spec
from rummy_env._util.checks import whole_number
from rummy_env.kernels.jit import Array
from rummy_env.variant import find_variant
from rummy_training.coach.plans import Plan, candidates
from rummy_training.table.hints import explained
from rummy_training.table.lineup import default_agent
from rummy_training.table.typed import after_actions, as_said

__all__ = ["Option", "advise"]

LEAST_SAMPLES, MOST_SAMPLES = 32, 20_000
_Z, _ROUNDS = 1.96, 2
# In units of reward: the standard error that is good enough, and the least loss that matters.
_PRECISION, _LEAST_LOSS = 0.03, 0.02


@dataclass(frozen=True)
class Option:
    """One way to play a position. Results are points of score, or a chance of winning in %."""

    move: str
    actions: tuple[str, ...]
    reason: str
    expected: float
    low: float
    high: float
    lead: float
    """Over the recommended option, on the same sampled games. Its interval is much narrower."""
    lead_low: float
    lead_high: float


@dataclass(frozen=True)
class Verdict:
    """A move that was made, beside the best other one. `docs/search.md` explains the fields."""

    step: int
    turn_number: int
    played: str
    expected: float
    low: float
    high: float
    alternative: str
    loss: float
    loss_low: float
    loss_high: float
    is_mistake: bool
    reason: str


def advise(
    game: Game,
    *,
    policy: Any = None,
    opponents: Any = None,
    belief: Any = None,
    samples: int = 1000,
    seed: int | None = 0,
) -> list[Option]:
    """The best ways to play up to the next draw or the end of the turn, the recommended first.

    Each is played out on the same `samples` games from the belief, with `policy` in the mover's
    seat and `opponents` in the others. Only what the mover can see is used.
    """
    if not isinstance(game, Game) or game.is_over:
        raise ValueError("advise needs a Game that is not over")
    return Coach(game, policy, opponents, belief, samples, seed).advise(game)


class Coach:
    """It measures in the game's default reward, since that is what the shipped values predict."""

    def __init__(
        self,
        game: Game,
        policy: Any = None,
        opponents: Any = None,
        belief: Any = None,
        samples: int = 400,
        seed: int | None = 0,
    ) -> None:
        variant, known = game.variant, rummy_agents.names(game.variant)
        self.samples = whole_number("samples", samples, LEAST_SAMPLES, MOST_SAMPLES)
        plain = default_agent(variant)
        leader = policy
        if policy is None:
            policy = "selfplay" if "selfplay" in known else plain
            leader = "expert" if "expert" in known else policy
        advisers = [leader, *["greedy"] * ("greedy" in known)]
        self._advisers = [rummy_agents.make(agent, variant, seed) for agent in advisers]
        opponents = plain if opponents is None else opponents
        self._search = rummy_agents.Search(
            variant, seed, policy=policy, opponents=opponents, belief=belief
        )
        rules = find_variant(variant)
        self.reward, self.unit = rules.options["reward"].default, unit_of(variant)
        self._zero, self._scale = 0.0, rules.kernels.score_scale
        if self.reward == "win":
            self._zero, self._scale = 100 / game.players, 100 - 100 / game.players

    def shown(self, reward: Any) -> float:
        """A reward in the unit that people are shown."""
        return float(self._zero + self._scale * reward)

    def advise(self, game: Game) -> list[Option]:
        plans = self.plans(game)
        (rewards,) = self._play([game], [plans], [self.samples], _is_endgame(game))
        best = _preferred(rewards)
        order = sorted(range(len(plans)), key=lambda n: (n != best, -rewards[n].mean()))
        return [
            Option(
                _move(game, plans[n]),
                tuple(map(game.action_name, plans[n])),
                _reason(game, plans[n]),
                *self._result(rewards[n]),
                *self._interval(rewards[n] - rewards[best]),
            )
            for n in order
        ]

    def plans(self, game: Game, played: Plan = ()) -> list[Plan]:
        return candidates(game, self._search.policy, self._advisers, played)

    def judge(self, games: Sequence[Game], played: Sequence[Plan]) -> list[Verdict]:
        """Choose a rival for each move on some games, and measure the loss on new ones.

        The best of several noisy estimates is too high, so those games must not count again.
        """
        plans = [self.plans(game, plan) for game, plan in zip(games, played, strict=True)]
        first = self._play(games, plans, [LEAST_SAMPLES] * len(games))
        noise = np.array([max(x[0].std(), (x - x[0]).std(axis=1).max()) for x in first])
        counts = np.clip((noise / _PRECISION) ** 2, 2 * LEAST_SAMPLES, None)
        counts = np.minimum(counts, self.samples).astype(int)
        pairs = []
        for own, *parts in zip(plans, first, self._play(games, plans, counts // 6), strict=True):
            rewards = np.hstack(parts)
            pairs.append(own[:1] + ([own[1 + _preferred(rewards[1:])]] if own[1:] else []))
        verdicts = list(map(self._verdict, games, pairs, self._play(games, pairs, counts)))
        for n, (game, pair) in enumerate(zip(games, pairs, strict=True)):
            if verdicts[n].is_mistake and _is_endgame(game):
                (rewards,) = self._play([game], [pair], [self.samples], to_the_end=True)
                verdicts[n] = self._verdict(game, pair, rewards)
        return verdicts

    def _verdict(self, game: Game, pair: list[Plan], rewards: Array) -> Verdict:
        loss = self._interval(rewards[-1] - rewards[0])
        wins = [self.reward == "win" and _wins(game, plan) for plan in pair]
        return Verdict(
            len(game.history),
            game.turn + 1,
            _move(game, pair[0]),
            *self._result(rewards[0]),
            _move(game, pair[1]) if pair[1:] else "",
            *loss,
            loss[1] > _LEAST_LOSS * self._scale or wins == [False, True],
            _reason(game, pair[1]) if pair[1:] else "",
        )

    def _play(
        self, games: Sequence[Game], plans: list[list[Plan]], counts: Any, to_the_end: bool = False
    ) -> list[Array]:
        search, rows = self._search, np.stack([game.observation() for game in games])
        search.rounds = None if to_the_end else _ROUNDS
        search.spec.view(rows)["reward_is_score"] = self.reward == "score"
        contexts = [game.context(length=search.history_length) for game in games]
        context = Context(
            np.stack([x.history for x in contexts]), np.array([x.key for x in contexts])
        )
        return search.play_out(rows, plans, counts, context)

    def _interval(self, rewards: Array) -> tuple[float, float, float]:
        mean, margin = self._scale * rewards.mean(), _Z * self._scale * _error(rewards)
        return float(mean), float(mean - margin), float(mean + margin)

    def _result(self, rewards: Array) -> tuple[float, float, float]:
        limits = (0, 100) if self.reward == "win" else (-np.inf, np.inf)
        mean, low, high = np.clip(np.add(self._zero, self._interval(rewards)), *limits).tolist()
        return mean, low, high


def unit_of(variant: str) -> str:
    return "win %" if find_variant(variant).options["reward"].default == "win" else "score"


def _is_endgame(game: Game) -> bool:
    """With nothing left to draw, a critic's errors are far larger than its sampling noise."""
    return len(game.stock) < game.players and not game.discards


def _error(rewards: Array) -> Any:
    return rewards.std(axis=-1, ddof=1) / np.sqrt(rewards.shape[-1])


def _preferred(rewards: Array) -> int:
    """The first plan, which is the strongest agent's, unless one leads it by a standard error."""
    leads = rewards - rewards[0]
    return int(np.argmax(leads.mean(axis=1) - _error(leads)))


def _wins(game: Game, plan: Plan) -> bool:
    return after_actions(game, plan).winners == (game.current_player,)


def _move(game: Game, plan: Plan) -> str:
    said: list[str] = []
    for kind, alike in groupby((spec(game.variant).actions[n] for n in plan), lambda x: x.kind):
        said += as_said(sorted(alike, key=lambda x: x.cards * (kind == "play")))
    return ", ".join(said)


def _reason(game: Game, plan: Plan) -> str:
    return "; ".join(filter(None, (advice.reason for advice in explained(game, plan))))

"""Comparing plans by playouts: to advise on a position, and to judge a move that was made.

Plans are compared by short playouts that end in a critic's value, whose noise is small. A critic
does not know who is playing, so an expected result comes only from games played to their end.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

import rummy_agents
from rummy_env import Context, Game, spec
from rummy_env._util.checks import whole_number
from rummy_env.kernels.jit import Array
from rummy_training.coach.moves import Plan, after_actions, as_said
from rummy_training.coach.plans import candidates, continued, seen_after
from rummy_training.coach.players import (
    default_adviser,
    default_opponent,
    default_policy,
    first_known,
)
from rummy_training.coach.reasons import contrast, in_short
from rummy_training.coach.units import CHANCE, Unit
from rummy_training.statistics.estimate import Estimate

__all__ = ["Option", "advise"]

LEAST_SAMPLES, MOST_SAMPLES = 32, 20_000
_ROUNDS = 2
# In units of reward: the standard error that is good enough, and the least loss that matters.
_PRECISION, _LEAST_LOSS = 0.015, 0.02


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
class Judgement:
    """A move that was made, beside the best other one."""

    step: int
    """The number of actions before it."""
    turn_number: int
    played: str
    expected: float
    """The result that was to be expected after the move, with the interval `low` to `high`."""
    low: float
    high: float
    alternative: str
    loss: float
    """Against the alternative. It is negative if the move that was played did better."""
    loss_low: float
    loss_high: float
    is_mistake: bool
    reason: str
    """What speaks for the alternative."""
    drawback: str
    """What speaks against the move that was played."""
    is_hint: bool
    """Whether the default hints would have made this move too. It is then no mistake."""

    @property
    def change(self) -> Estimate:
        """What the move did to the expected result."""
        return Estimate(self.loss, self.loss_low, self.loss_high).times(-1)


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
    """Its arguments are those of `advise`."""

    def __init__(
        self,
        game: Game,
        policy: Any = None,
        opponents: Any = None,
        belief: Any = None,
        samples: int = 400,
        seed: int | None = 0,
    ) -> None:
        variant = game.variant
        self.samples = whole_number("samples", samples, LEAST_SAMPLES, MOST_SAMPLES)
        self.unit = Unit.of(variant, game.players)
        self._trusts_adviser = policy is None

        def make(agent: Any) -> rummy_agents.Agent:
            return rummy_agents.make(agent, variant, seed, **game.options)

        self._policy = make(default_policy(variant) if policy is None else policy)
        adviser = make(default_adviser(variant)) if policy is None else self._policy
        self._proposers = adviser, make(first_known(variant, "greedy"))
        opponents = default_opponent(variant) if opponents is None else opponents
        self._search = rummy_agents.Search(
            variant, seed, policy=self._policy, opponents=opponents, belief=belief
        )

    def advise(self, game: Game) -> list[Option]:
        plans, is_late = (
            candidates(game, self._policy, self._proposals(game)),
            _is_late(game),
        )
        (rewards,) = self._play([game], [plans], [self.samples], to_the_end=is_late)
        best = _preferred(rewards)
        leads = [self.unit.difference(own - rewards[best]) for own in rewards]
        if is_late:
            levels = [self._level(game, *both) for both in zip(plans, rewards, strict=True)]
        else:
            (whole,) = self._play([game], [[plans[best]]], [self.samples], to_the_end=True)
            level = self._level(game, plans[best], whole[0])
            levels = [self.unit.within_limits(_sum(level, lead)) for lead in leads]
        return [
            Option(
                _move(game, plans[n]),
                tuple(map(game.action_name, plans[n])),
                str(in_short(game, plans[n])),
                *levels[n],
                *leads[n],
            )
            for n in sorted(range(len(plans)), key=lambda n: (n != best, -leads[n].value))
        ]

    def judge(
        self, games: Sequence[Game], played: Sequence[Plan], whole_games: Sequence[int]
    ) -> list[Judgement]:
        """Choose a rival for each move on some games, and measure the loss on new ones.

        The best of several noisy estimates is too high, so those games must not count again.
        `whole_games` says on how many playouts each expected result is measured.
        """
        proposals = list(map(self._proposals, games))
        plans = [
            candidates(game, self._policy, proposed, plan)
            for game, proposed, plan in zip(games, proposals, played, strict=True)
        ]
        first = self._play(games, plans, [LEAST_SAMPLES] * len(games))
        noise = np.array([(rewards - rewards[0]).std(axis=1).max() for rewards in first])
        counts = np.clip((noise / _PRECISION) ** 2, 2 * LEAST_SAMPLES, None)
        counts = np.minimum(counts, self.samples).astype(int)
        pairs = []
        for own, *parts in zip(plans, first, self._play(games, plans, counts // 6), strict=True):
            rewards = np.hstack(parts)
            pairs.append(own[:1] + ([own[1 + _preferred(rewards[1:])]] if own[1:] else []))
        short = self._play(games, pairs, counts)
        to_end = [pair if _is_late(x) else pair[:1] for x, pair in zip(games, pairs, strict=True)]
        whole = self._play(games, to_end, whole_games, to_the_end=True)
        hints = [proposed[0] for proposed in proposals]
        return list(map(self._judgement, games, pairs, hints, short, whole))

    def _judgement(
        self, game: Game, pair: list[Plan], hint: Plan, short: Array, whole: Array
    ) -> Judgement:
        """`short` and `whole` are rewards: with the critic, and of games played to their end."""
        played, rival = pair[0], pair[-1]
        is_hint = self._trusts_adviser and seen_after(game, played) == seen_after(game, hint)
        least = math.inf if is_hint else _LEAST_LOSS * self.unit.scale
        declines_win = self.unit.name == CHANCE and _wins(game, rival) and not _wins(game, played)
        loss = self.unit.difference(short[-1] - short[0])
        if _is_late(game):
            if max(loss.low, self.unit.difference(whole[-1] - whole[0]).low) > least:
                (whole,) = self._play([game], [pair], [self.samples], to_the_end=True)
            loss = self.unit.difference(whole[-1] - whole[0])
        level = self._level(game, played, whole[0])
        if self.unit.name == CHANCE:  # A critic may see more to gain than is left.
            left = 100 - level.value, 100 - level.high, 100 - level.low
            loss = Estimate(*map(min, loss, left))
        drawback, reason = contrast(game, played, rival) if pair[1:] else ("", "")
        return Judgement(
            len(game.history),
            game.turn + 1,
            _move(game, played),
            *level,
            _move(game, rival) if pair[1:] else "",
            *loss,
            loss.low > least or declines_win,
            reason,
            drawback,
            is_hint,
        )

    def _proposals(self, game: Game) -> list[Plan]:
        """The adviser's plan, and a plain one."""
        return [continued(agent, game) for agent in self._proposers]

    def _level(self, game: Game, plan: Plan, rewards: Array) -> Estimate:
        level = self.unit.level(rewards)
        is_certain = self.unit.name == CHANCE and _wins(game, plan)
        return Estimate.around(level.value, 0) if is_certain else level

    def _play(
        self, games: Sequence[Game], plans: list[list[Plan]], counts: Any, to_the_end: bool = False
    ) -> list[Array]:
        search, rows = self._search, np.stack([game.observation() for game in games])
        search.rounds = None if to_the_end else _ROUNDS
        search.spec.view(rows)["reward_is_score"] = self.unit.reward == "score"
        contexts = [vars(game.context(length=search.history_length)) for game in games]
        context = Context(**{name: np.stack([x[name] for x in contexts]) for name in contexts[0]})
        rewards = search.play_out(rows, plans, counts, context)
        return list(map(self.unit.exact, rewards)) if to_the_end else rewards


def _is_late(game: Game) -> bool:
    """With nothing left to draw, a critic's errors are far larger than its sampling noise."""
    return len(game.stock) < game.players and not game.discards


def _sum(first: Estimate, second: Estimate) -> Estimate:
    """Of two independent estimates."""
    value = first.value + second.value
    below = math.hypot(first.value - first.low, second.value - second.low)
    above = math.hypot(first.high - first.value, second.high - second.value)
    return Estimate(value, value - below, value + above)


def _preferred(rewards: Array) -> int:
    """The first plan, which is the adviser's, unless one leads it by a standard error."""
    leads = rewards - rewards[0]
    errors = leads.std(axis=1, ddof=1) / np.sqrt(leads.shape[1])
    return int(np.argmax(leads.mean(axis=1) - errors))


def _wins(game: Game, plan: Plan) -> bool:
    return after_actions(game, plan).winners == (game.current_player,)


def _move(game: Game, plan: Plan) -> str:
    """In words, with the cards of a laying sorted."""
    actions = []
    for kind, alike in groupby((spec(game.variant).actions[n] for n in plan), lambda x: x.kind):
        group = list(alike)
        actions += sorted(group, key=lambda action: action.cards) if kind == "play" else group
    return ", ".join(as_said(actions))

"""The plans worth comparing in a position.

A plan is the mover's actions up to a draw or to the end of the turn, so it needs no hidden card.
"""

from collections.abc import Sequence

import numpy as np

from rummy_agents import Agent
from rummy_agents.asking import probabilities_of
from rummy_env import Game, spec
from rummy_training.table.hints import continued
from rummy_training.table.sight import reveals
from rummy_training.table.typed import after_actions

Plan = tuple[int, ...]

_LIKELIEST = 3


def candidates(game: Game, policy: Agent, others: Sequence[Agent], played: Plan = ()) -> list[Plan]:
    """`played` if given, each agent's plan, and variations of the policy's first and last action.

    Of plans that lead to the same position, only the first is kept.
    """
    own = continued(policy, game)
    starts: list[Plan] = [(action,) for action in _likely(policy, game, of_each_kind=True)]
    starts += [(*own[:-1], last) for last in _likely(policy, after_actions(game, own[:-1]))]
    plans = [played] * bool(played) + [continued(agent, game) for agent in others] + [own]
    for start in dict.fromkeys([*starts, played[:1], played[:-1]]):
        plans.append(continued(policy, game, start))
    distinct: dict[bytes, Plan] = {}
    for plan in plans:
        distinct.setdefault(_outcome(game, plan), plan)
    return list(distinct.values())


def _likely(policy: Agent, game: Game, of_each_kind: bool = False) -> list[int]:
    seen = game.observation()[None], game.action_mask()[None]
    chances = np.ravel(probabilities_of(policy, *seen, lambda **x: game.context(**x)[None]))
    ranked = sorted(game.legal_actions(), key=lambda action: -chances[action])
    best_of_kind = {spec(game.variant).actions[action].kind: action for action in ranked[::-1]}
    return ranked[:_LIKELIEST] + [*best_of_kind.values()] * of_each_kind


def _outcome(game: Game, plan: Plan) -> bytes:
    """What the mover sees afterwards, but without a card that the plan draws."""
    before = after_actions(game, plan[:-1])
    after = after_actions(before, plan[-1:])
    if reveals(before, after):
        return before.observation().tobytes() + b"%d" % plan[-1]
    return after.observation(game.current_player).tobytes()

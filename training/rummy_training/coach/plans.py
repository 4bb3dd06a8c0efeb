"""The plans worth comparing in a position. Agents play them only on copies of the game."""

from collections.abc import Sequence

from rummy_agents import Agent
from rummy_env import Game, spec
from rummy_training.coach.moves import Plan, after_actions
from rummy_training.coach.sight import is_complete, reveals

_LIKELIEST = 3


def choice(agent: Agent, game: Game) -> int:
    """The agent's move, which it may remember under this game's key."""
    return int(agent.act(game.observation(), game.action_mask(), game.context))


def continued(agent: Agent, game: Game, start: Plan = ()) -> Plan:
    """These actions, and then the agent's up to a draw or the end of the turn."""
    after, plan = after_actions(game, start), list(start)
    while not is_complete(game, after):
        plan.append(choice(agent, after))
        after.step(plan[-1])
    return tuple(plan)


def candidates(game: Game, policy: Agent, first: Sequence[Plan], played: Plan = ()) -> list[Plan]:
    """`played` if given, the `first` plans, and variations of the policy's first and last action.

    Of plans that lead to the same position, only the first is kept.
    """
    own = continued(policy, game)
    starts: list[Plan] = [(action,) for action in _likely(policy, game, of_each_kind=True)]
    starts += [(*own[:-1], last) for last in _likely(policy, after_actions(game, own[:-1]))]
    plans = [played, *first, own] if played else [*first, own]
    for start in dict.fromkeys([*starts, played[:1], played[:-1]]):
        plans.append(continued(policy, game, start))
    distinct: dict[bytes, Plan] = {}
    for plan in plans:
        distinct.setdefault(seen_after(game, plan), plan)
    return list(distinct.values())


def seen_after(game: Game, plan: Plan) -> bytes:
    """What the mover sees afterwards, but without a card that the plan draws."""
    before = after_actions(game, plan[:-1])
    after = after_actions(before, plan[-1:])
    if reveals(before, after):
        return before.observation().tobytes() + b"%d" % plan[-1]
    return after.observation(game.current_player).tobytes()


def _likely(policy: Agent, game: Game, of_each_kind: bool = False) -> list[int]:
    chances = policy.probabilities(game.observation(), game.action_mask(), game.context)
    ranked = sorted(game.legal_actions(), key=lambda action: -chances[action])
    best_of_kind = {spec(game.variant).actions[action].kind: action for action in ranked[::-1]}
    return ranked[:_LIKELIEST] + (list(best_of_kind.values()) if of_each_kind else [])

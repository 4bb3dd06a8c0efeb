"""The `heuristic` agent: keep the hand that goes out soonest, and lay it when holding is risky."""

import math

import numpy as np

from rummy_agents.american.plans import (
    all_ends,
    first_step,
    is_opening,
    move_ends,
    next_step,
    some_action,
)
from rummy_agents.american.prospects import (
    MIND,
    NO_DISCARD,
    NO_PLAN,
    best_discard,
    weigh_hand,
)
from rummy_agents.american.rebuild import allowed, is_legal, rebuild
from rummy_agents.american.sight import live, look
from rummy_agents.american.style import TUNED
from rummy_agents.base import Agent
from rummy_env._core.boards import JOKER, high_value, put
from rummy_env._core.jit import Array, Struct, count, entry, inlined, kernel, lowest
from rummy_env._core.scratch import scratch
from rummy_env.american.actions import DISCARD, DRAW, FIRST_ACTION, GROUP_OF, ONTO, SWAP, TAKE
from rummy_env.american.melding import add_or_swap
from rummy_env.american.moves import JOKER_PENALTY


@inlined
def top_discard(game: Struct) -> int:
    return int(game.discards[max(game.discards_size - 1, 0)])


@kernel
def take_on_trial(game: Struct, mind: Struct, style: Struct) -> int:
    """Weigh the hand with the top discard, or the joker it can win; return its best discard."""
    mind.trials[0] = game
    trial, top = mind.trials[0], top_discard(game)
    trial.taken, trial.has_drawn = top, True
    swaps = mind.sight.swappable >> top & 1 and mind.prospects[NO_DISCARD].plan != NO_PLAN
    put(trial.hands[trial.player], JOKER if swaps else top)
    return best_discard(trial, mind, style)


@kernel
def value_of_drawing(prospect: Struct, style: Struct) -> float:
    saved = style.take + style.draw * prospect.draw_gain
    return float(prospect.value + style.win * prospect.hope * math.expm1(saved / style.horizon))


@inlined
def is_tempting(game: Struct, mind: Struct) -> bool:
    """Whether the top discard is an out of the hand just weighed, or a joker, or can win one."""
    wanted = mind.prospects[NO_DISCARD].outs[1] | mind.sight.swappable | 1 << JOKER
    return bool(wanted >> top_discard(game) & 1)


@kernel
def _draw_or_take(game: Struct, mind: Struct, style: Struct) -> int:
    weigh_hand(game, mind, style)
    if not is_tempting(game, mind):
        return DRAW
    drawing = value_of_drawing(mind.prospects[NO_DISCARD], style)
    return TAKE if mind.prospects[take_on_trial(game, mind, style)].value > drawing else DRAW


@kernel
def best_choice(game: Struct, choices: int, mind: Struct, style: Struct) -> int:
    """Of the melds that could take the waiting card, the one that leaves the best hand."""
    group = GROUP_OF[game.pending]
    best, highest = 0, -np.inf
    while choices:
        choice = lowest(choices)
        choices &= choices - 1
        mind.trials[0] = game
        add_or_swap(mind.trials[0], group, game.pending - FIRST_ACTION[group], choice)
        value = mind.prospects[best_discard(mind.trials[0], mind, style)].value
        if value > highest:
            best, highest = choice, value
    return best


@kernel
def _gain_of_laying(game: Struct, item: int, mind: Struct, style: Struct) -> float:
    """The penalty that an item takes out of danger, less the help that it gives the others."""
    sight, cards, ends = mind.sight, mind.work.item_cards[item], mind.survey.steps[0].ends
    table = mind.survey.ends
    ends.above, ends.below, ends.sets = table.above, table.below, table.sets
    move_ends(game, mind.work, item, ends)
    new, closed = all_ends(ends) & ~sight.addable, sight.addable & ~all_ends(ends)
    wild = cards & ~game.hands[game.player].once

    gain = sight.danger * (high_value(cards & ~wild) + JOKER_PENALTY * count(wild)) - style.hold
    gain -= style.new_end * (live(sight, new) + 2 * count(new & sight.known))
    gain += style.closed_end * (live(sight, closed) + 2 * count(closed & sight.known))
    return float(gain - (style.hold_joker * (1 + live(sight, wild)) if wild else 0.0))


@kernel
def gain_of_opening(game: Struct, prospect: Struct, mind: Struct, style: Struct) -> float:
    """What laying the prospect's plan gains over staying closed and hoping for a rummy."""
    plan = mind.survey.plans[prospect.plan]
    gain = style.open_to_swap * prospect.swaps - style.rummy * mind.sight.stakes * prospect.hope
    for place in range(plan.size):
        gain += _gain_of_laying(game, plan.items[place], mind, style)
    return float(gain)


@kernel
def _table_move(game: Struct, prospect: Struct, mind: Struct, style: Struct) -> int:
    """The next thing to lay of the prospect's plan, or 0 to hold what is left of it."""
    plan = mind.survey.plans[prospect.plan]
    if prospect.rest == 0 or is_opening(game):
        return next_step(game, mind.work, plan)
    if not game.opened[game.player]:
        opens = gain_of_opening(game, prospect, mind, style) > 0
        return next_step(game, mind.work, plan) if opens else 0
    for place in range(plan.size):
        if _gain_of_laying(game, plan.items[place], mind, style) > 0:
            return first_step(game, mind.work, plan.items[place])
    return 0


@kernel
def play_or_discard(game: Struct, card: int, mind: Struct, style: Struct) -> int:
    """The move of a surveyed hand whose best discard is `card`."""
    prospect = mind.prospects[card]
    if game.legal[SWAP] and prospect.rest:
        return int(FIRST_ACTION[SWAP] + lowest(game.legal[SWAP]))
    action = _table_move(game, prospect, mind, style) if prospect.plan != NO_PLAN else 0
    if is_legal(game, action):
        return action
    if game.legal[DISCARD] >> card & 1:
        return int(FIRST_ACTION[DISCARD] + card)
    return some_action(game)


@kernel
def choose(game: Struct, mind: Struct, style: Struct) -> int:
    """The move of the player on turn. It reads nothing of the game that the player cannot see."""
    look(game, mind.sight, style)
    if not game.has_drawn:
        return _draw_or_take(game, mind, style)
    if game.pending:
        return int(FIRST_ACTION[ONTO] + best_choice(game, game.legal[ONTO], mind, style))
    return play_or_discard(game, best_discard(game, mind, style), mind, style)


@entry
def _choose_all(rows: Array, masks: Array, minds: Array, styles: Array, actions: Array) -> None:
    mind = minds[0]
    for row in range(len(rows)):
        rebuild(rows[row], mind.game, mind.work)
        actions[row] = allowed(choose(mind.game, mind, styles[0]), masks[row])


class HeuristicAgent(Agent):
    """Counts its outs, minds what it gives away, and holds its melds back while that is safe."""

    def _choose(self, observation: Array, action_mask: Array) -> Array:
        actions = np.empty(len(action_mask), np.int64)
        _choose_all(observation, action_mask, scratch(MIND), TUNED, actions)
        return actions

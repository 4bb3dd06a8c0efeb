"""The `heuristic` agent: keep the hand that goes out soonest, and lay it when holding is risky."""

import math

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.american import partitions
from rummy_agents.american.card_counting import live, look
from rummy_agents.american.hand_eval import NO_DISCARD, NO_SPLIT, SCRATCH, best_discard, weigh_hand
from rummy_agents.american.params import TUNED
from rummy_env.american.actions import DISCARD, DRAW, FIRST_ACTION, GROUP_OF, ONTO, SWAP, TAKE
from rummy_env.american.inverse import allowed, is_legal, rebuild
from rummy_env.american.melding import add_or_swap, is_opening
from rummy_env.american.moves import penalty_of
from rummy_env.kernels.bitboards import JOKER, put
from rummy_env.kernels.jit import (
    Array,
    Struct,
    each,
    entry,
    inlined,
    kernel,
    lsb,
    popcount,
    thread_scratch,
)
from rummy_env.kernels.slices import slices


@inlined
def top_discard(game: Struct) -> int:
    return int(game.discards[max(game.discards_size - 1, 0)])


@kernel
def take_on_trial(game: Struct, scratch: Struct, params: Struct) -> int:
    """Weigh the hand with the top discard, or the joker it can win; return its best discard."""
    scratch.trials[0] = game
    trial, top = scratch.trials[0], top_discard(game)
    trial.taken, trial.has_drawn = top, True
    swaps = scratch.counting.swappable >> top & 1 and scratch.prospects[NO_DISCARD].split >= 0
    put(trial.hands[trial.player], JOKER if swaps else top)
    return best_discard(trial, scratch, params)


@kernel
def value_of_drawing(prospect: Struct, params: Struct) -> float:
    saved = params.take + params.draw * prospect.draw_gain
    return float(prospect.value + params.win * prospect.hope * math.expm1(saved / params.horizon))


@inlined
def is_tempting(game: Struct, scratch: Struct) -> bool:
    """Whether the top discard is an out of the hand just weighed, or a joker, or can win one."""
    wanted = scratch.prospects[NO_DISCARD].outs[1] | scratch.counting.swappable | 1 << JOKER
    return bool(wanted >> top_discard(game) & 1)


@kernel
def _draw_or_take(game: Struct, scratch: Struct, params: Struct) -> int:
    weigh_hand(game, scratch, params)
    if not is_tempting(game, scratch):
        return DRAW
    drawing = value_of_drawing(scratch.prospects[NO_DISCARD], params)
    return TAKE if scratch.prospects[take_on_trial(game, scratch, params)].value > drawing else DRAW


@kernel
def best_choice(game: Struct, choices: int, scratch: Struct, params: Struct) -> int:
    """Of the melds that could take the waiting card, the one that leaves the best hand."""
    group = GROUP_OF[game.pending]
    best, highest = 0, -np.inf
    for choice in each(choices):
        scratch.trials[0] = game
        add_or_swap(scratch.trials[0], group, game.pending - FIRST_ACTION[group], choice)
        value = scratch.prospects[best_discard(scratch.trials[0], scratch, params)].value
        if value > highest:
            best, highest = choice, value
    return best


@kernel
def _gain_of_laying(game: Struct, item: int, scratch: Struct, params: Struct) -> float:
    """The penalty that an item takes out of danger, less the help that it gives the others."""
    counting, cards = scratch.counting, scratch.work.item_cards[item]
    ends = scratch.survey.steps[0].ends
    partitions.find_ends(game, ends)
    partitions.move_ends(game, scratch.work, item, ends)
    new = partitions.all_ends(ends) & ~counting.addable
    closed = counting.addable & ~partitions.all_ends(ends)
    wild = cards & ~game.hands[game.player].once

    gain = counting.danger * penalty_of(cards & ~wild, popcount(wild)) - params.hold
    gain -= params.new_end * (live(counting, new) + 2 * popcount(new & counting.known))
    gain += params.closed_end * (live(counting, closed) + 2 * popcount(closed & counting.known))
    return float(gain - (params.hold_joker * (1 + live(counting, wild)) if wild else 0.0))


@kernel
def gain_of_opening(game: Struct, prospect: Struct, scratch: Struct, params: Struct) -> float:
    """What laying the prospect's partition gains over staying closed and hoping for a rummy."""
    split = scratch.survey.partitions[prospect.split]
    gain = params.open_to_swap * prospect.swaps
    gain -= params.rummy * scratch.counting.stakes * prospect.hope
    for place in range(split.size):
        gain += _gain_of_laying(game, split.items[place], scratch, params)
    return float(gain)


@kernel
def _table_move(game: Struct, prospect: Struct, scratch: Struct, params: Struct) -> int:
    """The next thing to lay of the prospect's partition, or 0 to hold what is left of it."""
    split = scratch.survey.partitions[prospect.split]
    if prospect.deadwood == 0 or is_opening(game):
        return partitions.next_step(game, scratch.work, split)
    if not game.opened[game.player]:
        opens = gain_of_opening(game, prospect, scratch, params) > 0
        return partitions.next_step(game, scratch.work, split) if opens else 0
    for place in range(split.size):
        if _gain_of_laying(game, split.items[place], scratch, params) > 0:
            return partitions.first_step(game, scratch.work, split.items[place])
    return 0


@kernel
def play_or_discard(game: Struct, card: int, scratch: Struct, params: Struct) -> int:
    """The move of a surveyed hand whose best discard is `card`."""
    prospect = scratch.prospects[card]
    if game.legal[SWAP] and prospect.deadwood:
        return int(FIRST_ACTION[SWAP] + lsb(game.legal[SWAP]))
    action = _table_move(game, prospect, scratch, params) if prospect.split != NO_SPLIT else 0
    if is_legal(game, action):
        return action
    if game.legal[DISCARD] >> card & 1:
        return int(FIRST_ACTION[DISCARD] + card)
    return partitions.some_action(game)


@kernel
def choose(game: Struct, scratch: Struct, params: Struct) -> int:
    """The move of the player on turn. It reads nothing of the game that the player cannot see."""
    look(game, scratch.counting, params)
    if not game.has_drawn:
        return _draw_or_take(game, scratch, params)
    if game.pending:
        return int(FIRST_ACTION[ONTO] + best_choice(game, game.legal[ONTO], scratch, params))
    return play_or_discard(game, best_discard(game, scratch, params), scratch, params)


@entry
def _choose_all(rows: Array, masks: Array, scratches: Array, tuned: Array, actions: Array) -> None:
    scratch = scratches[0]
    for row in range(len(rows)):
        rebuild(rows[row], scratch.game, scratch.work)
        actions[row] = allowed(choose(scratch.game, scratch, tuned[0]), masks[row])


class HeuristicAgent(Agent):
    """Counts its outs, minds what it gives away, and holds its melds back while that is safe."""

    params = TUNED

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        actions = np.empty(len(action_mask), np.int64)
        for part in slices(len(actions)):
            rows = observation[part], action_mask[part]
            _choose_all(*rows, thread_scratch(SCRATCH), self.params, actions[part])
        return actions

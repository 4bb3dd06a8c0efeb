"""The `greedy` agent: lay as many cards as possible in every turn."""

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.american.hand_eval import NO_SPLIT, SCRATCH, card_penalty
from rummy_agents.american.partitions import SLACK, find_partitions, next_step, some_action
from rummy_env.american.actions import DISCARD, DRAW, FIRST_ACTION, GROUP_OF, ONTO, SWAP, TAKE
from rummy_env.american.inverse import FULL_HAND, allowed, is_legal, rebuild
from rummy_env.american.melding import add_or_swap
from rummy_env.kernels.bitboards import JOKER, partners, prefer, put, size_of
from rummy_env.kernels.jit import Array, Struct, each, entry, kernel, lsb, thread_scratch
from rummy_env.kernels.slices import slices


@kernel
def _fullest_partition(game: Struct, scratch: Struct) -> int:
    """The partition that lays the most cards, of those that the rules allow, or NO_SPLIT."""
    survey = scratch.survey
    find_partitions(game, scratch.work, survey, SLACK if game.opened[game.player] else FULL_HAND)
    best = NO_SPLIT
    for index in range(survey.size):
        split = survey.partitions[index]
        permitted = split.points >= survey.missing or split.deadwood <= 1
        if permitted and (best == NO_SPLIT or split.deadwood < survey.partitions[best].deadwood):
            best = index
    return best


@kernel
def _cards_laid(game: Struct, scratch: Struct) -> int:
    best = _fullest_partition(game, scratch)
    if best == NO_SPLIT:
        return 0
    return int(size_of(game.hands[game.player]) - scratch.survey.partitions[best].deadwood)


@kernel
def _draw_or_take(game: Struct, scratch: Struct) -> int:
    scratch.trials[0] = game
    put(scratch.trials[0].hands[game.player], game.discards[max(game.discards_size - 1, 0)])
    return TAKE if _cards_laid(scratch.trials[0], scratch) > _cards_laid(game, scratch) else DRAW


@kernel
def _best_choice(game: Struct, scratch: Struct) -> int:
    group, choices = GROUP_OF[game.pending], game.legal[ONTO]
    best, most = 0, -1
    for choice in each(choices):
        scratch.trials[0] = game
        add_or_swap(scratch.trials[0], group, game.pending - FIRST_ACTION[group], choice)
        laid = _cards_laid(scratch.trials[0], scratch)
        if laid > most:
            best, most = choice, laid
    return best


@kernel
def _loosest_card(game: Struct, scratch: Struct) -> int:
    """A card in no meld and, if it can be, in no pair: the lowest until open, then the highest."""
    survey, cards = scratch.survey, game.legal[DISCARD]
    deadwood = 0
    for index in range(survey.size):
        if survey.partitions[index].deadwood == survey.least_deadwood:
            deadwood = survey.partitions[index].once
    for preferred in (~(1 << JOKER), deadwood, ~partners(deadwood)):
        cards = prefer(cards, preferred)
    sign = 1 if game.opened[game.player] else -1
    best = lsb(cards)
    for card in each(cards):
        if sign * card_penalty(card) > sign * card_penalty(best):
            best = card
    return best


@kernel
def _choose(game: Struct, scratch: Struct) -> int:
    if not game.has_drawn:
        return _draw_or_take(game, scratch)
    if game.pending:
        return int(FIRST_ACTION[ONTO] + _best_choice(game, scratch))
    if game.legal[SWAP]:  # The joker can go wherever the card could, and elsewhere too.
        return int(FIRST_ACTION[SWAP] + lsb(game.legal[SWAP]))
    best = _fullest_partition(game, scratch)
    action = (
        next_step(game, scratch.work, scratch.survey.partitions[best]) if best != NO_SPLIT else 0
    )
    if is_legal(game, action):
        return action
    if game.legal[DISCARD]:
        return int(FIRST_ACTION[DISCARD] + _loosest_card(game, scratch))
    return some_action(game)


@entry
def _choose_all(rows: Array, masks: Array, scratches: Array, actions: Array) -> None:
    scratch = scratches[0]
    for row in range(len(rows)):
        rebuild(rows[row], scratch.game, scratch.work)
        actions[row] = allowed(_choose(scratch.game, scratch), masks[row])


class GreedyAgent(Agent):
    """Lays the most cards it can, and takes the discard if that lays more."""

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        actions = np.empty(len(action_mask), np.int64)
        for part in slices(len(actions)):
            rows = observation[part], action_mask[part]
            _choose_all(*rows, thread_scratch(SCRATCH), actions[part])
        return actions

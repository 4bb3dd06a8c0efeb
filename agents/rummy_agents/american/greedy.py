"""The `greedy` agent: lay as many cards as possible in every turn."""

import numpy as np

from rummy_agents.american.plans import SLACK, find_plans, next_step, some_action
from rummy_agents.american.prospects import MIND, NO_PLAN, card_penalty
from rummy_agents.american.rebuild import FULL_HAND, allowed, is_legal, rebuild
from rummy_agents.base import Agent
from rummy_env._core.boards import JOKER, partners, put, size_of
from rummy_env._core.jit import Array, Struct, entry, kernel, lowest
from rummy_env._core.scratch import scratch
from rummy_env.american.actions import DISCARD, DRAW, FIRST_ACTION, GROUP_OF, ONTO, SWAP, TAKE
from rummy_env.american.melding import add_or_swap


@kernel
def _fullest_plan(game: Struct, mind: Struct) -> int:
    """The plan that lays the most cards, of those that the rules allow, or NO_PLAN."""
    survey = mind.survey
    find_plans(game, mind.work, survey, SLACK if game.opened[game.player] else FULL_HAND)
    best = NO_PLAN
    for index in range(survey.size):
        plan = survey.plans[index]
        permitted = plan.points >= survey.missing or plan.rest <= 1
        if permitted and (best == NO_PLAN or plan.rest < survey.plans[best].rest):
            best = index
    return best


@kernel
def _cards_laid(game: Struct, mind: Struct) -> int:
    best = _fullest_plan(game, mind)
    if best == NO_PLAN:
        return 0
    return int(size_of(game.hands[game.player]) - mind.survey.plans[best].rest)


@kernel
def _draw_or_take(game: Struct, mind: Struct) -> int:
    mind.trials[0] = game
    put(mind.trials[0].hands[game.player], game.discards[max(game.discards_size - 1, 0)])
    return TAKE if _cards_laid(mind.trials[0], mind) > _cards_laid(game, mind) else DRAW


@kernel
def _best_choice(game: Struct, mind: Struct) -> int:
    group, choices = GROUP_OF[game.pending], game.legal[ONTO]
    best, most = 0, -1
    while choices:
        choice = lowest(choices)
        choices &= choices - 1
        mind.trials[0] = game
        add_or_swap(mind.trials[0], group, game.pending - FIRST_ACTION[group], choice)
        laid = _cards_laid(mind.trials[0], mind)
        if laid > most:
            best, most = choice, laid
    return best


@kernel
def _loosest_card(game: Struct, mind: Struct) -> int:
    """A card in no meld and, if it can be, in no pair: the lowest until open, then the highest."""
    survey, cards = mind.survey, game.legal[DISCARD]
    rest = 0
    for index in range(survey.size):
        if survey.plans[index].rest == survey.least_rest:
            rest = survey.plans[index].once
    for preferred in (~(1 << JOKER), rest, ~partners(rest)):
        cards = cards & preferred if cards & preferred else cards
    sign = 1 if game.opened[game.player] else -1
    best = lowest(cards)
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        if sign * card_penalty(card) > sign * card_penalty(best):
            best = card
    return best


@kernel
def _choose(game: Struct, mind: Struct) -> int:
    if not game.has_drawn:
        return _draw_or_take(game, mind)
    if game.pending:
        return int(FIRST_ACTION[ONTO] + _best_choice(game, mind))
    if game.legal[SWAP]:  # The joker can go wherever the card could, and elsewhere too.
        return int(FIRST_ACTION[SWAP] + lowest(game.legal[SWAP]))
    best = _fullest_plan(game, mind)
    action = next_step(game, mind.work, mind.survey.plans[best]) if best != NO_PLAN else 0
    if is_legal(game, action):
        return action
    if game.legal[DISCARD]:
        return int(FIRST_ACTION[DISCARD] + _loosest_card(game, mind))
    return some_action(game)


@entry
def _choose_all(rows: Array, masks: Array, minds: Array, actions: Array) -> None:
    mind = minds[0]
    for row in range(len(rows)):
        rebuild(rows[row], mind.game, mind.work)
        actions[row] = allowed(_choose(mind.game, mind), masks[row])


class GreedyAgent(Agent):
    """Lays the most cards it can, and takes the discard if that lays more."""

    def _choose(self, observation: Array, action_mask: Array) -> Array:
        actions = np.empty(len(action_mask), np.int64)
        _choose_all(observation, action_mask, scratch(MIND), actions)
        return actions

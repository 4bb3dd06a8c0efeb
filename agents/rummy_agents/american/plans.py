"""The ways to split a hand into what it can lay and the *rest*, and the actions that lay them.

A plan is made of the engine's items: whole new melds and whole extensions of a meld on the table.
A joker that no item needs is *spare*. It fits wherever a meld has room, so it is not in the rest.
"""

import numpy as np

from rummy_agents.american.rebuild import FULL_HAND
from rummy_env._core.boards import (
    ACES,
    RANKS,
    SUITS,
    down,
    ranks_of,
    size_of,
    step_from,
    together,
    up,
    without,
)
from rummy_env._core.jit import Struct, count, inlined, kernel, lowest
from rummy_env.american.actions import (
    ADD,
    ADD_JOKER_TO_RUN,
    ADD_JOKER_TO_SET,
    FIRST_ACTION,
    NEW_RUN,
    NEW_SET,
    SET_SUITS,
)
from rummy_env.american.outlook import list_items, points_missing
from rummy_env.american.state import cards_of, is_run, lacking

SLACK = 2
"""Plans that leave this many cards more than the best one can still gain by a single draw."""
MOST_PLANS = 512
UNREACHABLE = 1000

ENDS = np.dtype([("above", "i8"), ("below", "i8"), ("sets", "i8")])
"""The cards that could join a run at either end, or a set."""

PLAN = np.dtype(
    [
        *((name, "i8") for name in ("once", "twice")),  # The rest.
        *((name, "i8") for name in ("undecided", "undecided_twice", "grown")),
        ("ends", ENDS),  # Of the table, once the plan is laid.
        *((name, "i2") for name in ("jokers", "rest", "points", "next", "size")),
        ("items", "i2", FULL_HAND),
    ]
)

SURVEY = np.dtype(
    [
        ("plans", PLAN, MOST_PLANS),
        ("steps", PLAN, FULL_HAND + 2),
        ("ends", ENDS),  # Of the table as it lies.
        ("size", "i8"),
        ("least_rest", "i8"),
        ("missing", "i8"),  # The points that a plan needs to open; 0 once opened.
    ]
)

_SET_ACTION = np.zeros(1 << SUITS, np.int64)
for _group, _suit in reversed(list(np.ndindex(SET_SUITS.shape))):
    _SET_ACTION[SET_SUITS[_group, _suit]] = FIRST_ACTION[NEW_SET + _group] + _suit * RANKS


@inlined
def all_ends(ends: Struct) -> int:
    return int(ends.above | ends.below | ends.sets)


@inlined
def is_opening(game: Struct) -> bool:
    """Whether the player has begun an opening or a rummy, and so must finish it."""
    begun = game.must_go_out or game.meld_count > game.old_melds
    return bool(begun and not game.opened[game.player])


@kernel
def find_ends(game: Struct, ends: Struct) -> None:
    ends.above = ends.below = ends.sets = 0
    for index in range(game.meld_count):
        meld = game.melds[index]
        if is_run(meld):
            run = cards_of(meld)
            ends.above |= up(run) & ~run
            ends.below |= down(run) & ~run
        elif meld.size < SUITS:
            ends.sets |= lacking(meld)


@kernel
def move_ends(game: Struct, work: Struct, item: int, ends: Struct) -> None:
    """Change the ends as laying the item would, as if no two melds wanted the same card."""
    cards = work.item_cards[item]
    rank = ranks_of(cards) * ACES
    if work.item_meld[item]:
        meld = game.melds[lowest(work.item_meld[item])]
        if not is_run(meld):
            ends.sets &= ~rank
            return
        ends.above &= ~cards
        ends.below &= ~cards
        cards |= cards_of(meld)
    elif count(rank) == SUITS:
        if count(cards) < SUITS:
            ends.sets |= rank & ~(cards & game.hands[game.player].once)
        return
    ends.above |= up(cards) & ~cards
    ends.below |= down(cards) & ~cards


@kernel
def _useful_items(game: Struct, work: Struct, missing: int) -> int:
    """List the items, but for jokers alone that bring no points that are needed."""
    held, kept = game.hands[game.player].once, 0
    for item in range(list_items(game, work)):
        if work.item_cards[item] & held or (missing and work.item_points[item]):
            work.item_cards[kept] = work.item_cards[item]
            work.item_points[kept] = work.item_points[item]
            work.item_meld[kept] = work.item_meld[item]
            kept += 1
    return kept


@kernel
def _record(game: Struct, survey: Struct, depth: int) -> None:
    step = survey.steps[depth]
    rest = step.rest + (0 if all_ends(step.ends) else step.jokers)
    if is_opening(game) and step.points < survey.missing and rest > 1:
        return
    if survey.size < MOST_PLANS or rest < survey.least_rest:
        place = min(survey.size, MOST_PLANS - 1)
        survey.plans[place] = step
        survey.plans[place].rest = rest
        survey.size = place + 1
        survey.least_rest = min(survey.least_rest, rest)


@inlined
def _fits(step: Struct, work: Struct, item: int, card: int) -> bool:
    cards = work.item_cards[item]
    if cards & card != card or work.item_meld[item] & step.grown:
        return False
    return bool(count(cards & ~step.undecided) <= step.jokers)


@kernel
def find_plans(game: Struct, work: Struct, survey: Struct, slack: int) -> None:
    """List the plans of the hand on turn, at least those within `slack` cards of the best."""
    hand = game.hands[game.player]
    survey.missing = UNREACHABLE if game.must_go_out else max(points_missing(game), 1)
    if game.opened[game.player]:
        survey.missing = 0
    survey.size, survey.least_rest = 0, size_of(hand)
    items = _useful_items(game, work, survey.missing)
    useful = 0
    for item in range(items):
        useful |= work.item_cards[item]

    step = survey.steps[0]
    find_ends(game, survey.ends)
    step.ends.above, step.ends.below = survey.ends.above, survey.ends.below
    step.ends.sets = survey.ends.sets
    step.once, step.twice = hand.once & ~useful, hand.twice & ~useful
    step.undecided, step.undecided_twice = hand.once & useful, hand.twice & useful
    step.jokers, step.rest = hand.jokers, count(step.once) + count(step.twice)
    step.grown = step.points = step.next = step.size = depth = 0
    while depth >= 0:
        step = survey.steps[depth]
        if step.rest > survey.least_rest + slack:
            depth -= 1
            continue

        # The lowest card goes into an item or into the rest. Jokers alone come last, for points.
        card, item = step.undecided & -step.undecided, step.next
        if not card and item == 0:
            _record(game, survey, depth)
        if not card and not (step.jokers and is_opening(game) and step.points < survey.missing):
            item = items
        while item < items and not _fits(step, work, item, card):
            item += 1
        if item < items:
            step.next = item + 1
            depth += 1
            survey.steps[depth] = step
            after, cards = survey.steps[depth], work.item_cards[item]
            after.jokers -= count(cards & ~step.undecided)
            after.undecided, after.undecided_twice = without(
                step.undecided, step.undecided_twice, cards
            )
            after.grown |= work.item_meld[item]
            after.points += work.item_points[item]
            after.items[step.size] = item
            after.size, after.next = step.size + 1, 0
            move_ends(game, work, item, after.ends)
        elif card:
            step.undecided, step.undecided_twice = without(
                step.undecided, step.undecided_twice, card
            )
            step.once, step.twice = together(step.once, step.twice, card)
            step.rest, step.next = step.rest + 1, 0
        else:
            depth -= 1


@kernel
def first_step(game: Struct, work: Struct, item: int) -> int:
    """The action that begins to lay an item."""
    cards, held = work.item_cards[item], game.hands[game.player].once
    if work.item_meld[item]:
        meld = game.melds[lowest(work.item_meld[item])]
        if not is_run(meld):
            if cards & held:
                return int(FIRST_ACTION[ADD] + lowest(cards))
            return int(FIRST_ACTION[ADD_JOKER_TO_SET] + meld.first)
        card = step_from(meld.first, meld.size)
        card = card if cards >> card & 1 else step_from(meld.first, -1)
        return int(FIRST_ACTION[ADD if held >> card & 1 else ADD_JOKER_TO_RUN] + card)
    if count(ranks_of(cards)) == 1:
        rank, suits = lowest(cards) % RANKS, 0
        for suit in range(SUITS):
            if count(suits) < 3:
                suits |= ((cards & held) >> suit * RANKS + rank & 1) << suit
        return int(_SET_ACTION[suits] + rank)
    first, pattern = lowest(cards & ~up(cards)), 0
    for place in range(3):
        pattern |= (~held >> step_from(first, place) & 1) << place
    return int(FIRST_ACTION[NEW_RUN + pattern] + first)


@kernel
def next_step(game: Struct, work: Struct, plan: Struct) -> int:
    """The action that goes on with a whole plan, or 0: points first, and spare jokers last."""
    if plan.size:
        best = plan.items[0]
        for place in range(plan.size):
            if work.item_points[plan.items[place]] > work.item_points[best]:
                best = plan.items[place]
        return first_step(game, work, best)
    for group in (ADD_JOKER_TO_SET, ADD_JOKER_TO_RUN):
        if game.legal[group]:
            return int(FIRST_ACTION[group] + lowest(game.legal[group]))
    return 0


@kernel
def some_action(game: Struct) -> int:
    """A legal action: the last resort, should a plan's rough idea of the table's room be wrong."""
    for group in range(len(game.legal)):
        if game.legal[group]:
            return int(FIRST_ACTION[group] + lowest(game.legal[group]))
    return 0

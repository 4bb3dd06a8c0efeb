"""The ways to split a hand into what it can lay and the *deadwood*, and the actions that lay them.

A partition, or *split*, is made of the engine's items: new melds and extensions of laid ones.
A joker that no item needs is *spare*. It fits wherever a meld has room, so it is no deadwood.
"""

import numpy as np

from rummy_env.american.actions import (
    ADD,
    ADD_JOKER_TO_RUN,
    ADD_JOKER_TO_SET,
    FIRST_ACTION,
    NEW_RUN,
    NEW_SET,
    SET_SUITS,
)
from rummy_env.american.inverse import FULL_HAND
from rummy_env.american.lookahead import list_items, points_missing
from rummy_env.american.melding import is_opening
from rummy_env.american.state import cards_of, is_run, room_in
from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Struct, inlined, kernel, lsb, popcount

SLACK = 2
"""Partitions that leave this many cards more than the best one can still gain by a single draw."""
MOST_PARTITIONS = 512
UNREACHABLE = 1000

PARTITION = np.dtype(
    [
        *((name, "i8") for name in ("once", "twice")),  # The deadwood.
        *((name, "i8") for name in ("undecided", "undecided_twice", "grown")),
        ("ends", bits.GAPS),  # Of the table, once the partition is laid.
        *((name, "i2") for name in ("jokers", "deadwood", "points", "next", "size")),
        ("items", "i2", FULL_HAND),
    ]
)

SURVEY = np.dtype(
    [
        ("partitions", PARTITION, MOST_PARTITIONS),
        ("steps", PARTITION, FULL_HAND + 2),
        ("ends", bits.GAPS),  # Of the table as it lies.
        ("size", "i8"),
        ("least_deadwood", "i8"),
        ("missing", "i8"),  # The points that a partition needs to open; 0 once opened.
    ]
)

_SET_ACTION = np.zeros(1 << bits.SUITS, np.int64)
for _group, _suit in reversed(list(np.ndindex(SET_SUITS.shape))):
    _SET_ACTION[SET_SUITS[_group, _suit]] = FIRST_ACTION[NEW_SET + _group] + _suit * bits.RANKS


@inlined
def all_ends(ends: Struct) -> int:
    return int(ends.above | ends.below | ends.sets)


@inlined
def _widen(ends: Struct, above: int, below: int, sets: int) -> None:
    ends.above, ends.below, ends.sets = ends.above | above, ends.below | below, ends.sets | sets


@kernel
def find_ends(game: Struct, ends: Struct) -> None:
    ends.above = ends.below = ends.sets = 0
    for index in range(game.meld_count):
        above, below, sets = room_in(game.melds[index])
        _widen(ends, above, below, sets)


@kernel
def move_ends(game: Struct, work: Struct, item: int, ends: Struct) -> None:
    """Change the ends as laying the item would, as if no two melds wanted the same card."""
    cards = work.item_cards[item]
    rank = bits.ranks_of(cards) * bits.ACES
    if work.item_meld[item]:
        meld = game.melds[lsb(work.item_meld[item])]
        if not is_run(meld):
            ends.sets &= ~rank
            return
        ends.above &= ~cards
        ends.below &= ~cards
        cards |= cards_of(meld)
    elif popcount(rank) == bits.SUITS:
        if popcount(cards) < bits.SUITS:
            ends.sets |= rank & ~(cards & game.hands[game.player].once)
        return
    above, below = bits.run_ends(cards)
    _widen(ends, above, below, 0)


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
    deadwood = step.deadwood + (0 if all_ends(step.ends) else step.jokers)
    if is_opening(game) and step.points < survey.missing and deadwood > 1:
        return
    if survey.size < MOST_PARTITIONS or deadwood < survey.least_deadwood:
        place = min(survey.size, MOST_PARTITIONS - 1)
        survey.partitions[place] = step
        survey.partitions[place].deadwood = deadwood
        survey.size = place + 1
        survey.least_deadwood = min(survey.least_deadwood, deadwood)


@inlined
def _fits(step: Struct, work: Struct, item: int, card: int) -> bool:
    cards = work.item_cards[item]
    if cards & card != card or work.item_meld[item] & step.grown:
        return False
    return bool(popcount(cards & ~step.undecided) <= step.jokers)


@kernel
def find_partitions(game: Struct, work: Struct, survey: Struct, slack: int) -> None:
    """List the partitions of the hand on turn, at least those within `slack` cards of the best."""
    hand = game.hands[game.player]
    survey.missing = UNREACHABLE if game.must_go_out else max(points_missing(game), 1)
    if game.opened[game.player]:
        survey.missing = 0
    survey.size, survey.least_deadwood = 0, bits.size_of(hand)
    items = _useful_items(game, work, survey.missing)
    useful = 0
    for item in range(items):
        useful |= work.item_cards[item]

    step = survey.steps[0]
    find_ends(game, survey.ends)
    find_ends(game, step.ends)
    step.once, step.twice = hand.once & ~useful, hand.twice & ~useful
    step.undecided, step.undecided_twice = hand.once & useful, hand.twice & useful
    step.jokers, step.deadwood = hand.jokers, popcount(step.once) + popcount(step.twice)
    step.grown = step.points = step.next = step.size = depth = 0
    while depth >= 0:
        step = survey.steps[depth]
        if step.deadwood > survey.least_deadwood + slack:
            depth -= 1
            continue

        # The lowest card goes into an item or is deadwood. Jokers alone come last, for points.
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
            after.jokers -= popcount(cards & ~step.undecided)
            after.undecided, after.undecided_twice = bits.without(
                step.undecided, step.undecided_twice, cards
            )
            after.grown |= work.item_meld[item]
            after.points += work.item_points[item]
            after.items[step.size] = item
            after.size, after.next = step.size + 1, 0
            move_ends(game, work, item, after.ends)
        elif card:
            step.undecided, step.undecided_twice = bits.without(
                step.undecided, step.undecided_twice, card
            )
            step.once, step.twice = bits.together(step.once, step.twice, card)
            step.deadwood, step.next = step.deadwood + 1, 0
        else:
            depth -= 1


@kernel
def first_step(game: Struct, work: Struct, item: int) -> int:
    """The action that begins to lay an item."""
    cards, held = work.item_cards[item], game.hands[game.player].once
    if work.item_meld[item]:
        meld = game.melds[lsb(work.item_meld[item])]
        if not is_run(meld):
            if cards & held:
                return int(FIRST_ACTION[ADD] + lsb(cards))
            return int(FIRST_ACTION[ADD_JOKER_TO_SET] + meld.first)
        card = bits.step_from(meld.first, meld.size)
        card = card if cards >> card & 1 else bits.step_from(meld.first, -1)
        return int(FIRST_ACTION[ADD if held >> card & 1 else ADD_JOKER_TO_RUN] + card)
    if popcount(bits.ranks_of(cards)) == 1:
        rank, suits = lsb(cards) % bits.RANKS, 0
        for suit in range(bits.SUITS):
            if popcount(suits) < 3:
                suits |= ((cards & held) >> suit * bits.RANKS + rank & 1) << suit
        return int(_SET_ACTION[suits] + rank)
    first, pattern = lsb(cards & ~bits.up(cards)), 0
    for place in range(3):
        pattern |= (~held >> bits.step_from(first, place) & 1) << place
    return int(FIRST_ACTION[NEW_RUN + pattern] + first)


@kernel
def next_step(game: Struct, work: Struct, split: Struct) -> int:
    """The action that goes on with a whole partition, or 0: points first, and spare jokers last."""
    if split.size:
        best = split.items[0]
        for place in range(split.size):
            if work.item_points[split.items[place]] > work.item_points[best]:
                best = split.items[place]
        return first_step(game, work, best)
    for group in (ADD_JOKER_TO_SET, ADD_JOKER_TO_RUN):
        if game.legal[group]:
            return int(FIRST_ACTION[group] + lsb(game.legal[group]))
    return 0


@kernel
def some_action(game: Struct) -> int:
    """A legal action: the last resort, should a partition misjudge the table's room."""
    for group in range(len(game.legal)):
        if game.legal[group]:
            return int(FIRST_ACTION[group] + lsb(game.legal[group]))
    return 0

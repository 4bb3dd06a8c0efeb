"""How good a hand is after a discard: its deadwood, outs and penalty, and what it gives away."""

import math

import numpy as np

from rummy_agents.american.card_counting import COUNTING, live, unseen_pairs
from rummy_agents.american.partitions import SLACK, SURVEY, all_ends, find_partitions
from rummy_env.american.mask import may_discard
from rummy_env.american.melding import is_opening
from rummy_env.american.moves import penalty, penalty_of
from rummy_env.american.state import GAME, WORK
from rummy_env.kernels.bitboards import (
    DECK,
    FACE_VALUES,
    JOKER,
    completers,
    down,
    high_value,
    partners,
    up,
    without,
)
from rummy_env.kernels.jit import Struct, each, inlined, kernel, popcount

NO_DISCARD = JOKER + 1
NO_SPLIT = -1
GOING_OUT = 1e5
MOST_GAIN = 3

PROSPECT = np.dtype(
    [
        ("deadwood", "i8"),  # The fewest cards that any partition leaves.
        ("outs", "i8", MOST_GAIN + 1),  # The draws that shrink the deadwood by at least so many.
        ("opening_outs", "i8"),  # The draws that would bring the opening points, roughly.
        ("split", "i8"),  # The best partition that the player may lay now, or NO_SPLIT.
        ("points", "i8"),  # The most points of any partition.
        ("partners", "i8"),  # Unseen cards that would pair with the deadwood.
        ("paired", "i8"),  # Cards of the deadwood that have a partner in it.
        ("near", "i8"),  # Cards of the deadwood that lie one card short of a run.
        ("swaps", "i8"),  # Cards that could be swapped for a joker.
        ("jokers", "i8"),
        ("penalty", "i8"),  # Of the whole hand.
        ("deadwood_penalty", "i8"),
        ("out_chance", "f8"),  # Of going out with the next draw.
        ("turns", "f8"),  # Expected until going out.
        ("hope", "f8"),  # From 0 to 1, falling with the turns.
        ("draw_gain", "f8"),  # The turns that a draw is expected to save.
        ("exposure", "f8"),  # The penalty that the player may be caught with.
        ("gift", "f8"),  # What the discard is worth to the next player.
        ("value", "f8"),
    ]
)

SCRATCH = np.dtype(
    [
        ("game", GAME),  # Rebuilt from an observation.
        ("trials", GAME, 2),
        ("work", WORK),
        ("counting", COUNTING),
        ("survey", SURVEY),
        ("prospects", PROSPECT, NO_DISCARD + 1),  # By the card discarded.
    ],
    align=True,
)
"""Scratch space for a decision, one for each thread."""

_WORTH_AT_LEAST = np.array(
    [sum(1 << card for card, worth in enumerate(FACE_VALUES) if worth >= n) for n in range(12)]
)


@inlined
def card_penalty(card: int) -> int:
    return penalty_of(1 << card & DECK, int(card == JOKER))


@inlined
def _worth(points: int) -> int:
    """The cards worth `points` or more, with aces at 1."""
    return int(_WORTH_AT_LEAST[min(max(points, 0), len(_WORTH_AT_LEAST) - 1)])


@inlined
def _note(prospect: Struct, gain: int, draws: int) -> None:
    prospect.outs[min(max(gain, 0), MOST_GAIN)] |= draws


@kernel
def _note_outs(
    game: Struct, split: Struct, deadwood: int, lag: int, scratch: Struct, to: Struct
) -> None:
    """Note the draws that help a partition, which leaves `lag` cards more than the best one.

    A card that can be laid shrinks the deadwood by the turn's discard and by those it takes along.
    """
    ends, pairs = split.ends, completers(deadwood)
    wild = 1 << JOKER
    if split.points >= scratch.survey.missing:
        wild |= scratch.counting.swappable
    single = all_ends(ends)
    double = ends.above & down(deadwood) | ends.below & up(deadwood)
    bridged = double
    if split.jokers:
        single |= DECK if split.jokers > 1 else up(ends.above) | down(ends.below)
        double |= partners(deadwood)
    _note(to, 1 - lag, single | wild if single else 0)
    _note(to, 2 - lag, double | wild if double else 0)
    _note(to, 3 - lag, pairs | wild if pairs else 0)

    short = scratch.survey.missing - split.points
    if short > 0:
        melds = (pairs | partners(deadwood) if split.jokers else pairs) & _worth((short + 2) // 3)
        own = 0 if game.single_meld_opening else ~all_ends(scratch.survey.ends)
        draws = melds | own & (all_ends(ends) & _worth(short) | bridged & _worth((short + 1) // 2))
        to.opening_outs |= draws | 1 << JOKER if draws else 0


@kernel
def _read_partitions(game: Struct, card: int, scratch: Struct, prospect: Struct) -> None:
    """Gather what the partitions that can spare the card have to offer."""
    survey, gone = scratch.survey, 1 << card & DECK
    leaves = card != NO_DISCARD
    best = prospect.split = NO_SPLIT
    least = least_allowed = 1 << 30
    prospect.points = 0
    for index in range(survey.size):
        split = survey.partitions[index]
        if split.once & gone != gone or (card == JOKER and not split.jokers):
            continue
        deadwood = split.deadwood - (leaves and (card != JOKER or not all_ends(split.ends)))
        # Fewest cards first, then a spare joker, then the lowest penalty.
        cost = deadwood << 12 | (split.jokers == 0) << 10
        cost |= high_value(split.once) + high_value(split.twice)
        if cost < least:
            best, least = index, cost
        if (split.points >= survey.missing or deadwood == 0) and cost < least_allowed:
            prospect.split, least_allowed = index, cost
        prospect.points = max(prospect.points, split.points)

    for gain in range(MOST_GAIN + 1):
        prospect.outs[gain] = 0
    prospect.opening_outs = prospect.partners = prospect.paired = prospect.near = 0
    if best == NO_SPLIT:  # The card breaks up more than any listed partition does.
        prospect.deadwood = survey.least_deadwood + SLACK
        prospect.deadwood_penalty = prospect.penalty
        return
    prospect.deadwood = least >> 12
    for index in range(survey.size if card != JOKER else 0):
        split = survey.partitions[index]
        lag = split.deadwood - leaves - prospect.deadwood
        if split.once & gone == gone and lag <= SLACK:
            left = without(split.once, split.twice, gone)[0]
            _note_outs(game, split, left, lag, scratch, prospect)
    for gain in range(MOST_GAIN - 1, 0, -1):
        prospect.outs[gain] |= prospect.outs[gain + 1]

    split = survey.partitions[best]
    once = without(split.once, split.twice, gone)[0]
    prospect.partners = live(scratch.counting, partners(once) & ~prospect.outs[1])
    prospect.paired = popcount(once & partners(once))
    prospect.near = popcount(once & (up(split.ends.above) | down(split.ends.below)))
    split = survey.partitions[best if prospect.split == NO_SPLIT else prospect.split]
    prospect.deadwood_penalty = high_value(split.once) + high_value(split.twice) - high_value(gone)


@inlined
def _turns_for(deadwood: int, params: Struct) -> float:
    turns = (
        params.last_card + params.each_card * deadwood + params.each_meld * ((deadwood - 1) // 3)
    )
    return float(turns if deadwood > 0 else 0.0)


@kernel
def _reckon_turns(counting: Struct, params: Struct, prospect: Struct) -> None:
    """The hand waits for an out, or drifts into a typical hand with as large a deadwood."""
    deadwood, chance, saved = prospect.deadwood, 0.0, 0.0
    prospect.out_chance = 0.0
    for gain in range(MOST_GAIN, 0, -1):
        chance = live(counting, prospect.outs[gain]) * counting.share
        saved += chance * (
            _turns_for(deadwood - gain + 1, params) - _turns_for(deadwood - gain, params)
        )
        if gain == deadwood:
            prospect.out_chance = chance
    prospect.draw_gain = saved
    turns = _turns_for(deadwood, params) + (1 - saved) / (chance + params.drift)
    turns -= params.joker * prospect.jokers + params.swap * prospect.swaps
    prospect.turns = turns - params.partner * prospect.partners
    prospect.hope = math.exp(-prospect.turns / params.horizon)


@kernel
def _gift(card: int, counting: Struct, params: Struct) -> float:
    if card >= JOKER:
        return float(params.gift_swap * 2 if card == JOKER else 0.0)
    gift = params.gift_add * (counting.addable >> card & 1)
    gift += params.gift_swap * (counting.swappable >> card & 1)
    gift += params.gift_meld * (counting.next_melds >> card & 1)
    gift += params.gift_partner * (counting.next_pairs >> card & 1)
    return float(gift + params.gift_pairs * unseen_pairs(counting, card))


@kernel
def weigh(game: Struct, card: int, scratch: Struct, params: Struct) -> None:
    """Fill in the prospect of the surveyed hand after it discards the card."""
    hand, counting, prospect = game.hands[game.player], scratch.counting, scratch.prospects[card]
    prospect.penalty = penalty(hand) - card_penalty(card)
    prospect.jokers = hand.jokers - (card == JOKER)
    prospect.swaps = popcount(without(hand.once, hand.twice, 1 << card)[0] & counting.swappable)
    _read_partitions(game, card, scratch, prospect)
    _reckon_turns(counting, params, prospect)

    prospect.exposure = prospect.deadwood_penalty
    if prospect.split == NO_SPLIT:
        hope = min(params.opening * live(counting, prospect.opening_outs) * counting.share, 1.0)
        prospect.exposure += (1 - hope) * (prospect.penalty - prospect.deadwood_penalty)
    prospect.gift = _gift(card, counting, params) * (
        1 + params.gift_in_danger * counting.next_danger
    )

    value = params.win * prospect.hope - prospect.gift
    value -= (params.penalty + params.penalty_in_danger * counting.danger) * prospect.exposure
    if prospect.deadwood == 0 and card != NO_DISCARD:
        value = GOING_OUT
    elif prospect.split == NO_SPLIT and is_opening(game):
        value -= GOING_OUT
    prospect.value = value


@kernel
def weigh_hand(game: Struct, scratch: Struct, params: Struct) -> None:
    """Survey and weigh a hand that is yet to draw."""
    find_partitions(game, scratch.work, scratch.survey, SLACK)
    weigh(game, NO_DISCARD, scratch, params)


@kernel
def best_discard(game: Struct, scratch: Struct, params: Struct) -> int:
    """Survey a hand that has drawn, weigh each discard, and return the best.

    If the hand can go out, it is NO_DISCARD, whose prospect has the partition.
    """
    survey = scratch.survey
    find_partitions(game, scratch.work, survey, SLACK)
    best = NO_DISCARD
    for card in each(may_discard(game.hands[game.player], game.taken)):
        weigh(game, card, scratch, params)
        if best == NO_DISCARD or scratch.prospects[card].value > scratch.prospects[best].value:
            best = card
    if survey.least_deadwood > 1:
        return best
    weigh(game, NO_DISCARD, scratch, params)
    out = scratch.prospects[NO_DISCARD]
    out.deadwood = out.penalty = out.deadwood_penalty = 0
    out.turns = out.exposure = 0.0
    out.out_chance, out.hope, out.value = 1.0, 1.0, GOING_OUT
    for index in range(survey.size):
        if survey.partitions[index].deadwood == survey.least_deadwood:
            out.split = index
    return NO_DISCARD

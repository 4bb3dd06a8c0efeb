"""How good a hand is after a discard: its rest, its outs, its penalty, and what it gives away."""

import math

import numpy as np

from rummy_agents.american.plans import SLACK, SURVEY, all_ends, find_plans, is_opening
from rummy_agents.american.sight import SIGHT, live, unseen_pairs
from rummy_env._core.boards import (
    ACES,
    DECK,
    FACE_VALUES,
    HIGH_ACE_VALUE,
    JOKER,
    completers,
    down,
    high_value,
    kinds_in,
    partners,
    up,
    without,
)
from rummy_env._core.jit import Struct, count, inlined, kernel, lowest
from rummy_env.american.moves import JOKER_PENALTY, penalty
from rummy_env.american.state import GAME, NO_CARD, WORK

NO_DISCARD = JOKER + 1
NO_PLAN = -1
GOING_OUT = 1e5
MOST_GAIN = 3

PROSPECT = np.dtype(
    [
        ("rest", "i8"),  # The fewest cards that any plan leaves.
        ("outs", "i8", MOST_GAIN + 1),  # The draws that shrink the rest by at least so many.
        ("opening_outs", "i8"),  # The draws that would bring the opening points, roughly.
        ("plan", "i8"),  # The best plan that the rules let the player lay now, or NO_PLAN.
        ("points", "i8"),  # The most points of any plan.
        ("partners", "i8"),  # Unseen cards that would pair with the rest.
        ("paired", "i8"),  # Cards of the rest that have a partner in it.
        ("near", "i8"),  # Cards of the rest that lie one card short of a run.
        ("swaps", "i8"),  # Cards that could be swapped for a joker.
        ("jokers", "i8"),
        ("penalty", "i8"),  # Of the whole hand.
        ("rest_penalty", "i8"),
        ("out_chance", "f8"),  # Of going out with the next draw.
        ("turns", "f8"),  # Expected until going out.
        ("hope", "f8"),  # From 0 to 1, falling with the turns.
        ("draw_gain", "f8"),  # The turns that a draw is expected to save.
        ("exposure", "f8"),  # The penalty that the player may be caught with.
        ("gift", "f8"),  # What the discard is worth to the next player.
        ("value", "f8"),
    ]
)

MIND = np.dtype(
    [
        ("game", GAME),  # Rebuilt from an observation.
        ("trials", GAME, 2),
        ("work", WORK),
        ("sight", SIGHT),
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
    if card >= JOKER:
        return JOKER_PENALTY if card == JOKER else 0
    return HIGH_ACE_VALUE if ACES >> card & 1 else int(FACE_VALUES[card])


@inlined
def _worth(points: int) -> int:
    """The cards worth `points` or more, with aces at 1."""
    return int(_WORTH_AT_LEAST[min(max(points, 0), len(_WORTH_AT_LEAST) - 1)])


@inlined
def _note(prospect: Struct, gain: int, draws: int) -> None:
    prospect.outs[min(max(gain, 0), MOST_GAIN)] |= draws


@kernel
def _note_outs(game: Struct, plan: Struct, rest: int, lag: int, mind: Struct, to: Struct) -> None:
    """Note the draws that help a plan, which leaves `lag` cards more than the best one.

    A card that can be laid shrinks the rest by the turn's discard and by those it takes along.
    """
    ends, pairs = plan.ends, completers(rest)
    wild = 1 << JOKER
    if plan.points >= mind.survey.missing:
        wild |= mind.sight.swappable
    single = all_ends(ends)
    double = ends.above & down(rest) | ends.below & up(rest)
    bridged = double
    if plan.jokers:
        single |= DECK if plan.jokers > 1 else up(ends.above) | down(ends.below)
        double |= partners(rest)
    _note(to, 1 - lag, single | wild if single else 0)
    _note(to, 2 - lag, double | wild if double else 0)
    _note(to, 3 - lag, pairs | wild if pairs else 0)

    short = mind.survey.missing - plan.points
    if short > 0:
        melds = (pairs | partners(rest) if plan.jokers else pairs) & _worth((short + 2) // 3)
        own = 0 if game.single_meld_opening else ~all_ends(mind.survey.ends)
        draws = melds | own & (all_ends(ends) & _worth(short) | bridged & _worth((short + 1) // 2))
        to.opening_outs |= draws | 1 << JOKER if draws else 0


@kernel
def _read_plans(game: Struct, card: int, mind: Struct, prospect: Struct) -> None:
    """Gather what the plans that can spare the card have to offer."""
    survey, gone = mind.survey, 1 << card & DECK
    leaves = card != NO_DISCARD
    best = prospect.plan = NO_PLAN
    least = least_allowed = 1 << 30
    prospect.points = 0
    for index in range(survey.size):
        plan = survey.plans[index]
        if plan.once & gone != gone or (card == JOKER and not plan.jokers):
            continue
        rest = plan.rest - (leaves and (card != JOKER or not all_ends(plan.ends)))
        # Fewest cards first, then a spare joker, then the lowest penalty.
        cost = (
            rest << 12 | (plan.jokers == 0) << 10 | high_value(plan.once) + high_value(plan.twice)
        )
        if cost < least:
            best, least = index, cost
        if (plan.points >= survey.missing or rest == 0) and cost < least_allowed:
            prospect.plan, least_allowed = index, cost
        prospect.points = max(prospect.points, plan.points)

    for gain in range(MOST_GAIN + 1):
        prospect.outs[gain] = 0
    prospect.opening_outs = prospect.partners = prospect.paired = prospect.near = 0
    if best == NO_PLAN:  # The card breaks up more than any listed plan does.
        prospect.rest, prospect.rest_penalty = survey.least_rest + SLACK, prospect.penalty
        return
    prospect.rest = least >> 12
    for index in range(survey.size if card != JOKER else 0):
        plan = survey.plans[index]
        lag = plan.rest - leaves - prospect.rest
        if plan.once & gone == gone and lag <= SLACK:
            _note_outs(game, plan, without(plan.once, plan.twice, gone)[0], lag, mind, prospect)
    for gain in range(MOST_GAIN - 1, 0, -1):
        prospect.outs[gain] |= prospect.outs[gain + 1]

    plan = survey.plans[best]
    once = without(plan.once, plan.twice, gone)[0]
    prospect.partners = live(mind.sight, partners(once) & ~prospect.outs[1])
    prospect.paired = count(once & partners(once))
    prospect.near = count(once & (up(plan.ends.above) | down(plan.ends.below)))
    plan = survey.plans[best if prospect.plan == NO_PLAN else prospect.plan]
    prospect.rest_penalty = high_value(plan.once) + high_value(plan.twice) - high_value(gone)


@inlined
def _turns_for(rest: int, style: Struct) -> float:
    turns = style.last_card + style.each_card * rest + style.each_meld * ((rest - 1) // 3)
    return float(turns if rest > 0 else 0.0)


@kernel
def _reckon_turns(sight: Struct, style: Struct, prospect: Struct) -> None:
    """The hand waits for an out, or drifts into a typical hand with as large a rest."""
    rest, chance, saved = prospect.rest, 0.0, 0.0
    prospect.out_chance = 0.0
    for gain in range(MOST_GAIN, 0, -1):
        chance = live(sight, prospect.outs[gain]) * sight.share
        saved += chance * (_turns_for(rest - gain + 1, style) - _turns_for(rest - gain, style))
        if gain == rest:
            prospect.out_chance = chance
    prospect.draw_gain = saved
    turns = _turns_for(rest, style) + (1 - saved) / (chance + style.drift)
    turns -= style.joker * prospect.jokers + style.swap * prospect.swaps
    prospect.turns = turns - style.partner * prospect.partners
    prospect.hope = math.exp(-prospect.turns / style.horizon)


@kernel
def _gift(card: int, sight: Struct, style: Struct) -> float:
    if card >= JOKER:
        return float(style.gift_swap * 2 if card == JOKER else 0.0)
    gift = style.gift_add * (sight.addable >> card & 1)
    gift += style.gift_swap * (sight.swappable >> card & 1)
    gift += style.gift_meld * (sight.next_melds >> card & 1)
    gift += style.gift_partner * (sight.next_pairs >> card & 1)
    return float(gift + style.gift_pairs * unseen_pairs(sight, card))


@kernel
def weigh(game: Struct, card: int, mind: Struct, style: Struct) -> None:
    """Fill in the prospect of the surveyed hand after it discards the card."""
    hand, sight, prospect = game.hands[game.player], mind.sight, mind.prospects[card]
    prospect.penalty = penalty(hand) - card_penalty(card)
    prospect.jokers = hand.jokers - (card == JOKER)
    prospect.swaps = count(without(hand.once, hand.twice, 1 << card)[0] & sight.swappable)
    _read_plans(game, card, mind, prospect)
    _reckon_turns(sight, style, prospect)

    prospect.exposure = prospect.rest_penalty
    if prospect.plan == NO_PLAN:
        hope = min(style.opening * live(sight, prospect.opening_outs) * sight.share, 1.0)
        prospect.exposure += (1 - hope) * (prospect.penalty - prospect.rest_penalty)
    prospect.gift = _gift(card, sight, style) * (1 + style.gift_in_danger * sight.next_danger)

    value = style.win * prospect.hope - prospect.gift
    value -= (style.penalty + style.penalty_in_danger * sight.danger) * prospect.exposure
    if prospect.rest == 0 and card != NO_DISCARD:
        value = GOING_OUT
    elif prospect.plan == NO_PLAN and is_opening(game):
        value -= GOING_OUT
    prospect.value = value


@kernel
def weigh_hand(game: Struct, mind: Struct, style: Struct) -> None:
    """Survey and weigh a hand that is yet to draw."""
    find_plans(game, mind.work, mind.survey, SLACK)
    weigh(game, NO_DISCARD, mind, style)


@kernel
def best_discard(game: Struct, mind: Struct, style: Struct) -> int:
    """Survey a hand that has drawn, weigh each discard, and return the best.

    If the hand can go out, it is NO_DISCARD, whose prospect has the plan.
    """
    survey = mind.survey
    find_plans(game, mind.work, survey, SLACK)
    kinds = kinds_in(game.hands[game.player])
    if game.taken != NO_CARD and kinds != 1 << game.taken:
        kinds &= ~(1 << game.taken)
    best = NO_DISCARD
    while kinds:
        card = lowest(kinds)
        kinds &= kinds - 1
        weigh(game, card, mind, style)
        if best == NO_DISCARD or mind.prospects[card].value > mind.prospects[best].value:
            best = card
    if survey.least_rest > 1:
        return best
    weigh(game, NO_DISCARD, mind, style)
    out = mind.prospects[NO_DISCARD]
    out.rest = out.penalty = out.rest_penalty = 0
    out.turns = out.exposure = 0.0
    out.out_chance, out.hope, out.value = 1.0, 1.0, GOING_OUT
    for index in range(survey.size):
        if survey.plans[index].rest == survey.least_rest:
            out.plan = index
    return NO_DISCARD

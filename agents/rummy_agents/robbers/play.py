"""The hand-written players of Robbers' Rummy.

Whether a player can go out depends on the table and the hand together, so laying a card does
nothing for that, and helps everybody else. The heuristic therefore hoards: it lays when the whole
hand fits, or as little as it takes to hold the fewest cards when the game is about to be blocked.
"""

from rummy_agents.robbers.analysis import (
    allow,
    can_get_down_to,
    companions,
    find_best_laying,
    fits_alone,
    goes_out_with,
    help_given,
    outs,
    read,
    whole_hand_fits,
)
from rummy_env.kernels.bitboards import CARDS, JOKER, marked, size_of
from rummy_env.kernels.jit import Array, Struct, each, entry, inlined, kernel, lsb, popcount
from rummy_env.robbers.actions import DISCARD, DRAW, END, FIRST_ACTION, PLAY, TAKE, TURN
from rummy_env.robbers.observation import as_observation
from rummy_env.robbers.solver.cores import CLOSE

PLAYS, DISCARDS = FIRST_ACTION[PLAY], FIRST_ACTION[DISCARD]
DRAWING, ENDING, TAKING = (FIRST_ACTION[TURN] + move for move in (DRAW, END, TAKE))
_NO_LAYING, LAY_LITTLE = -1, -2
_FEW_CARDS = 4  # With fewer, a player is about to go out or has nothing to lay.
_HOPEFUL_LEFT_OVER = 7


@kernel
def discard_worth(analysis: Struct, card: int) -> int:
    """How much the hand would miss the card, for what lies around it."""
    if card == JOKER:
        return 1000
    neighbours = popcount(CLOSE[card] & (analysis.hand.once | analysis.table.once)) - 1
    copies = (analysis.hand.twice | analysis.table.once) >> card & 1
    playable = analysis.playable >> card & 1
    return int(2 * outs(analysis, card) + neighbours - 4 * copies + 6 * playable)


@kernel
def _discard(analysis: Struct, work: Struct) -> int:
    find_best_laying(analysis, work)
    cards, best, least = analysis.discardable, 0, 10_000
    for card in each(cards):
        worth = discard_worth(analysis, card) + (0 if analysis.left_over >> card & 1 else 100)
        if worth < least:
            best, least = card, worth
    return int(DISCARDS + best)


@kernel
def _stop_laying(analysis: Struct, work: Struct) -> int:
    if analysis.discardable:
        return _discard(analysis, work)
    return int(ENDING if analysis.turn_moves >> END & 1 else DRAWING)


@inlined
def _must_lay(analysis: Struct) -> bool:
    return bool(analysis.turn_moves | analysis.discardable == 0)


@kernel
def _lay_most(analysis: Struct, work: Struct) -> int:
    find_best_laying(analysis, work)
    return int(PLAYS + lsb(analysis.best_laying if analysis.best_laying else analysis.playable))


@kernel
def greedy(analysis: Struct, work: Struct) -> int:
    if analysis.turn_moves >> TAKE & 1:
        return int(TAKING)
    return _lay_most(analysis, work) if analysis.playable else _stop_laying(analysis, work)


@inlined
def cost_of_laying(card: int, more: int, helped: int) -> int:
    return 15 * more + helped + 150 * (card == JOKER)


@kernel
def _lay_little(analysis: Struct, work: Struct) -> int:
    """The card that begins or completes the shortest laying, and helps the others least."""
    cards, best, least = analysis.playable, 0, 100_000
    for card in each(cards):
        more, laying = companions(analysis, card, work)
        melds, halves = help_given(analysis, laying)
        cost = cost_of_laying(card, more, melds + halves)
        if cost < least:
            best, least = card, cost
    return int(PLAYS + best)


@kernel
def fewest_of_others(seen: Struct) -> int:
    fewest = 127
    for offset in range(1, seen.players):
        fewest = min(fewest, seen.hand_sizes[offset])
    return fewest


@kernel
def rescuers(seen: Struct) -> int:
    """The players still to pass who would lose a blocked game, and so will lay to avert it."""
    fewest, found = min(fewest_of_others(seen), seen.hand_sizes[0]), 0
    for offset in range(1, seen.players - seen.passes):
        found += seen.hand_sizes[offset] > fewest
    return found if fewest >= _FEW_CARDS else 0


@kernel
def top_discard(seen: Struct) -> int:
    return marked(seen.top_discard) % CARDS  # A joker if there is none.


@kernel
def _in_the_endgame(analysis: Struct, seen: Struct, work: Struct) -> int:
    """With the stock empty, leave it to the last player who can to avert a blocked game."""
    held, fewest = size_of(analysis.hand), fewest_of_others(seen)
    if not seen.has_laid and (held < fewest or rescuers(seen)):
        return _NO_LAYING
    if fewest < _FEW_CARDS and can_get_down_to(analysis, fewest, work):
        return _lay_most(analysis, work)
    if seen.has_laid:
        go_on = fewest < held and can_get_down_to(analysis, fewest, work)
    else:  # A hand that is far from going out settles for a shared win.
        go_on = held > fewest or can_get_down_to(analysis, _HOPEFUL_LEFT_OVER, work)
    return LAY_LITTLE if go_on else _NO_LAYING


@kernel
def _wants_top_discard(analysis: Struct, seen: Struct, work: Struct) -> bool:
    """Taking it buys a discard without a draw, which is worth no card of the hand."""
    top = top_discard(seen)
    if goes_out_with(analysis, top, work):
        return True
    return not analysis.points and fits_alone(analysis, top, work)


@kernel
def intention(analysis: Struct, seen: Struct, work: Struct) -> int:
    """The heuristic's move, or LAY_LITTLE, for which the card is still to be chosen."""
    if analysis.turn_moves >> TAKE & 1 and _wants_top_discard(analysis, seen, work):
        return int(TAKING)
    if not analysis.playable:
        return _stop_laying(analysis, work)
    if whole_hand_fits(analysis, work):
        return int(PLAYS + lsb(analysis.playable))
    if seen.discard_pile:
        find_best_laying(analysis, work)
        if size_of(analysis.hand) - analysis.most <= 1:
            return _lay_most(analysis, work)
    elif seen.stock_size == 0 and (seen.has_laid or not seen.has_drawn):
        action = _in_the_endgame(analysis, seen, work)
        if action != _NO_LAYING:
            return action
    return LAY_LITTLE if _must_lay(analysis) else _stop_laying(analysis, work)


@kernel
def heuristic(analysis: Struct, seen: Struct, work: Struct) -> int:
    action = intention(analysis, seen, work)
    return _lay_little(analysis, work) if action == LAY_LITTLE else action


@entry
def choose(
    hoard: bool, observations: Array, masks: Array, analyses: Array, works: Array, actions: Array
) -> None:
    analysis, work = analyses[0], works[0]
    for row in range(len(actions)):
        seen = as_observation(observations[row])
        read(analysis, seen, work)
        for action in range(masks.shape[1]):
            if masks[row, action]:
                allow(analysis, action)
        actions[row] = heuristic(analysis, seen, work) if hoard else greedy(analysis, work)

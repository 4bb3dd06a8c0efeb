"""The hand-written players of Robbers' Rummy.

Whether a player can go out depends on the table and the hand together, so laying a card does
nothing for that, and helps everybody else. The heuristic therefore hoards: it lays when the whole
hand fits, or as little as it takes to hold the fewest cards when the game is about to be blocked.
"""

from rummy_agents.robbers.reading import (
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
from rummy_env._core.boards import CARDS, JOKER, size_of
from rummy_env._core.jit import Array, Struct, count, entry, inlined, kernel, lowest
from rummy_env.robbers.actions import DISCARD, DRAW, END, FIRST_ACTION, PLAY, TAKE, TURN
from rummy_env.robbers.observation import as_observation
from rummy_env.robbers.windows import CLOSE

PLAYS, DISCARDS = FIRST_ACTION[PLAY], FIRST_ACTION[DISCARD]
DRAWING, ENDING, TAKING = (FIRST_ACTION[TURN] + move for move in (DRAW, END, TAKE))
_NO_LAYING, LAY_LITTLE = -1, -2
_FEW_CARDS = 4  # With fewer, a player is about to go out or has nothing to lay.
_HOPEFUL_LEFT_OVER = 7


@kernel
def discard_worth(reading: Struct, card: int) -> int:
    """How much the hand would miss the card, for what lies around it."""
    if card == JOKER:
        return 1000
    neighbours = count(CLOSE[card] & (reading.hand.once | reading.table.once)) - 1
    copies = (reading.hand.twice | reading.table.once) >> card & 1
    playable = reading.playable >> card & 1
    return int(2 * outs(reading, card) + neighbours - 4 * copies + 6 * playable)


@kernel
def _discard(reading: Struct, work: Struct) -> int:
    find_best_laying(reading, work)
    cards, best, least = reading.discardable, 0, 10_000
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        worth = discard_worth(reading, card) + (0 if reading.left_over >> card & 1 else 100)
        if worth < least:
            best, least = card, worth
    return int(DISCARDS + best)


@kernel
def _stop_laying(reading: Struct, work: Struct) -> int:
    if reading.discardable:
        return _discard(reading, work)
    return int(ENDING if reading.turn_moves >> END & 1 else DRAWING)


@inlined
def _must_lay(reading: Struct) -> bool:
    return bool(reading.turn_moves | reading.discardable == 0)


@kernel
def _lay_most(reading: Struct, work: Struct) -> int:
    find_best_laying(reading, work)
    return int(PLAYS + lowest(reading.best_laying if reading.best_laying else reading.playable))


@kernel
def greedy(reading: Struct, work: Struct) -> int:
    if reading.turn_moves >> TAKE & 1:
        return int(TAKING)
    return _lay_most(reading, work) if reading.playable else _stop_laying(reading, work)


@inlined
def cost_of_laying(reading: Struct, card: int, more: int, laying: int) -> int:
    melds, halves = help_given(reading, laying)
    return 15 * more + melds + halves + 150 * (card == JOKER)


@kernel
def _lay_little(reading: Struct, work: Struct) -> int:
    """The card that begins or completes the shortest laying, and helps the others least."""
    cards, best, least = reading.playable, 0, 100_000
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        more, laying = companions(reading, card, work)
        cost = cost_of_laying(reading, card, more, laying)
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
    for card in range(CARDS):
        if seen.top_discard[card]:
            return card
    return JOKER


@kernel
def _in_the_endgame(reading: Struct, seen: Struct, work: Struct) -> int:
    """With the stock empty, leave it to the last player who can to avert a blocked game."""
    held, fewest = size_of(reading.hand), fewest_of_others(seen)
    if not seen.has_laid and (held < fewest or rescuers(seen)):
        return _NO_LAYING
    if fewest < _FEW_CARDS and can_get_down_to(reading, fewest, work):
        return _lay_most(reading, work)
    if seen.has_laid:
        go_on = fewest < held and can_get_down_to(reading, fewest, work)
    else:  # A hand that is far from going out settles for a shared win.
        go_on = held > fewest or can_get_down_to(reading, _HOPEFUL_LEFT_OVER, work)
    return LAY_LITTLE if go_on else _NO_LAYING


@kernel
def _wants_top_discard(reading: Struct, seen: Struct, work: Struct) -> bool:
    """Taking it buys a discard without a draw, which is worth no card of the hand."""
    top = top_discard(seen)
    if goes_out_with(reading, top, work):
        return True
    return not reading.points and fits_alone(reading, top, work)


@kernel
def intention(reading: Struct, seen: Struct, work: Struct) -> int:
    """The heuristic's move, or LAY_LITTLE, for which the card is still to be chosen."""
    if reading.turn_moves >> TAKE & 1 and _wants_top_discard(reading, seen, work):
        return int(TAKING)
    if not reading.playable:
        return _stop_laying(reading, work)
    if whole_hand_fits(reading, work):
        return int(PLAYS + lowest(reading.playable))
    if seen.discard_pile:
        find_best_laying(reading, work)
        if size_of(reading.hand) - reading.most <= 1:
            return _lay_most(reading, work)
    elif seen.stock_size == 0 and (seen.has_laid or not seen.has_drawn):
        action = _in_the_endgame(reading, seen, work)
        if action != _NO_LAYING:
            return action
    return LAY_LITTLE if _must_lay(reading) else _stop_laying(reading, work)


@kernel
def heuristic(reading: Struct, seen: Struct, work: Struct) -> int:
    action = intention(reading, seen, work)
    return _lay_little(reading, work) if action == LAY_LITTLE else action


@entry
def choose(
    hoard: bool, observations: Array, masks: Array, readings: Array, works: Array, actions: Array
) -> None:
    reading, work = readings[0], works[0]
    for row in range(len(actions)):
        seen = as_observation(observations[row])
        read(reading, seen, work)
        for action in range(masks.shape[1]):
            if masks[row, action]:
                allow(reading, action)
        actions[row] = heuristic(reading, seen, work) if hoard else greedy(reading, work)

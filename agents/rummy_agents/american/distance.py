"""How far a hand of Double Rummy is from going out, counted from the rules alone.

A *part* is held cards that make a meld or extend one, or would with one more card. Parts that share
no card make a *cover*. A cover's *need* is the cards that must still be drawn: those its parts
lack, and one for each further place, except that a held card can begin each further three.
"""

import numpy as np

from rummy_agents.networks.inputs import columns
from rummy_env.american.lookahead import list_items
from rummy_env.american.mask import layoffs
from rummy_env.american.moves import penalty_of
from rummy_env.american.state import HAND_SIZE, cards_of, is_run
from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Struct, each, inlined, kernel, lsb, popcount

WHOLE_HAND = bits.JOKER
"""In place of a discard: the hand as it is."""
FAR = HAND_SIZE + 2
_MOST_PARTS = 160  # Beyond the reach of real hands; a made-up one loses its further parts.


OUTLOOK = np.dtype(
    [
        ("need", "i8"),  # The least of any cover,
        ("covers", "i8"),  # how many covers have it,
        ("wanted", "i8"),  # the cards that would lower it,
        ("wanted_next", "i8"),  # and those that would help a cover that needs one more.
        ("deadwood", "i8"),  # The fewest natural cards that can be left now, times 256, plus their
        ("points", "i8"),  # penalty; and the most opening points that can be laid now.
    ]
)
_PART = np.dtype(columns("held lacks wanted ends points meld", "i8"))
_COVER = np.dtype(columns("once twice places lacks wanted ends points melds next", "i8"))

DISTANCE = np.dtype(
    [
        ("parts", _PART, _MOST_PARTS),
        ("covers", _COVER, HAND_SIZE + 3),
        ("after", OUTLOOK, WHOLE_HAND + 1),  # By the card discarded.
        ("ahead", "i8"),  # 0 leaves out all that needs a draw: only deadwood and points are found.
    ]
)


@kernel
def _list_parts(game: Struct, work: Struct, ahead: int, parts: np.ndarray) -> int:
    hand, size = game.hands[0], 0
    jokers, hand.jokers = hand.jokers, max(hand.jokers, ahead)
    items = list_items(game, work)
    hand.jokers = jokers
    for item in range(items):
        whole, meld = work.item_cards[item], work.item_meld[item]
        held, wanted, ends = whole & hand.once, whole & ~hand.once, 0
        if meld and is_run(game.melds[lsb(meld)]):
            whole |= cards_of(game.melds[lsb(meld)])
        is_new_three = not meld and popcount(whole) == 3
        if not held or (wanted & ~(bits.up(whole) & bits.down(whole)) and not is_new_three):
            continue  # A card lacking at an end is a further place of the shorter meld.
        if popcount(bits.ranks_of(whole)) > 1:
            above, below = bits.run_ends(whole)
            ends = above | below
        elif is_new_three:
            ends = bits.ranks_of(whole) * bits.ACES & ~whole
        index = 0 if wanted else size
        while index < size and not (
            parts[index].held == held
            and parts[index].meld == meld
            and parts[index].lacks == popcount(wanted)
        ):
            index += 1
        if index == size and size < _MOST_PARTS:
            part, size = parts[index], size + 1
            part.held, part.meld, part.lacks = held, meld, popcount(wanted)
            part.wanted = part.ends = part.points = 0
        if index < size:
            parts[index].wanted |= wanted
            parts[index].ends |= ends
            parts[index].points = max(parts[index].points, work.item_points[item])
    return size


@inlined
def _note(to: Struct, need: int, wanted: int) -> None:
    if need < to.need:
        to.wanted_next = to.wanted if need + 1 == to.need else 0
        to.need, to.covers, to.wanted = need, 0, 0
    if need == to.need:
        to.covers, to.wanted = to.covers + 1, to.wanted | wanted
    elif need == to.need + 1:
        to.wanted_next |= wanted


@kernel
def _credit(cover: Struct, kept: int, jokers: int, discards: int, distance: Struct) -> None:
    """Count a cover for the hand of `kept` cards that each of `discards` leaves."""
    places = max(kept - cover.places, 0)
    need = max(cover.lacks + places - places // 3 - jokers, 0)
    wanted = cover.wanted | (cover.ends if places % 3 else 0)
    for card in each(discards):
        to = distance.after[card]
        once, twice = bits.without(cover.once, cover.twice, 1 << card & bits.DECK)
        if distance.ahead and need <= to.need + 1:
            _note(to, need, wanted | (bits.partners(once) if places >= 2 else 0))
        if cover.lacks <= jokers:
            left = (popcount(once) + popcount(twice)) << 8
            to.deadwood = min(to.deadwood, left + penalty_of(once, 0) + penalty_of(twice, 0))
            to.points = max(to.points, cover.points)


@kernel
def measure(game: Struct, work: Struct, discards: int, distance: Struct) -> None:
    """Fill `after` for seat 0's hand without each natural card of `discards`, or for WHOLE_HAND."""
    hand, size = game.hands[0], _list_parts(game, work, distance.ahead, distance.parts)
    for card in each(discards):
        to = distance.after[card]
        to.need, to.deadwood = FAR, FAR << 8
        to.covers = to.wanted = to.wanted_next = to.points = 0
    whole = discards & 1 << WHOLE_HAND
    kept = bits.size_of(hand) - (not whole)
    cover, (runs, sets, _) = distance.covers[0], layoffs(game)
    cover.once, cover.twice, cover.ends = hand.once, hand.twice, runs | sets
    cover.places = cover.lacks = cover.wanted = cover.points = cover.melds = cover.next = depth = 0
    _credit(cover, kept, hand.jokers, discards, distance)
    while depth >= 0:
        cover = distance.covers[depth]
        if cover.next == size:
            depth -= 1
            continue
        part, cover.next = distance.parts[cover.next], cover.next + 1
        places = cover.places + popcount(part.held) + part.lacks
        if part.held & ~cover.once or part.meld & cover.melds or places > kept + 1:
            continue
        if not distance.ahead and cover.lacks + part.lacks > hand.jokers:
            continue
        depth += 1
        more = distance.covers[depth]
        more.once, more.twice = bits.without(cover.once, cover.twice, part.held)
        more.places, more.lacks, more.next = places, cover.lacks + part.lacks, cover.next - 1
        more.wanted, more.ends = cover.wanted | part.wanted, cover.ends | part.ends
        more.points, more.melds = cover.points + part.points, cover.melds | part.meld
        # A cover with no card to spare goes out whatever is said to be discarded.
        spare = more.once if more.once or more.lacks > hand.jokers else bits.DECK
        _credit(more, kept, hand.jokers, discards & (spare | whole), distance)

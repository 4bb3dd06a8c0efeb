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
from rummy_env.kernels.jit import Struct, inlined, kernel, lsb, popcount

WHOLE_HAND = bits.JOKER
"""In place of a discard: the hand as it is."""
FAR = HAND_SIZE + 2
_MOST_PARTS = 160  # Beyond the reach of real hands; a made-up one loses its further parts.
_DEEPEST = HAND_SIZE + 3
_LANES = 16
"""Each possible discard has a *lane*. Loops over all lanes become a few vector instructions."""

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
_PART = np.dtype(columns("held lacks places wanted ends points meld", "i8"))
_COVER = np.dtype(
    [
        *columns("once twice places lacks wanted ends points melds next count", "i8"),
        ("fitting", "u8", _MOST_PARTS),  # The `count` parts that could join it.
    ]
)
_TALLY = np.dtype([(name, "i8", _LANES) for name in ("covers", "wanted", "spare")])
"""Of the covers with one need: their number, the cards they want, and those that seek a partner."""

DISTANCE = np.dtype(
    [
        ("tallies", _TALLY, FAR + 2),  # By need.
        *((name, "i8", _LANES) for name in ("discard", "shed", "deadwood", "points")),
        ("parts", _PART, _MOST_PARTS),
        ("covers", _COVER, _DEEPEST),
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
            part.places = popcount(held) + part.lacks
            part.wanted = part.ends = part.points = 0
        if index < size:
            parts[index].wanted |= wanted
            parts[index].ends |= ends
            parts[index].points = max(parts[index].points, work.item_points[item])
    return size


@inlined
def _deadwood(board: int) -> int:
    return (popcount(board) << 8) + penalty_of(board, 0)


@inlined
def _credit(cover: Struct, kept: int, jokers: int, discards: int, distance: Struct) -> None:
    """Count a cover for the hand of `kept` cards that each of `discards` leaves."""
    once, twice, points = cover.once, cover.twice, cover.points
    if distance.ahead:
        places = max(kept - cover.places, 0)
        tally = distance.tallies[min(max(cover.lacks + places - places // 3 - jokers, 0), FAR)]
        wanted, seeks = cover.wanted | cover.ends * (places % 3 > 0), -int(places >= 2)
        for lane in range(_LANES):
            discard = distance.discard[lane]
            counts = -int(discard & discards != 0)
            tally.covers[lane] -= counts
            tally.wanted[lane] |= wanted & counts
            tally.spare[lane] |= (once & ~discard | twice) & seeks & counts
    if cover.lacks <= jokers:
        whole = _deadwood(once) + _deadwood(twice)
        for lane in range(_LANES):
            discard = distance.discard[lane]
            left = whole - distance.shed[lane] * (discard & once != 0)
            counts = discard & discards != 0
            distance.deadwood[lane] = min(distance.deadwood[lane], left if counts else FAR << 8)
            distance.points[lane] = max(distance.points[lane], points if counts else 0)


@inlined
def _begin(discards: int, distance: Struct) -> None:
    for lane in range(_LANES):
        discard = discards & -discards
        discards ^= discard
        distance.discard[lane], distance.shed[lane] = discard, _deadwood(discard & bits.DECK)
        distance.deadwood[lane], distance.points[lane] = FAR << 8, 0
    for need in range(FAR + 2 if distance.ahead else 0):
        tally = distance.tallies[need]
        for lane in range(_LANES):
            tally.covers[lane] = tally.wanted[lane] = tally.spare[lane] = 0


@inlined
def _conclude(lane: int, distance: Struct) -> None:
    to = distance.after[lsb(distance.discard[lane])]
    to.deadwood, to.points = distance.deadwood[lane], distance.points[lane]
    to.need, to.covers, to.wanted, to.wanted_next = FAR, 0, 0, 0
    if distance.ahead:
        for need in range(FAR, -1, -1):
            to.need = need if distance.tallies[need].covers[lane] else to.need
        least, further = distance.tallies[to.need], distance.tallies[to.need + 1]
        to.covers = least.covers[lane]
        to.wanted = least.wanted[lane] | bits.partners(least.spare[lane])
        to.wanted_next = further.wanted[lane] | bits.partners(further.spare[lane])


@inlined
def _fits(part: Struct, cover: Struct, most_places: int, most_lacks: int) -> bool:
    """Written without a branch, since the processor could not foresee the outcome."""
    is_free = (part.held & ~cover.once | part.meld & cover.melds) == 0
    has_room = cover.places + part.places <= most_places
    return bool(is_free & has_room & (cover.lacks + part.lacks <= most_lacks))


@kernel
def measure(game: Struct, work: Struct, discards: int, distance: Struct) -> None:
    """Fill `after` for seat 0's hand without each natural card of `discards`, or for WHOLE_HAND."""
    hand, size = game.hands[0], _list_parts(game, work, distance.ahead, distance.parts)
    whole, jokers = discards & 1 << WHOLE_HAND, int(hand.jokers)
    kept, most_lacks = bits.size_of(hand) - (not whole), _DEEPEST if distance.ahead else jokers
    _begin(discards, distance)
    cover, (runs, sets, _) = distance.covers[0], layoffs(game)
    cover.once, cover.twice, cover.ends = hand.once, hand.twice, runs | sets
    cover.places = cover.lacks = cover.wanted = cover.points = cover.melds = cover.next = 0
    count = depth = 0
    for index in range(size):
        cover.fitting[count] = index
        count += _fits(distance.parts[index], cover, kept + 1, most_lacks)
    cover.count = count
    _credit(cover, kept, jokers, discards, distance)

    while depth >= 0:
        cover = distance.covers[depth]
        if cover.next == cover.count:
            depth -= 1
            continue
        part, more = distance.parts[cover.fitting[cover.next]], distance.covers[depth + 1]
        more.once, more.twice = bits.without(cover.once, cover.twice, part.held)
        more.places = cover.places + part.places
        more.lacks, more.points = cover.lacks + part.lacks, cover.points + part.points
        more.wanted, more.ends = cover.wanted | part.wanted, cover.ends | part.ends
        more.melds, count = cover.melds | part.meld, 0
        for place in range(cover.next, cover.count):  # With two packs, a part may come twice.
            more.fitting[count] = index = cover.fitting[place]
            count += _fits(distance.parts[index], more, kept + 1, most_lacks)
        more.next, more.count = 0, count
        cover.next += 1
        depth += count > 0
        # A cover with no card to spare goes out whatever is said to be discarded.
        spare = more.once if more.once or more.lacks > jokers else bits.DECK
        _credit(more, kept, jokers, discards & (spare | whole), distance)

    for lane in range(min(popcount(discards), _LANES)):
        _conclude(lane, distance)

"""Melds that the table is known to have lain in, as a guide to a hurried search.

A laying leaves most melds alone. So each node knows which of the guide's melds are still whole. The
search goes on with a card that those leave out, and ends when there is none. Any melds will do for
a guide: they change how soon an answer is found and which, never whether there is one.
"""

from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Struct, each, inlined, kernel, lsb, popcount
from rummy_env.robbers.solver.cores import NO_JOKER, WAIVE, WINDOW
from rummy_env.robbers.solver.scratch import GUIDE_MELDS
from rummy_env.robbers.solver.solution import room_in


@inlined
def drop_guide(guide: Struct) -> None:
    whole = guide.whole
    whole.melds = whole.once = whole.twice = whole.jokers = guide.rooms = 0


@kernel
def follow_answer(work: Struct) -> None:
    """Make the last answer the guide."""
    guide, count = work.guide, min(work.meld_count, GUIDE_MELDS)
    once = twice = rooms = jokers = with_jokers = 0
    for index in range(count):
        meld, wild = work.melds[index], work.wilds[index]
        guide.naturals[index], guide.wilds[index] = meld ^ wild, wild
        for card in each(meld ^ wild):
            guide.holders[card, once >> card & 1] = index
        with_jokers |= (wild != 0) << index
        once, twice = bits.together(once, twice, meld ^ wild)
        rooms, jokers = rooms | room_in(meld), jokers + popcount(wild)
    whole, guide.rooms, guide.with_jokers = guide.whole, rooms, with_jokers
    whole.melds, whole.once, whole.twice, whole.jokers = (1 << count) - 1, once, twice, jokers


@inlined
def left_out(guide: Struct, before: Struct, node: Struct) -> int:
    """Drop the melds that have lost a card or a joker. Return the cards that then need a place."""
    at, whole = node.at, node.whole
    melds, once, twice, jokers = before.melds, before.once, before.twice, before.jokers
    gone = once & ~at.may.once | twice & ~at.may.twice
    while gone or jokers > max(at.may_jokers, 0):
        if gone:
            first, second = guide.holders[lsb(gone), 0], guide.holders[lsb(gone), 1]
            index = int(first if melds >> first & 1 else second)
        else:
            index = lsb(melds & guide.with_jokers)
        melds, jokers = melds ^ 1 << index, jokers - popcount(guide.wilds[index])
        once, twice = bits.without(once, twice, guide.naturals[index])
        gone = once & ~at.may.once | twice & ~at.may.twice
    whole.melds, whole.once, whole.twice, whole.jokers = melds, once, twice, jokers
    return int(at.must.once & ~once | at.must.twice & ~twice)


@inlined
def keep_melds(work: Struct, node: Struct, loose: int) -> bool:
    """List the whole melds in `kept`, and say whether the loose cards could be added to them."""
    twice = node.at.must.twice & ~node.whole.once
    for index in each(node.whole.melds):
        meld = work.guide.naturals[index] | work.guide.wilds[index]
        added = room_in(meld) & loose if loose else 0
        loose, twice = bits.without(loose, twice, added)
        work.kept[index] = meld | added
    return loose == 0


@inlined
def gentle_first(node: Struct) -> None:
    """Put first the options that leave the whole melds whole."""
    spare = node.at.may.once & ~node.whole.once | node.at.may.twice & ~node.whole.twice
    gentle = 0
    for option in range(WAIVE):
        gentle |= (WINDOW[node.card, option] & ~spare == 0) << option
    gentle &= node.options >> NO_JOKER
    node.options ^= gentle << NO_JOKER | gentle

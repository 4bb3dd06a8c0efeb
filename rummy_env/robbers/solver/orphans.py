"""What the search can tell at sight: which cards have a meld, and whether the others are too many.

An *orphan* is a card that must be placed and has no meld without a joker.
"""

from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Struct, each, inlined, kernel, lsb, popcount
from rummy_env.robbers.solver import cores


@inlined
def price(work: Struct, board: int) -> int:
    return bits.face_value(board) if work.by_value else popcount(board)


@inlined
def supports(at: Struct) -> tuple[int, int, int]:
    """The cards that can be placed without a joker: at all, in two ways, and twice over."""
    may = at.may.once
    above, below, second = bits.up(may), bits.down(may), bits.across(may)
    third = bits.across(second)
    fourth = bits.across(third)
    top, middle = above & (bits.up(above) | at.over.once), above & below
    bottom = below & (bits.down(below) | at.under.once)
    runs, sets = top | middle | bottom, second & third | (second | third) & fourth
    two_ways = middle & (top | bottom) | runs & sets | second & third & fourth

    doubles = at.may.twice & bits.DECK
    second_2 = bits.across(doubles)
    third_2 = bits.across(second_2)
    two_runs = top & bottom | (top | bottom) & middle & (bits.up(doubles) | bits.down(doubles))
    above_2, below_2 = bits.up(doubles), bits.down(doubles)
    two_runs |= top & above_2 | bottom & below_2 | above_2 & below_2
    two_sets = sets & (second_2 | third_2 | bits.across(third_2))
    return runs | sets, two_ways, runs & sets | two_runs | two_sets


@kernel
def _most_saved(work: Struct, at: Struct, orphans: int) -> int:
    """An upper bound on the price of the orphans that the jokers can place.

    One joker helps orphans within five ranks of one suit, or of one rank.
    """
    best = 0
    for card in each(orphans if at.may_jokers else 0):
        in_run = price(work, orphans & bits.run_of(card, 5))
        saved = max(in_run, price(work, orphans >> card << card & bits.ACES << card % bits.RANKS))
        best = max(best, saved)
    return int(at.may_jokers * best)


@inlined
def too_many_orphans(work: Struct, node: Struct, orphans: int) -> bool:
    """Orphans need a joker or a waiver. Those out of each other's reach cannot share a joker."""
    at = node.at
    lonely = orphans & ~(bits.partners(at.may.once) | at.over.once | at.under.once)
    stuck, wanting, jokers = 0, 0, at.may_jokers
    bound = orphans & ~at.waivable.once if at.slack else orphans
    while bound:
        card = lsb(bits.prefer(bound, lonely))
        jokers -= 1 + (lonely >> card & 1)
        stuck |= 1 << card
        wanting |= cores.CLOSE[card] & ~(at.may.twice if at.must.twice >> card & 1 else at.may.once)
        if jokers < 0:
            work.blame[card] += 1
            node.stuck, node.wanting = stuck, wanting
            return True
        bound &= ~cores.REACH[card]

    excess = price(work, orphans) - at.slack if at.slack else 0
    if excess <= 0:
        return False
    node.stuck = orphans
    node.wanting = bits.partners(orphans) & ~at.may.once
    node.wanting |= bits.partners(orphans & at.must.twice) & ~at.may.twice
    return excess > _most_saved(work, at, orphans & ~lonely if at.may_jokers == 1 else orphans)

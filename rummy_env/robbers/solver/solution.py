"""Turning a path of the search into melds, and making sure that spare jokers have room."""

from rummy_env.kernels.bitboards import ACES, beside, down, partners, ranks_of, together, up
from rummy_env.kernels.jit import Struct, each, inlined, kernel, popcount
from rummy_env.robbers.solver.cores import FREES, OVER, UNDER, WAIVE, WINDOW
from rummy_env.robbers.solver.scratch import assign, copy_position, subtract


@inlined
def is_set(meld: int) -> bool:
    return meld & meld >> 1 == 0


@inlined
def room_in(meld: int) -> int:
    """The cards that could be added to the meld."""
    return (ranks_of(meld) * ACES if is_set(meld) else beside(meld)) & ~meld


@inlined
def _attach_pair(work: Struct, depth: int, pair: Struct) -> None:
    """Add the two cards of an `OVER` or `UNDER` option to a core that ends next to them."""
    cards, index = pair.naturals | pair.wild, 0
    inner = cards ^ 1 << pair.card
    end = down(inner) if pair.option == OVER else up(inner)
    for level in range(depth):
        core = work.nodes[level]
        if core.option < OVER:
            fits = FREES[core.card, core.option] & inner and WINDOW[core.card, core.option] & end
            if fits and not work.melds[index] & inner:
                work.melds[index] |= cards
                work.wilds[index] |= pair.wild
                return
            index += 1


@inlined
def _jokers_have_room(work: Struct, free: int) -> bool:
    """A run takes any jokers. A set of three takes one, and a set of four splits to take two.

    One joker also makes a new meld with two `free` cards: those in no core.
    """
    left = work.left
    if left.must_jokers == 0 or left.may_jokers >= 3:
        return True
    threes = 0
    for index in range(work.meld_count):
        if not is_set(work.melds[index]):
            return True
        threes += popcount(work.melds[index]) == 3
    if left.may_jokers == 2 and (threes < work.meld_count or left.may.once):
        return True
    pair = free & partners(free)
    return bool(left.must_jokers <= threes or (left.must_jokers == 1 and pair))


@inlined
def _add_kept_melds(work: Struct, kept: int, melds: int) -> int:
    left, once, twice, jokers = work.left, 0, 0, 0
    for index in each(kept):
        wild = work.guide.wilds[index]
        work.melds[melds], work.wilds[melds] = work.kept[index], wild
        once, twice = together(once, twice, work.kept[index] ^ wild)
        melds, jokers = melds + 1, jokers + popcount(wild)
    for cards in (once, twice):
        subtract(work, left.must, left.must, cards)
        subtract(work, left.may, left.may, cards)
    left.must_jokers, left.may_jokers = max(left.must_jokers - jokers, 0), left.may_jokers - jokers
    return melds


@kernel
def write_answer(work: Struct, depth: int, kept: int) -> bool:
    """Fill the answer's fields from a path and some `kept` melds, which place every natural card.

    Return whether the jokers that must be melded and were not needed have room.
    """
    left = work.left
    copy_position(left, work.nodes[depth].at)
    owed = left.must  # The cards that were to be simply added, and that no core has used since.
    assign(owed, work.nodes[0].at.must)
    melds = 0
    for level in range(depth):
        node = work.nodes[level]
        subtract(work, owed, owed, 1 << node.card if node.option == WAIVE else node.naturals)
        if node.option < OVER:
            work.melds[melds], work.wilds[melds] = node.naturals | node.wild, node.wild
            melds += 1
        elif node.option <= UNDER:
            _attach_pair(work, level, node)

    melds = _add_kept_melds(work, kept, melds)
    index, free = 0, left.may.once
    for level in range(depth):
        node = work.nodes[level]
        if node.option < OVER:
            added = FREES[node.card, node.option] & owed.once & ~work.melds[index]
            work.melds[index] |= added
            subtract(work, owed, owed, added)
            subtract(work, left.may, left.may, added)
            index += 1
    work.meld_count, work.spare_jokers = melds, left.must_jokers
    return _jokers_have_room(work, free)

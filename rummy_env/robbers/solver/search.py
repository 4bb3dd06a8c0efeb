"""The quick way to an answer: can these cards, with some of those, all lie in melds?

A depth-first search picks a card that needs a place and tries each core through it (`cores`).
A core uses a joker only for a card that is not available: a joker and the card it stands for can
always change places, and a joker left over is given room at the end (`solution`).

A table usually fails in one corner, and every way of melding the rest would repeat that failure.
So a failure carries its reasons: the search jumps back over choices that had no part in them, and
remembers them (`nogoods`). A search that runs long starts again with the cards that failed most.

The order of the search decides how the built-in agents play, so it must stay as it is. Only a
*hurried* search may differ: it follows a `guide`, and saves jokers that are tied.
"""

from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Struct, each, inlined, kernel, lsb, popcount
from rummy_env.robbers.solver import cores, guide, nogoods
from rummy_env.robbers.solver.orphans import price, supports, too_many_orphans
from rummy_env.robbers.solver.scratch import (
    EFFORT_OF_A_NODE,
    NO,
    UNDECIDED,
    YES,
    add,
    copy_position,
    subtract,
)
from rummy_env.robbers.solver.solution import write_answer

_FIRST_BUDGET = 64
_ANYTHING = -1  # When a spare joker has no room, any choice may be to blame.


@inlined
def _most_blamed(work: Struct, cards: int, easy: int) -> int:
    best, best_score = 0, -1
    for card in each(cards):
        score = (work.blame[card] + 1) * (1 if easy >> card & 1 else 3)
        if score > best_score:
            best, best_score = card, score
    return best


@inlined
def _options(work: Struct, at: Struct, card: int) -> int:
    """The options that can be afforded, in the rows for no joker, for one and for two."""
    slots = (at.over.once >> card & 1) << cores.OVER | (at.under.once >> card & 1) << cores.UNDER
    options = 0
    for option in range(cores.WAIVE):
        options |= 1 << option + popcount(cores.WINDOW[card, option] & ~at.may.once) * cores.OPTIONS
    rows = (1 << cores.OVER) - 1 | slots
    affordable = rows if at.may_jokers == 0 else rows | rows << cores.OPTIONS
    if at.may_jokers >= 2:  # One card and two jokers are better off as a run than as a set.
        affordable |= (1 << cores.FIRST_SET) - 1 << 2 * cores.OPTIONS
    options &= affordable
    if at.waivable.once >> card & 1 and price(work, 1 << card) <= at.slack:
        options |= 1 << cores.WAIVE
    return options << cores.NO_JOKER


@inlined
def _open(work: Struct, depth: int, learned: bool) -> int:
    """Choose the node's card and list its options, unless the node is decided at sight."""
    node, guided = work.nodes[depth], work.hurried and work.pin_count + work.core_count == 0
    at = node.at
    loose = cards = at.must.once
    supported, easy, twice_over = supports(at)
    orphans = cards & ~supported | at.must.twice & bits.DECK & ~twice_over
    if orphans and too_many_orphans(work, node, orphans):
        return NO
    kept = 0
    if guided and cards:
        before = work.nodes[depth - 1].whole if depth else work.guide.whole
        loose, kept = guide.left_out(work.guide, before, node), node.whole.melds
    if cards == 0 or (
        kept and loose & ~work.guide.rooms == 0 and guide.keep_melds(work, node, loose)
    ):
        if write_answer(work, depth, kept):
            return YES
        if cards == 0:
            node.stuck = node.wanting = _ANYTHING
            return NO

    cards = bits.prefer(cards, orphans)
    if guided:  # Best is a card with only one way that is left out, or else is near.
        cards = bits.prefer(cards, bits.prefer(loose | node.near & ~easy, loose & ~easy))
        node.card = _most_blamed(work, bits.prefer(cards, ~easy), easy)
    elif learned:
        node.card = _most_blamed(work, cards, easy)
    else:
        node.card = lsb(bits.prefer(bits.prefer(cards, node.near), ~easy))
    if nogoods.recall(work, node):
        return NO
    node.options = _options(work, at, node.card)
    node.stuck, node.wanting = 1 << node.card, cores.CLOSE[node.card] & ~at.may.once
    if guided:
        guide.gentle_first(node)
    if work.hurried and at.may_jokers > 0:
        nogoods.save_joker(work, node)
    return UNDECIDED if node.options else NO


@inlined
def _try_next_option(work: Struct, node: Struct, child: Struct) -> None:
    card, option = node.card, lsb(node.options) & cores.OPTIONS - 1
    node.options &= node.options - 1
    at, after = node.at, child.at
    window = cores.WINDOW[card, option]
    naturals = window & at.may.once
    node.option, node.naturals, node.wild = option, naturals, window ^ naturals
    child.near = node.near | cores.NEAR[card, option]

    # The inner card of a pair was freed when the run was placed.
    placed = 1 << card if option >= cores.OVER else naturals | cores.FREES[card, option]
    subtract(work, after.must, at.must, placed)
    subtract(work, after.may, at.may, naturals)
    if option < cores.OVER:
        add(work, after.over, at.over, cores.PUTS_OVER[card, option])
        add(work, after.under, at.under, cores.PUTS_UNDER[card, option])
    else:
        subtract(work, after.over, at.over, (option == cores.OVER) << card)
        subtract(work, after.under, at.under, (option == cores.UNDER) << card)
    subtract(work, after.waivable, at.waivable, (option == cores.WAIVE) << card)
    after.slack = at.slack - (price(work, 1 << card) if option == cores.WAIVE else 0)
    after.must_jokers = max(at.must_jokers - popcount(node.wild), 0)
    after.may_jokers = at.may_jokers - popcount(node.wild)


@inlined
def _place_given_cores(work: Struct) -> bool:
    for level in range(work.core_count):
        node = work.nodes[level]
        node.card = work.cores[level] // cores.OPTIONS
        node.options = 1 << work.cores[level] % cores.OPTIONS
        _try_next_option(work, node, work.nodes[level + 1])
    return bool(work.nodes[work.core_count].at.may_jokers >= 0)


@inlined
def _jump_back(work: Struct, depth: int) -> int:
    """From a failed node, go back to the last choice that is to blame and has another option."""
    stuck, wanting = work.nodes[depth].stuck, work.nodes[depth].wanting
    for level in range(depth - 1, work.core_count - 1, -1):
        node = work.nodes[level]
        used_up = node.naturals & wanting or node.wild or node.option == cores.WAIVE
        if used_up or (node.option >= cores.OVER and stuck >> node.card & 1):
            node.stuck |= stuck
            node.wanting |= wanting
            if work.hurried and node.wild and node.naturals & wanting == 0:
                nogoods.tie_joker(work, work.nodes[level + 1].at, stuck, wanting)
                nogoods.save_joker(work, node)
            if node.options:
                return level
            stuck, wanting = node.stuck, node.wanting
            work.blame[node.card] += 1
            if wanting != _ANYTHING:
                nogoods.remember(work, node)
    return -1


@kernel
def search(work: Struct, at: Struct) -> int:
    """Whether the position can be melded, unless `work.limit` is reached first."""
    copy_position(work.nodes[0].at, at)
    work.nodes[0].near = work.focus
    work.effort += EFFORT_OF_A_NODE // 4
    if at.slack < 0 or not _place_given_cores(work):
        return NO
    depth = work.core_count
    budget = nodes_left = _FIRST_BUDGET << 4 * work.hurried
    while work.effort < work.limit:
        work.effort += EFFORT_OF_A_NODE
        found = _open(work, depth, budget > _FIRST_BUDGET)
        if found == YES:
            return YES
        if found == NO:
            depth = _jump_back(work, depth)
            if depth < 0:
                return NO

        nodes_left -= 1
        if nodes_left:
            _try_next_option(work, work.nodes[depth], work.nodes[depth + 1])
            depth += 1
        else:
            budget = nodes_left = 2 * budget
            depth = work.core_count
    return UNDECIDED

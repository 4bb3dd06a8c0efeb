"""The exact table solver: can these cards, with some of those, all lie in melds?

A depth-first search picks a card that needs a place and tries each core through it (`cores`).
A core uses a joker only for a card that is not available: a joker and the card it stands for can
always change places, and a joker left over is given room at the end (`solution`).

A table usually fails in one corner, and every way of melding the rest would repeat that failure.
So a failure carries its reasons: the search jumps back over choices that had no part in them, and
remembers them (`nogoods`). A search that runs long starts again with the cards that failed most.
"""

from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Struct, each, inlined, kernel, lsb, popcount
from rummy_env.robbers.solver import cores
from rummy_env.robbers.solver.nogoods import forget_nogoods, recall, remember
from rummy_env.robbers.solver.scratch import add, copy_position, subtract
from rummy_env.robbers.solver.solution import write_answer

_FIRST_BUDGET = 64
_ANYTHING = -1  # When a spare joker has no room, any choice may be to blame.


@kernel
def forget(work: Struct) -> None:
    """Begin afresh, so that the solutions found do not depend on earlier questions."""
    forget_nogoods(work)
    work.by_value = work.pin_count = work.core_count = 0
    for card in range(bits.NATURALS):
        work.blame[card] = 0


@inlined
def price(work: Struct, board: int) -> int:
    return bits.face_value(board) if work.by_value else popcount(board)


@inlined
def _supports(at: Struct) -> tuple[int, int, int]:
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
def _too_many_orphans(work: Struct, node: Struct, orphans: int) -> bool:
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
    """The options that can be afforded, in rows of bits: with no joker, with one, with two."""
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
    return options


@inlined
def _open(work: Struct, node: Struct, learned: bool) -> bool:
    """Choose the node's card and list its options, unless the node fails at sight."""
    at = node.at
    cards = at.must.once
    supported, easy, twice_over = _supports(at)
    orphans = cards & ~supported | at.must.twice & bits.DECK & ~twice_over
    if orphans and _too_many_orphans(work, node, orphans):
        return False
    cards = bits.prefer(cards, orphans)
    if learned:
        node.card = _most_blamed(work, cards, easy)
    else:
        node.card = lsb(bits.prefer(bits.prefer(cards, node.near), ~easy))
    if recall(work, node):
        return False
    node.options = _options(work, at, node.card)
    node.stuck, node.wanting = 1 << node.card, cores.CLOSE[node.card] & ~at.may.once
    return bool(node.options != 0)


@inlined
def _try_next_option(work: Struct, node: Struct, child: Struct) -> None:
    card, option = node.card, lsb(node.options) % cores.OPTIONS
    node.options &= node.options - 1
    at, after = node.at, child.at
    window = cores.WINDOW[card, option]
    naturals = window & at.may.once
    node.option, node.naturals, node.wild = option, naturals, window ^ naturals
    child.near = node.near | cores.CLOSE[card] | bits.partners(window)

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
            if node.options:
                return level
            stuck, wanting = node.stuck, node.wanting
            work.blame[node.card] += 1
            if wanting != _ANYTHING:
                remember(work, node)
    return -1


@kernel
def solve(work: Struct, at: Struct) -> bool:
    """Whether the position can be melded. If so, the answer's fields of `work` say how."""
    copy_position(work.nodes[0].at, at)
    work.nodes[0].near = work.focus
    if at.slack < 0 or not _place_given_cores(work):
        return False
    depth = work.core_count
    budget = nodes_left = _FIRST_BUDGET
    while True:
        node, learned = work.nodes[depth], budget > _FIRST_BUDGET
        if node.at.must.once == 0:
            if write_answer(work, depth):
                return True
            node.stuck = node.wanting = _ANYTHING
        if node.at.must.once == 0 or not _open(work, node, learned):
            depth = _jump_back(work, depth)
            if depth < 0:
                return False

        nodes_left -= 1
        if nodes_left:
            _try_next_option(work, work.nodes[depth], work.nodes[depth + 1])
            depth += 1
        else:
            budget = nodes_left = 2 * budget
            depth = work.core_count

"""The exact table solver: can these cards, with some of those, all lie in melds?

A depth-first search picks a card that needs a place and tries each core through it (`windows`).
A core uses a joker only for a card that is not available: a joker and the card it stands for can
always change places, and a joker left over is given room at the end (`answer`).

A table usually fails in one corner, and every way of melding the rest would repeat that failure.
So a failure carries its reasons: the search jumps back over choices that had no part in them, and
remembers them (`nogoods`). A search that runs long starts again with the cards that failed most.
"""

from rummy_env._core.boards import (
    ACES,
    DECK,
    NATURALS,
    RANKS,
    across,
    down,
    face_value,
    partners,
    run_of,
    up,
)
from rummy_env._core.jit import Struct, count, inlined, kernel, lowest
from rummy_env.robbers.answer import write_answer
from rummy_env.robbers.nogoods import forget_nogoods, recall, remember
from rummy_env.robbers.windows import (
    CLOSE,
    FIRST_SET,
    FREES,
    OPTIONS,
    OVER,
    PUTS_OVER,
    PUTS_UNDER,
    REACH,
    UNDER,
    WAIVE,
    WINDOW,
)
from rummy_env.robbers.work import add, copy_position, subtract

_FIRST_BUDGET = 64
_ANYTHING = -1  # When a spare joker has no room, any choice may be to blame.


@kernel
def forget(work: Struct) -> None:
    """Begin afresh, so that the solutions found do not depend on earlier questions."""
    forget_nogoods(work)
    work.by_value = work.pin_count = work.core_count = 0
    for card in range(NATURALS):
        work.blame[card] = 0


@inlined
def price(work: Struct, board: int) -> int:
    return face_value(board) if work.by_value else count(board)


@inlined
def _supports(at: Struct) -> tuple[int, int, int]:
    """The cards that can be placed without a joker: at all, in two ways, and twice over."""
    may = at.may.once
    above, below, second = up(may), down(may), across(may)
    third = across(second)
    fourth = across(third)
    top, middle, bottom = (
        above & (up(above) | at.over.once),
        above & below,
        below & (down(below) | at.under.once),
    )
    runs, sets = top | middle | bottom, second & third | (second | third) & fourth
    two_ways = middle & (top | bottom) | runs & sets | second & third & fourth

    doubles = at.may.twice & DECK
    second_2 = across(doubles)
    third_2 = across(second_2)
    two_runs = top & bottom | (top | bottom) & middle & (up(doubles) | down(doubles))
    two_runs |= top & up(doubles) | bottom & down(doubles) | up(doubles) & down(doubles)
    two_sets = sets & (second_2 | third_2 | across(third_2))
    return runs | sets, two_ways, runs & sets | two_runs | two_sets


@kernel
def _most_saved(work: Struct, at: Struct, orphans: int) -> int:
    """An upper bound on the price of the orphans that the jokers can place.

    One joker helps orphans within five ranks of one suit, or of one rank.
    """
    best = 0
    rest = orphans if at.may_jokers else 0
    while rest:
        card = lowest(rest)
        rest &= rest - 1
        in_run = price(work, orphans & run_of(card, 5))
        saved = max(in_run, price(work, (rest | 1 << card) & ACES << card % RANKS))
        best = max(best, saved)
    return int(at.may_jokers * best)


@inlined
def _too_many_orphans(work: Struct, node: Struct, orphans: int) -> bool:
    """Orphans need a joker or a waiver. Those out of each other's reach cannot share a joker."""
    at = node.at
    lonely = orphans & ~(partners(at.may.once) | at.over.once | at.under.once)
    stuck, wanting, jokers = 0, 0, at.may_jokers
    bound = orphans & ~at.waivable.once if at.slack else orphans
    while bound:
        card = lowest(_prefer(bound, lonely))
        jokers -= 1 + (lonely >> card & 1)
        stuck |= 1 << card
        wanting |= CLOSE[card] & ~(at.may.twice if at.must.twice >> card & 1 else at.may.once)
        if jokers < 0:
            work.blame[card] += 1
            node.stuck, node.wanting = stuck, wanting
            return True
        bound &= ~REACH[card]

    excess = price(work, orphans) - at.slack if at.slack else 0
    if excess <= 0:
        return False
    node.stuck = orphans
    node.wanting = partners(orphans) & ~at.may.once
    node.wanting |= partners(orphans & at.must.twice) & ~at.may.twice
    return excess > _most_saved(work, at, orphans & ~lonely if at.may_jokers == 1 else orphans)


@inlined
def _most_blamed(work: Struct, cards: int, easy: int) -> int:
    best, best_score = 0, -1
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        score = (work.blame[card] + 1) * (1 if easy >> card & 1 else 3)
        if score > best_score:
            best, best_score = card, score
    return best


@inlined
def _prefer(cards: int, better: int) -> int:
    return cards & better if cards & better else cards


@inlined
def _options(work: Struct, at: Struct, card: int) -> int:
    """The options that can be afforded, in rows of bits: with no joker, with one, with two."""
    slots = (at.over.once >> card & 1) << OVER | (at.under.once >> card & 1) << UNDER
    options = 0
    for option in range(WAIVE):
        options |= 1 << option + count(WINDOW[card, option] & ~at.may.once) * OPTIONS
    rows = (1 << OVER) - 1 | slots
    affordable = rows if at.may_jokers == 0 else rows | rows << OPTIONS
    if at.may_jokers >= 2:  # One card and two jokers are better off as a run than as a set.
        affordable |= (1 << FIRST_SET) - 1 << 2 * OPTIONS
    options &= affordable
    if at.waivable.once >> card & 1 and price(work, 1 << card) <= at.slack:
        options |= 1 << WAIVE
    return options


@inlined
def _open(work: Struct, node: Struct, learned: bool) -> bool:
    """Choose the node's card and list its options, unless the node fails at sight."""
    at = node.at
    cards = at.must.once
    supported, easy, twice_over = _supports(at)
    orphans = cards & ~supported | at.must.twice & DECK & ~twice_over
    if orphans and _too_many_orphans(work, node, orphans):
        return False
    cards = _prefer(cards, orphans)
    if learned:
        node.card = _most_blamed(work, cards, easy)
    else:
        node.card = lowest(_prefer(_prefer(cards, node.near), ~easy))
    if recall(work, node):
        return False
    node.options = _options(work, at, node.card)
    node.stuck, node.wanting = 1 << node.card, CLOSE[node.card] & ~at.may.once
    return bool(node.options != 0)


@inlined
def _try_next_option(work: Struct, node: Struct, child: Struct) -> None:
    card, option = node.card, lowest(node.options) % OPTIONS
    node.options &= node.options - 1
    at, after = node.at, child.at
    window = WINDOW[card, option]
    naturals = window & at.may.once
    node.option, node.naturals, node.wild = option, naturals, window ^ naturals
    child.near = node.near | CLOSE[card] | partners(window)

    # The inner card of a pair was freed when the run was placed.
    placed = 1 << card if option >= OVER else naturals | FREES[card, option]
    subtract(work, after.must, at.must, placed)
    subtract(work, after.may, at.may, naturals)
    if option < OVER:
        add(work, after.over, at.over, PUTS_OVER[card, option])
        add(work, after.under, at.under, PUTS_UNDER[card, option])
    else:
        subtract(work, after.over, at.over, (option == OVER) << card)
        subtract(work, after.under, at.under, (option == UNDER) << card)
    subtract(work, after.waivable, at.waivable, (option == WAIVE) << card)
    after.slack = at.slack - (price(work, 1 << card) if option == WAIVE else 0)
    after.must_jokers = max(at.must_jokers - count(node.wild), 0)
    after.may_jokers = at.may_jokers - count(node.wild)


@inlined
def _place_given_cores(work: Struct) -> bool:
    for level in range(work.core_count):
        node = work.nodes[level]
        node.card, node.options = work.cores[level] // OPTIONS, 1 << work.cores[level] % OPTIONS
        _try_next_option(work, node, work.nodes[level + 1])
    return bool(work.nodes[work.core_count].at.may_jokers >= 0)


@inlined
def _jump_back(work: Struct, depth: int) -> int:
    """From a failed node, go back to the last choice that is to blame and has another option."""
    stuck, wanting = work.nodes[depth].stuck, work.nodes[depth].wanting
    for level in range(depth - 1, work.core_count - 1, -1):
        node = work.nodes[level]
        used_up = node.naturals & wanting or node.wild or node.option == WAIVE
        if used_up or (node.option >= OVER and stuck >> node.card & 1):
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

"""The exact table solver: can these cards, with some of those, all lie in melds?

A depth-first search picks a card that needs a place and tries each core through it (`windows`).
A core uses a joker only for a card that is not available: a joker and the card it stands for can
always change places, and a joker left over is given room at the end (`answer`).

A table usually fails in one corner, and every way of melding the rest would repeat that failure.
So a failure carries its *conflict*, the cards for want of which it happened, and the search jumps
back over choices that used none of them. A search that runs long starts again with the cards that
failed most, and from then on remembers its failures.
"""

from rummy_env._core.boards import (
    DECK,
    NATURALS,
    across,
    down,
    face_value,
    partners,
    up,
)
from rummy_env._core.jit import Struct, count, inlined, kernel, lowest
from rummy_env.robbers.answer import write_answer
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
from rummy_env.robbers.work import MEMO_SIZE, add, copy_position, subtract

_FIRST_BUDGET = 64
_OPEN = 0
_FAILED = 1 << NATURALS  # Makes every conflict differ from `_OPEN`.
_NO_ROOM = -1  # The conflict of a spare joker: any choice may be to blame.


@kernel
def forget(work: Struct) -> None:
    """Begin afresh, so that the solutions found do not depend on earlier questions."""
    work.era += 1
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


@inlined
def _judge_orphans(work: Struct, at: Struct, orphans: int) -> int:
    """Orphans need a joker or a waiver. Those out of each other's reach cannot share a joker."""
    lonely = orphans & ~(partners(at.may.once) | at.over.once | at.under.once)
    conflict, jokers = _FAILED, at.may_jokers
    bound = orphans & ~at.waivable.once if at.slack else orphans
    while bound:
        card = lowest(lonely & bound if lonely & bound else bound)
        jokers -= 1 + (lonely >> card & 1)
        conflict |= CLOSE[card] & ~at.may.once | 1 << card
        if at.must.twice >> card & 1:
            conflict |= CLOSE[card] & ~at.may.twice
        if jokers < 0:
            work.blame[card] += 1
            return conflict
        bound &= ~REACH[card]
    if at.slack and at.may_jokers < 2:
        hopeless = lonely if at.may_jokers else orphans
        if price(work, hopeless) > at.slack:
            return _FAILED | (hopeless | partners(hopeless)) & ~at.may.twice | hopeless
    return _OPEN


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
def _same(one: Struct, other: Struct, kinds: int) -> bool:
    return bool((one.once ^ other.once) & kinds | (one.twice ^ other.twice) & (kinds | ~DECK) == 0)


@inlined
def _memo_entry(work: Struct, at: Struct, useful: int) -> Struct:
    must = at.must.once
    mixed = at.slack * 64 + at.may_jokers
    for part in (
        must,
        at.must.twice,
        at.may.once & useful,
        at.may.twice & useful,
        (at.over.once ^ at.under.once * 3) & must,
    ):
        mixed = (mixed ^ mixed >> 31 ^ part) * 0x2545F4914F6CDD1D
    return work.memo[mixed >> 40 & MEMO_SIZE - 1]


@kernel
def _recall(work: Struct, at: Struct) -> int:
    """The conflict of an earlier failure that differs only in cards of no use, or `_OPEN`."""
    must = at.must.once
    useful = must | partners(must)
    entry = _memo_entry(work, at, useful)
    old = entry.at
    same = entry.era == work.era and old.slack == at.slack and old.may_jokers == at.may_jokers
    same = same and _same(old.must, at.must, DECK) and _same(old.may, at.may, useful)
    same = same and _same(old.over, at.over, must) and _same(old.under, at.under, must)
    return int(entry.conflict) if same and _same(old.waivable, at.waivable, must) else _OPEN


@kernel
def _remember(work: Struct, at: Struct, conflict: int) -> None:
    entry = _memo_entry(work, at, at.must.once | partners(at.must.once))
    copy_position(entry.at, at)
    entry.era, entry.conflict = work.era, conflict


@inlined
def _examine(work: Struct, node: Struct, learned: bool) -> int:
    """The conflict of a node that fails at sight. Otherwise choose its card and options."""
    at = node.at
    cards = at.must.once
    supported, easy, twice_over = _supports(at)
    orphans = cards & ~supported
    orphans |= at.must.twice & DECK & ~twice_over
    if orphans:
        conflict = _judge_orphans(work, at, orphans)
        if conflict:
            return conflict
        cards = orphans
    if at.slack:
        cards = _prefer(cards, ~at.waivable.once)
    if learned:
        conflict = _recall(work, at)
        if conflict:
            return conflict
        card = _most_blamed(work, cards, easy)
    else:
        card = lowest(_prefer(_prefer(cards, node.near), ~easy))
    node.card, node.options = card, _options(work, at, card)
    node.conflict = _FAILED | CLOSE[card] & ~at.may.once | 1 << card
    return _OPEN if node.options else int(node.conflict)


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


@kernel
def solve(work: Struct, at: Struct) -> bool:
    """Whether the position can be melded. If so, the answer's fields of `work` say how."""
    copy_position(work.nodes[0].at, at)
    work.nodes[0].near = work.focus
    if at.slack < 0 or not _place_given_cores(work):
        return False
    depth = root = work.core_count
    budget = nodes_left = _FIRST_BUDGET
    while True:
        work.node_count += 1
        learned = budget > _FIRST_BUDGET
        if work.nodes[depth].at.must.once:
            conflict = _examine(work, work.nodes[depth], learned)
        elif write_answer(work, depth):
            return True
        else:
            conflict = _NO_ROOM

        while conflict:
            depth -= 1
            if depth < root:
                return False
            node = work.nodes[depth]
            if node.naturals & conflict or node.wild or node.option == WAIVE:
                node.conflict |= conflict
                if node.options:
                    break
                conflict = node.conflict
                work.blame[node.card] += 1
                if learned and conflict != _NO_ROOM:
                    _remember(work, node.at, conflict)

        nodes_left -= 1
        if nodes_left:
            _try_next_option(work, work.nodes[depth], work.nodes[depth + 1])
            depth += 1
        else:
            budget = nodes_left = budget + budget // 2
            depth = root
            for card in range(NATURALS):
                work.blame[card] >>= 1

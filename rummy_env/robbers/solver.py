"""The exact table solver: can these cards, with some of those, all lie in melds?

A depth-first search picks a card that must be placed and tries each window through it. A window
uses a joker only for a card that is not available: a joker and the card it stands for can always
change places, and a joker left over is then placed at the end (`_jokers_land`).

Failures are remembered. A search that runs long starts again with the cards that failed most, as
a table usually fails in one corner, and every way of melding the rest would repeat that failure.
"""

from rummy_env._core.boards import (
    ACES,
    NATURALS,
    RANKS,
    across,
    completers,
    down,
    face_value,
    partners,
    up,
    without,
)
from rummy_env._core.jit import Struct, count, inlined, kernel, lowest
from rummy_env.robbers.state import MEMO_SIZE
from rummy_env.robbers.windows import CLOSE, ENDS, HIGH_ACE, REACH, WINDOWS, WINDOWS_OF_A_CARD

_FAILED, _SOLVED, _OPEN = range(3)
_TAKES_ONE, _TAKES_TWO, _TAKES_ANY = 1, 2, 3
_KEEP_CARD = 3 * WINDOWS_OF_A_CARD  # The last option: an optional card stays in the hand.
_FIRST_BUDGET, _FIRST_MEMO_SIZE = 64, 256


@kernel
def forget(work: Struct) -> None:
    """Begin afresh, so that the solutions found do not depend on earlier questions."""
    work.era += 1
    work.pin_era += 1
    work.memo_mask = _FIRST_MEMO_SIZE - 1
    work.by_value = False
    for card in range(NATURALS):
        work.blame[card] = 0


@inlined
def is_set(meld: int) -> bool:
    return meld & ~(ACES << lowest(meld) % RANKS) == 0


@inlined
def worth(work: Struct, board: int) -> int:
    return face_value(board) if work.by_value else count(board)


@inlined
def optional_cards(at: Struct) -> tuple[int, int]:
    """The natural cards that may be melded and need not be, as two boards."""
    once = at.may_once & ~at.must_once | at.may_twice & ~at.must_twice
    return once, at.may_twice & ~at.must_once


@inlined
def _pinned(work: Struct, pins: int) -> int:
    """The cards that pins stand for, with high aces above bit 51."""
    board = 0
    while pins:
        board |= 1 << work.pinned[lowest(pins)]
        pins &= pins - 1
    return board


@inlined
def _jokers_land(node: Struct) -> bool:
    """Whether the jokers that must still be melded find a place, once all else has one."""
    at = node.at
    if at.must_jokers == 0 or at.may_jokers >= 3:
        return True
    if at.may_jokers == 2 and (node.room & _TAKES_TWO or at.may_once):
        return True
    pair = at.may_once & partners(at.may_once)
    return bool(at.must_jokers == 1 and (node.room & _TAKES_ONE or pair))


@inlined
def _room_after(room: int, meld: int) -> int:
    """A run takes any jokers. A set of three takes one; a set of four splits to take two."""
    if not is_set(meld):
        return _TAKES_ANY
    if count(meld) == 4 or room & _TAKES_ONE:
        return room | _TAKES_TWO
    return room | _TAKES_ONE


@inlined
def _jokers_needed(orphans: int, may: int) -> int:
    """A lower bound: orphans out of each other's reach cannot share a joker."""
    lonely = orphans & ~partners(may)
    needed = 0
    while orphans:
        card = lowest(lonely if lonely else orphans)
        needed += 2 if lonely else 1
        orphans &= ~REACH[card]
        lonely &= orphans
    return needed


@inlined
def _has_two_melds(may: int) -> int:
    """The cards that make a meld of three with `may` in two ways or more."""
    above, below, second = up(may), down(may), across(may)
    third = across(second)
    fourth = across(third)
    middle = above & below
    high, low = above & up(above), below & down(below)
    sets = second & third | (second | third) & fourth
    return middle & (high | low) | (middle | high | low) & sets | second & third & fourth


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
def _choose_card(work: Struct, node: Struct, cards: int, may: int, learned: bool) -> int:
    """The card most likely to fail: one with few melds, close to what has changed."""
    easy = _has_two_melds(may)
    if learned:
        return _most_blamed(work, cards, easy)
    near = cards & node.near
    cards = near if near else cards
    return lowest(cards & ~easy if cards & ~easy else cards)


@inlined
def _options(card: int, wanted: int, may: int, jokers: int) -> int:
    """The windows worth trying, in three rows of bits: with no joker, with one, with more."""
    options = 0
    for index in range(WINDOWS_OF_A_CARD):
        lacking = count(WINDOWS[card, index] & ~may)
        useful = (lacking <= jokers) & (ENDS[card, index] & ~wanted == 0)
        options |= useful << index + min(lacking, 2) * WINDOWS_OF_A_CARD
    if card < HIGH_ACE:  # One card and two jokers are better off as a run than as a set.
        options &= ~(0b111000 << 2 * WINDOWS_OF_A_CARD)
    return options


@inlined
def _memo(work: Struct, node: Struct, store: bool) -> bool:
    """Look the node up among the failures, or add it to them."""
    at = node.at
    may_once, may_twice, room = at.may_once, at.may_twice, node.room
    if at.must_jokers == 0:
        room = _TAKES_ANY
    if room == _TAKES_ANY and at.points <= 0 and at.pins == 0:
        relevant = at.must_once | partners(at.must_once)  # No window holds any other card.
        may_once &= relevant
        may_twice &= relevant
    rest = work.era << 17 | room << 15 | at.must_jokers << 12 | at.may_jokers << 9
    rest |= max(at.points, 0) << 1 | (work.by_value and at.points > 0)
    if at.pins:  # Boards leave their top bits free.
        rest = ~(rest & (1 << 17) - 1 | work.pin_era << 17)
        may_once |= (at.pins & 0x7F) << NATURALS
        may_twice |= (at.pins >> 7) << NATURALS
    mixed = (at.must_once * 0x2545F4914F6CDD1D + at.must_twice) * 0x2545F4914F6CDD1D + may_once
    mixed = ((mixed ^ mixed >> 29) * 0x2545F4914F6CDD1D + may_twice + rest) * 0x2545F4914F6CDD1D
    entry = work.memo[mixed >> 44 & work.memo_mask]
    if store:
        entry.must_once, entry.must_twice = at.must_once, at.must_twice
        entry.may_once, entry.may_twice, entry.rest = may_once, may_twice, rest
    return bool(
        entry.rest == rest
        and entry.must_once == at.must_once
        and entry.must_twice == at.must_twice
        and entry.may_once == may_once
        and entry.may_twice == may_twice
    )


@inlined
def _examine(work: Struct, node: Struct, learned: bool) -> int:
    """Judge a new node and, if it is open, choose its card and list that card's options."""
    at = node.at
    pinned = _pinned(work, at.pins)
    must, may = at.must_once | pinned, at.may_once | pinned
    if pinned >> HIGH_ACE:
        node.card = HIGH_ACE + lowest(pinned >> HIGH_ACE)
        ace = 1 << (node.card - HIGH_ACE) * RANKS
        node.options = _options(node.card, may, may | ace, at.may_jokers)
        return _OPEN

    wanted = may if at.points > 0 else must
    if wanted == 0:
        return _SOLVED if at.points <= 0 and _jokers_land(node) else _FAILED
    orphans = wanted & ~completers(may)
    if orphans & must and _jokers_needed(orphans & must, may) > at.may_jokers:
        work.blame[lowest(orphans & must)] += 1
        return _FAILED
    if at.points > 0:
        once, twice = optional_cards(at)
        if at.may_jokers < 2:
            hopeless = orphans & ~partners(may) if at.may_jokers else orphans
            once, twice, orphans = once & ~hopeless, twice & ~hopeless, orphans & ~hopeless
            wanted &= ~hopeless
        if worth(work, once) + worth(work, twice) < at.points:
            return _FAILED
    if _memo(work, node, False):
        return _FAILED

    cards = orphans & must if orphans & must else orphans if orphans else wanted
    node.card = _choose_card(work, node, cards, may, learned)
    node.options = _options(node.card, wanted, may, at.may_jokers)
    node.options |= (~must >> node.card & 1) << _KEEP_CARD
    return _OPEN


@inlined
def _use_pins(work: Struct, node: Struct, after: Struct) -> int:
    """Strike the pins that the node's meld places; return the cards that they provide."""
    provided = 0
    pins = node.at.pins
    while pins:
        pin = lowest(pins)
        pins &= pins - 1
        card = work.pinned[pin]
        if card >= HIGH_ACE:
            card = (card - HIGH_ACE) * RANKS if card == node.card else NATURALS
        elif card % RANKS == 0 and node.card >= HIGH_ACE:
            continue  # The ace of this meld is the high one.
        if (node.meld & ~provided) >> card & 1:
            provided |= 1 << card
            after.pins ^= 1 << pin
    return provided


@inlined
def _try_next_option(work: Struct, node: Struct, child: Struct) -> None:
    option = lowest(node.options)
    node.options &= node.options - 1
    at, after = node.at, child.at
    after.pins = at.pins
    if option == _KEEP_CARD:
        node.meld = node.wild = gain = 0
        naturals = 1 << node.card
        child.room, child.near = node.room, node.near | CLOSE[node.card]
    else:
        node.meld = WINDOWS[node.card, option % WINDOWS_OF_A_CARD]
        needed = node.meld & ~_use_pins(work, node, after)
        naturals = needed & at.may_once
        node.wild = needed ^ naturals
        gain = worth(work, naturals & ~at.must_once) if at.points > 0 else 0
        child.room, child.near = _room_after(node.room, node.meld), node.near | partners(node.meld)
    after.must_once, after.must_twice = without(at.must_once, at.must_twice, naturals)
    after.may_once, after.may_twice = without(at.may_once, at.may_twice, naturals)
    after.must_jokers = max(at.must_jokers - count(node.wild), 0)
    after.may_jokers = at.may_jokers - count(node.wild)
    after.points = at.points - gain


@inlined
def _write_answer(work: Struct, depth: int) -> None:
    left, leaf = work.left, work.nodes[depth].at
    left.once, left.twice, left.jokers = leaf.may_once, leaf.may_twice, leaf.may_jokers
    work.spare_jokers = leaf.must_jokers
    melds = 0
    for level in range(depth):
        node = work.nodes[level]
        if node.meld:
            work.melds[melds], work.wilds[melds] = node.meld, node.wild
            melds += 1
        else:
            left.twice |= left.once & 1 << node.card
            left.once |= 1 << node.card
    work.meld_count = melds


@inlined
def copy_position(to: Struct, at: Struct) -> None:
    to.must_once, to.must_twice, to.must_jokers = at.must_once, at.must_twice, at.must_jokers
    to.may_once, to.may_twice, to.may_jokers = at.may_once, at.may_twice, at.may_jokers
    to.points, to.pins = at.points, at.pins


@kernel
def solve(work: Struct, at: Struct) -> bool:
    """Whether the position can be melded. If so, the answer's fields of `work` say how."""
    root = work.nodes[0]
    copy_position(root.at, at)
    root.room, root.near = 0, work.focus
    budget = nodes_left = _FIRST_BUDGET
    depth = 0
    while True:
        work.node_count += 1
        verdict = _examine(work, work.nodes[depth], budget > _FIRST_BUDGET)
        if verdict == _SOLVED:
            _write_answer(work, depth)
            return True
        depth -= verdict == _FAILED
        while depth >= 0 and work.nodes[depth].options == 0:
            node = work.nodes[depth]
            _memo(work, node, True)
            work.blame[min(node.card, NATURALS - 1)] += 1
            depth -= 1
        if depth < 0:
            return False

        nodes_left -= 1
        if nodes_left == 0:
            budget = nodes_left = budget + budget // 2
            if budget > work.memo_mask:
                work.memo_mask = min(work.memo_mask * 4 + 3, MEMO_SIZE - 1)
            depth = 0
        else:
            _try_next_option(work, work.nodes[depth], work.nodes[depth + 1])
            depth += 1

"""Looking ahead within a turn: can the hand still reach the opening points, or go out?

The search chooses among *items*: whole new melds, and whole extensions of one meld on the table,
each a board of the cards it adds. An item uses a joker only for a card that the hand lacks. That
loses nothing, since a joker and the card it stands for can always change places.
"""

from rummy_env.american.melding import points_laid, points_to_open
from rummy_env.american.state import cards_of, is_run, room_in
from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Struct, each, inlined, kernel, popcount
from rummy_env.kernels.meld_generator import list_melds


@inlined
def _points_gained(game: Struct, before: int, after: int) -> int:
    if game.single_meld_opening:
        return points_to_open(game) if bits.meld_value(after) >= points_to_open(game) else 0
    return bits.meld_value(after) - bits.meld_value(before)


@kernel
def _list_extensions(game: Struct, index: int, work: Struct, items: int) -> int:
    """Append the ways in which the hand can grow one meld; return the new number of items."""
    meld, hand = game.melds[index], game.hands[game.player]
    before, start = cards_of(meld), items
    if is_run(meld):
        for below in range(bits.RANKS - meld.size + 1):
            first = bits.step_from(meld.first, -below)
            if popcount(bits.run_of(first, below) & ~hand.once) > hand.jokers:
                break
            for size in range(meld.size + max(below, 1), bits.RANKS + 1):
                added = bits.run_of(first, size) & ~before
                if popcount(added & ~hand.once) > hand.jokers:
                    break
                work.item_cards[items] = added
                items += 1
    else:
        for card in each(room_in(meld)[2] & (-1 if hand.jokers else hand.once)):
            work.item_cards[items] = 1 << card
            items += 1
    for item in range(start, items):
        after = before | work.item_cards[item] if is_run(meld) else bits.ACES << meld.first
        is_new = index >= game.old_melds
        work.item_points[item] = _points_gained(game, before, after) if is_new else 0
        work.item_meld[item] = 1 << index
    return items


@kernel
def list_items(game: Struct, work: Struct) -> int:
    """List all that the hand could put on the table; return the number of items."""
    hand = game.hands[game.player]
    items = list_melds(hand.once, int(hand.jokers), work.item_cards)
    for item in range(items):
        work.item_points[item] = _points_gained(game, 0, work.item_cards[item])
        work.item_meld[item] = 0
    for index in range(game.meld_count):
        items = _list_extensions(game, index, work, items)
    return items


@inlined
def _worth(once: int, twice: int) -> int:
    return bits.high_value(once) + bits.high_value(twice & once)


@kernel
def can_lay(game: Struct, work: Struct, items: int, points: int, cards: int) -> bool:
    """Whether some of the listed items together gain `points` and use `cards` cards."""
    hand = game.hands[game.player]
    useful = natural = most = 0  # The cards of any item, and of those that need no joker.
    for item in range(items):
        board = work.item_cards[item] if cards > 0 or work.item_points[item] else 0
        useful |= board
        natural |= 0 if board & ~hand.once else board
        most = max(most, work.item_points[item])
    # A king may lift the ace of a new meld; with a single meld, one card may bring all the points.
    bonus = (bits.HIGH_ACE_VALUE - 1) * (game.meld_count - game.old_melds)
    bonus += points if game.single_meld_opening else 0

    step = work.steps[0]
    step.once, step.twice, step.jokers = hand.once & useful, hand.twice & useful, hand.jokers
    step.points, step.cards = points, cards
    step.grown = step.next = depth = 0
    while depth >= 0:
        step = work.steps[depth]
        if step.points <= 0 and step.cards <= 0:
            return True
        # A joker is worth an ace at most, and brings one more item at most.
        at_best = min(
            _worth(step.once, step.twice) + bits.HIGH_ACE_VALUE * step.jokers,
            _worth(step.once & natural, step.twice) + most * step.jokers,
        )
        if bits.size_of(step) < step.cards or at_best + bonus < step.points:
            depth -= 1
            continue

        # The lowest card goes into an item or stays in the hand. Jokers alone come last.
        card = step.once & -step.once
        item = step.next
        while item < items and (
            work.item_cards[item] & card != card
            or work.item_meld[item] & step.grown
            or popcount(work.item_cards[item] & ~step.once) > step.jokers
            or (cards <= 0 and work.item_points[item] == 0)
        ):
            item += 1
        if item < items:
            step.next = item + 1
            depth += 1
            after, board = work.steps[depth], work.item_cards[item]
            after.once, after.twice = bits.without(step.once, step.twice, board)
            after.jokers = step.jokers - popcount(board & ~step.once)
            if after.jokers == 0:
                after.once, after.twice = after.once & natural, after.twice & natural
            after.grown = step.grown | work.item_meld[item]
            after.points = step.points - work.item_points[item]
            after.cards = step.cards - popcount(board)
            after.next = 0
        elif card:
            step.once, step.twice = bits.without(step.once, step.twice, card)
            step.next = 0
        else:
            depth -= 1
    return False


@inlined
def points_missing(game: Struct) -> int:
    """What the items must still gain for the player to open."""
    return points_to_open(game) - (0 if game.single_meld_opening else points_laid(game))


@inlined
def is_hopeless(game: Struct, for_runs: int, for_sets: int) -> bool:
    """A quick proof, which most hands allow, that a turn with no table play yet cannot finish.

    `for_runs` and `for_sets` are the cards that could join a meld on the table.
    """
    hand = game.hands[game.player]
    usable = bits.meldable(hand.once, hand.jokers)
    if _worth(usable, hand.twice) + bits.HIGH_ACE_VALUE * hand.jokers >= points_to_open(game):
        return False
    # The third card that is added to one end of a run would also lie in a meld of the hand.
    usable |= for_runs | for_sets | bits.beside(for_runs & (-1 if hand.jokers else hand.once))
    return popcount(hand.once & ~usable) + popcount(hand.twice & ~usable) > 1


@kernel
def can_finish(game: Struct, work: Struct) -> bool:
    """Whether a turn with table play can end well: opened (rule 3) or with a rummy (rule 6)."""
    all_but_one = bits.size_of(game.hands[game.player]) - 1
    if game.opened[game.player] or all_but_one <= 0:
        return True
    items = list_items(game, work)
    if not game.must_go_out and can_lay(game, work, items, points_missing(game), 0):
        return True
    return can_lay(game, work, items, 0, all_but_one)

"""From an observation back to a game, with the observer in seat 0, for the engine to work on.

Whatever the observation holds, the result fits the engine's arrays: impossible parts are left out.
"""

from rummy_env.american.actions import ADD_JOKER_TO_SET, FIRST_ACTION, GROUP_OF, SWAP
from rummy_env.american.mask import find_legal
from rummy_env.american.observation import RUNS_FROM_A_CARD, SETS_OF_A_RANK, as_observation
from rummy_env.american.state import DECK_SIZE, HAND_SIZE, MAX_MELDS, NO_CARD, shown_by
from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Array, Struct, each, inlined, kernel, lsb, popcount
from rummy_env.kernels.piles import LIVE

FULL_HAND = HAND_SIZE + 1
_MOST_SUSPECTS = 12


@inlined
def is_legal(game: Struct, action: int) -> bool:
    group = GROUP_OF[action]
    return bool(game.legal[group] >> action - FIRST_ACTION[group] & 1)


@kernel
def allowed(action: int, mask: Array) -> int:
    """The action if the mask has it, as it does in any real game; else the mask's first."""
    return action if mask[action] else bits.marked(mask)


@kernel
def _append_meld(game: Struct, first: int, size: int, suits: int, wild: int) -> None:
    if size >= 3 and game.meld_count < MAX_MELDS - 1:
        meld = game.melds[game.meld_count]
        meld.first, meld.size, meld.suits, meld.wild = first, size, suits, wild
        game.meld_count += 1


@kernel
def _read_melds(seen: Struct, game: Struct) -> None:
    game.meld_count = 0
    wild_once, wild_twice = bits.board_of(seen.run_jokers, 1), bits.board_of(seen.run_jokers, 2)
    for plane in range(RUNS_FROM_A_CARD):
        starts = bits.board_of(seen.runs[plane], 1)
        if not starts:
            break
        for first in each(starts):
            wild = bits.run_of(first, seen.runs[plane, first]) & wild_once
            wild_once, wild_twice = bits.without(wild_once, wild_twice, wild)
            _append_meld(
                game, first, seen.runs[plane, first], 0, wild >> first - first % bits.RANKS
            )
    for plane in range(SETS_OF_A_RANK):
        for rank in range(bits.RANKS):
            suits = 0
            for suit in range(bits.SUITS):
                suits |= seen.sets[plane, suit * bits.RANKS + rank] << suit
            size = popcount(suits) + seen.set_jokers[plane, rank]
            if suits and size <= bits.SUITS:
                _append_meld(game, rank, size, suits, 0)


@kernel
def _set_last(game: Struct, index: int) -> None:
    """Count one more meld as laid in this turn."""
    game.old_melds -= 1
    one, other = game.melds[index], game.melds[game.old_melds]
    one.first, other.first = other.first, one.first
    one.size, other.size = other.size, one.size
    one.suits, other.suits = other.suits, one.suits
    one.wild, other.wild = other.wild, one.wild


@kernel
def _find_new_melds(seen: Struct, game: Struct) -> None:
    """Find melds that add up to the cards of the unfinished opening, and put them last."""
    cards = bits.board_of(seen.opening_cards, 1)
    if not cards:
        return
    total = copies = suspects = 0
    for card in range(bits.NATURALS):
        total += seen.opening_cards[card] << card
        copies += seen.opening_cards[card]
    for index in range(game.meld_count):
        if not shown_by(game.melds[index]) & ~cards and popcount(suspects) < _MOST_SUSPECTS:
            suspects |= 1 << index
    subset = suspects
    while subset:
        left, copies_left = total, copies
        for index in range(game.meld_count):
            if subset >> index & 1:
                left -= shown_by(game.melds[index])
                copies_left -= popcount(shown_by(game.melds[index]))
        if left == 0 and copies_left == 0:
            break
        subset = (subset - 1) & suspects
    for index in range(game.meld_count - 1, -1, -1):
        if subset >> index & 1:
            _set_last(game, index)


@kernel
def _read_hands(seen: Struct, game: Struct) -> None:
    """The other hands get stand-in cards: only their number means anything."""
    hand = game.hands[0]
    bits.read_counts(hand, seen.hand)
    while bits.size_of(hand) > HAND_SIZE + game.has_drawn:
        bits.remove(hand, lsb(hand.once))
    for seat in range(game.players):
        game.opened[seat] = seen.opened[seat]
        bits.read_counts(game.known[seat], seen.known[seat])
        if seat:
            bits.empty(game.hands[seat])
            game.hands[seat].once = (1 << min(seen.hand_sizes[seat], FULL_HAND)) - 1


@kernel
def _read_piles(seen: Struct, game: Struct) -> None:
    """The discards with the right card on top, and the sizes of the stock."""
    top = bits.marked(seen.top_discard)
    size = recycled = 0
    for card in range(bits.CARDS):
        recycled += seen.recycled[card]
        # Writing both copies and then counting them spares a branch that is hard to predict.
        game.discards[min(size, DECK_SIZE - 1)] = game.discards[min(size + 1, DECK_SIZE - 1)] = card
        size += max(seen.discards[card] - (card == top), 0)
    size = min(size, DECK_SIZE - 1)
    game.discards[size] = top if top != NO_CARD else bits.JOKER
    game.discards_size = size + (top != NO_CARD)
    game.stock_size, game.refill_size = seen.stock_size, recycled


@kernel
def rebuild(row: Array, game: Struct, work: Struct) -> None:
    """Fill the game from an observation. An observer who is not on turn is about to draw."""
    seen = as_observation(row)
    game.status, game.player, game.turn = LIVE, 0, 0
    game.players, game.max_rounds = max(seen.players, 2), seen.rounds_left
    game.opening_points, game.single_meld_opening = seen.opening_points, seen.single_meld_opening
    game.reward_is_score = seen.reward_is_score
    game.has_drawn = seen.has_drawn != 0 and seen.to_move == 0
    _read_hands(seen, game)
    _read_piles(seen, game)
    _read_melds(seen, game)

    game.old_melds, game.taken, game.pending = game.meld_count, NO_CARD, 0
    game.was_opened, game.must_go_out = game.opened[0], False
    if game.has_drawn:
        game.was_opened, game.must_go_out = seen.was_opened, seen.must_go_out
        game.taken = bits.marked(seen.taken)
        _find_new_melds(seen, game)
        move = bits.marked(seen.pending_move)
        if move != NO_CARD:
            card = max(bits.marked(seen.pending_card), 0)
            card = card % bits.RANKS if SWAP + move == ADD_JOKER_TO_SET else card
            game.pending = FIRST_ACTION[SWAP + move] + card
    find_legal(game, work)

"""What the player on turn can tell of the others and of the unseen cards, from public facts."""

import numpy as np

from rummy_env.american.mask import layoffs
from rummy_env.american.state import DECK_SIZE, HAND_SIZE, JOKERS, jokers_in, shown_by, wild_cards
from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Struct, inlined, kernel, popcount

TYPICAL_PENALTY = 7.5
MOST_DANGER = 0.9

COUNTING = np.dtype(
    [
        ("unseen", bits.BAG),
        ("share", "f8"),  # The chance of drawing one particular unseen card.
        ("addable", "i8"),
        ("swappable", "i8"),
        ("known", "i8"),  # Cards known to be in another hand.
        ("next_melds", "i8"),  # Cards that meld with two known cards of the next player.
        ("next_pairs", "i8"),  # Cards that pair with one.
        ("rounds", "f8"),  # Draws from the stock so far, per player.
        ("danger", "f8"),  # The chance that somebody goes out before the player's next turn.
        ("next_danger", "f8"),  # The chance that the next player does.
        ("stakes", "f8"),  # The penalty that the other hands are likely to hold.
    ]
)


def _pairs(card: int) -> list[tuple[int, int]]:
    others = bits.other_suits(card)
    runs = [
        (bits.step_from(card, low), bits.step_from(card, high))
        for low, high in ((-2, -1), (-1, 1), (1, 2))
    ]
    return runs + [(others[n], others[n - 1]) for n in range(len(others))]


_PAIRS = np.array([_pairs(card) for card in range(bits.NATURALS)], np.int8)


@inlined
def copies_in(bag: Struct, board: int) -> int:
    """How many of the bag's natural cards are on the board."""
    return popcount(board & bag.once) + popcount(board & bag.twice)


@inlined
def live(counting: Struct, board: int) -> int:
    """How many unseen cards the board has, with the joker as bit 52."""
    unseen = counting.unseen
    jokers = int(unseen.jokers) * (board >> bits.JOKER & 1)
    return copies_in(unseen, board) + jokers


@kernel
def unseen_pairs(counting: Struct, card: int) -> int:
    """How many pairs of unseen natural cards would meld with a natural card."""
    once, twice, pairs = counting.unseen.once, counting.unseen.twice, 0
    for pair in range(_PAIRS.shape[1]):
        one, other = _PAIRS[card, pair, 0], _PAIRS[card, pair, 1]
        pairs += ((once >> one & 1) + (twice >> one & 1)) * (
            (once >> other & 1) + (twice >> other & 1)
        )
    return int(pairs)


@kernel
def _strike(unseen: Struct, board: int, jokers: int) -> None:
    unseen.once, unseen.twice = bits.without(unseen.once, unseen.twice, board)
    unseen.jokers = max(unseen.jokers - jokers, 0)


@kernel
def find_unseen(game: Struct, unseen: Struct) -> None:
    """The cards whose place the player on turn does not know."""
    unseen.once, unseen.twice, unseen.jokers = bits.DECK, bits.DECK, JOKERS
    for seat in range(game.players):
        bag = game.hands[seat] if seat == game.player else game.known[seat]
        _strike(unseen, bag.once, bag.jokers)
        _strike(unseen, bag.twice, 0)
    for index in range(game.meld_count):
        meld = game.melds[index]
        _strike(unseen, shown_by(meld) & ~wild_cards(meld), jokers_in(meld))
    for place in range(game.discards_size):
        bits.remove(unseen, game.discards[place])


@kernel
def danger_from(game: Struct, seat: int, counting: Struct, params: Struct) -> float:
    """The chance that a seat goes out in its next turn."""
    if game.opened[seat]:
        beyond = max(bits.size_of(game.hands[seat]) - 3, 0)
        chance = params.danger_open / (1 + params.danger_size * beyond)
    else:
        progress = counting.rounds + params.danger_known * bits.size_of(game.known[seat])
        chance = params.danger_closed * progress
    room = live(counting, counting.addable) * counting.share
    return float(min(chance * (1 + params.danger_room * room), MOST_DANGER))


@kernel
def look(game: Struct, counting: Struct, params: Struct) -> None:
    find_unseen(game, counting.unseen)
    counting.share = 1 / max(bits.size_of(counting.unseen), 1)
    runs, sets, counting.swappable = layoffs(game)
    counting.addable = runs | sets
    dealt = DECK_SIZE - 1 - HAND_SIZE * game.players
    drawn = dealt + game.refill_size - game.stock_size
    counting.rounds = max(drawn, 0) / game.players

    safety, counting.stakes, counting.known = 1.0, 0.0, 0
    for offset in range(1, game.players):
        seat = (game.player + offset) % game.players
        danger, known = danger_from(game, seat, counting, params), game.known[seat].once
        safety *= 1 - danger
        counting.stakes += TYPICAL_PENALTY * bits.size_of(game.hands[seat])
        counting.known |= known
        if offset == 1:
            counting.next_danger = danger
            counting.next_melds, counting.next_pairs = bits.completers(known), bits.partners(known)
    counting.danger = 1 - safety

"""What the player on turn can tell of the others and of the unseen cards, from public facts."""

import numpy as np

from rummy_env._core.boards import (
    BAG,
    DECK,
    JOKER,
    NATURALS,
    RANKS,
    SUITS,
    completers,
    partners,
    remove,
    shifted,
    size_of,
    without,
)
from rummy_env._core.jit import Struct, count, inlined, kernel
from rummy_env.american.mask import openings
from rummy_env.american.state import (
    DECK_SIZE,
    HAND_SIZE,
    JOKERS,
    cards_of,
    is_run,
    jokers_in,
    naturals_of_set,
    wild_cards,
)

TYPICAL_PENALTY = 7.5
MOST_DANGER = 0.9

SIGHT = np.dtype(
    [
        ("unseen", BAG),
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
    others = [(card + RANKS * suit) % NATURALS for suit in range(1, SUITS)]
    runs = [(shifted(card, low), shifted(card, high)) for low, high in ((-2, -1), (-1, 1), (1, 2))]
    return runs + [(others[n], others[n - 1]) for n in range(len(others))]


_PAIRS = np.array([_pairs(card) for card in range(NATURALS)], np.int8)


@inlined
def live(sight: Struct, board: int) -> int:
    """How many unseen cards the board has, with the joker as bit 52."""
    unseen = sight.unseen
    jokers = int(unseen.jokers) * (board >> JOKER & 1)
    return count(board & unseen.once) + count(board & unseen.twice) + jokers


@kernel
def unseen_pairs(sight: Struct, card: int) -> int:
    """How many pairs of unseen natural cards would meld with a natural card."""
    once, twice, pairs = sight.unseen.once, sight.unseen.twice, 0
    for pair in range(_PAIRS.shape[1]):
        one, other = _PAIRS[card, pair, 0], _PAIRS[card, pair, 1]
        pairs += ((once >> one & 1) + (twice >> one & 1)) * (
            (once >> other & 1) + (twice >> other & 1)
        )
    return int(pairs)


@kernel
def _strike(unseen: Struct, board: int, jokers: int) -> None:
    unseen.once, unseen.twice = without(unseen.once, unseen.twice, board)
    unseen.jokers = max(unseen.jokers - jokers, 0)


@kernel
def find_unseen(game: Struct, unseen: Struct) -> None:
    """The cards whose place the player on turn does not know."""
    unseen.once, unseen.twice, unseen.jokers = DECK, DECK, JOKERS
    for seat in range(game.players):
        bag = game.hands[seat] if seat == game.player else game.known[seat]
        _strike(unseen, bag.once, bag.jokers)
        _strike(unseen, bag.twice, 0)
    for index in range(game.meld_count):
        meld = game.melds[index]
        naturals = cards_of(meld) & ~wild_cards(meld) if is_run(meld) else naturals_of_set(meld)
        _strike(unseen, naturals, jokers_in(meld))
    for place in range(game.discards_size):
        remove(unseen, game.discards[place])


@kernel
def danger_from(game: Struct, seat: int, sight: Struct, style: Struct) -> float:
    """The chance that a seat goes out in its next turn."""
    if game.opened[seat]:
        beyond = max(size_of(game.hands[seat]) - 3, 0)
        chance = style.danger_open / (1 + style.danger_size * beyond)
    else:
        progress = sight.rounds + style.danger_known * size_of(game.known[seat])
        chance = style.danger_closed * progress
    room = live(sight, sight.addable) * sight.share
    return float(min(chance * (1 + style.danger_room * room), MOST_DANGER))


@kernel
def look(game: Struct, sight: Struct, style: Struct) -> None:
    find_unseen(game, sight.unseen)
    sight.share = 1 / max(size_of(sight.unseen), 1)
    runs, sets, sight.swappable = openings(game)
    sight.addable = runs | sets
    dealt = DECK_SIZE - 1 - HAND_SIZE * game.players
    drawn = dealt + game.refill_size - game.stock_size
    sight.rounds = max(drawn, 0) / game.players

    safety, sight.stakes, sight.known = 1.0, 0.0, 0
    for offset in range(1, game.players):
        seat = (game.player + offset) % game.players
        danger, known = danger_from(game, seat, sight, style), game.known[seat].once
        safety *= 1 - danger
        sight.stakes += TYPICAL_PENALTY * size_of(game.hands[seat])
        sight.known |= known
        if offset == 1:
            sight.next_danger = danger
            sight.next_melds, sight.next_pairs = completers(known), partners(known)
    sight.danger = 1 - safety

"""Setting up a position that somebody has written down."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rummy_env._core.boards import JOKER, RANKS
from rummy_env._core.drive import shuffle_cards
from rummy_env._core.jit import Array, Struct
from rummy_env._files import printable
from rummy_env.american.state import HAND_SIZE, NO_CARD
from rummy_env.cards import Card, bag_of, cards_on, cards_text, check_copies, parse_cards
from rummy_env.melds import Meld, make_run, make_set
from rummy_env.robbers.arrange import arrange, table_cards


def as_list(name: str, value: object, example: str) -> list[Any]:
    if not isinstance(value, list | tuple | np.ndarray) or len(value) > 110:
        raise ValueError(f"{name} must be a list such as {example}, not {printable(value, 40)}")
    return list(value)


def set_position(
    games: Array,
    variant: str,
    hands: Sequence[Any],
    table: Any,
    stock: Any,
    discards: Any,
    opened: Any,
) -> tuple[dict[str, Any], list[Meld]]:
    """Check a position and write it into a blank game. Return it in plain text, and its melds."""
    game = games[0]
    held = [parse_cards(hand) for hand in hands]
    top, pile = parse_cards(stock), parse_cards(discards)
    melds = _read_table(variant, table, int(game["jokers"]))
    on_table = [card for meld in melds for card in meld.cards]
    named = [*(card for hand in held for card in hand), *on_table, *top, *pile]
    check_copies(named, int(game["jokers"]))
    _check_hands(variant, held)
    has_opened = _read_opened(opened, len(held), bool(melds))
    position = {
        "hands": [cards_text(hand) for hand in held],
        "table": [str(meld) for meld in melds],
        "stock": cards_text(top),
        "discards": cards_text(pile),
        "opened": has_opened,
    }

    counts = np.array([2] * JOKER + [game["jokers"]]) - np.bincount(named, minlength=JOKER + 1)
    unnamed = np.repeat(np.arange(JOKER + 1, dtype=np.int8), counts)
    shuffle_cards[variant](games, unnamed)
    _set_piles(game, variant == "american" or game["discard_pile"], top, pile, unnamed.tolist())
    for seat, hand in enumerate(held):
        game["hands"][seat] = bag_of(hand)
        game["opened"][seat] = has_opened[seat]
    if variant == "american":
        game["melds"][: len(melds)] = [_pack(meld) for meld in melds]
        game["meld_count"] = game["old_melds"] = len(melds)
        game["taken"], game["was_opened"] = NO_CARD, has_opened[0]
    else:
        game["table"] = bag_of(on_table)
        game["table_order"][: len(on_table)] = on_table
        game["last_table_size"] = -1
    return position, melds


def _read_table(variant: str, table: Any, jokers: int) -> list[Meld]:
    if isinstance(table, str):
        table = [table] if table.strip() else []
    groups = as_list("table", table, '["5S 6S 7S", "9C 9D JK"]')
    try:
        return [Meld.parse(str(group) if isinstance(group, Meld) else group) for group in groups]
    except ValueError:
        if variant == "american":
            raise
    cards = table_cards(groups)  # In Robbers' only the cards matter, however they are grouped.
    check_copies(cards, jokers)
    melds = arrange(cards)
    if melds is None:
        raise ValueError(f"the table's cards fit no arrangement of melds: {cards_text(cards)}")
    return melds


def _check_hands(variant: str, hands: list[list[Card]]) -> None:
    for seat, hand in enumerate(hands):
        if not hand:
            raise ValueError(f"seat {seat} has no cards, so the game would be over")
        if variant == "american" and len(hand) > HAND_SIZE:
            raise ValueError(
                f"seat {seat} has {len(hand)} cards; between turns a hand holds 1 to {HAND_SIZE}"
            )


def _read_opened(opened: Any, players: int, default: bool) -> list[bool]:
    if opened is None:
        return [default] * players
    flags = as_list("opened", opened, "[True, False]")
    if len(flags) != players or not all(isinstance(flag, bool | np.bool_) for flag in flags):
        raise ValueError(f"opened must hold True or False for each of the {players} players")
    return [bool(flag) for flag in flags]


def _set_piles(
    game: Struct, has_pile: bool, top: list[Card], pile: list[Card], unnamed: list[int]
) -> None:
    discards: list[int] = list(pile)
    if discards and not has_pile:
        raise ValueError("there are no discards in Robbers' Rummy without discard_pile=True")
    if has_pile and not discards and unnamed:
        discards.append(unnamed.pop())
    stock = [*top, *unnamed]
    if has_pile and (not discards or len(stock) + len(discards) < 2):
        raise ValueError("the position must leave one card as the top discard and one to draw")
    for name, cards in (("stock", stock), ("discards", discards)):
        game[name][: len(cards)] = cards[::-1]
        game[f"{name}_size"] = len(cards)


def _pack(meld: Meld) -> tuple[int, int, int, int]:
    """A meld as the kernels of Double Rummy hold it."""
    meant = [card for card in meld.stands_for if card is not None]
    if meld.kind == "set":
        return meant[0] % RANKS, len(meld), sum(1 << card // RANKS for card in meant), 0
    wild = sum(1 << c % RANKS for c, card in zip(meant, meld.cards, strict=True) if card == JOKER)
    return meant[0], len(meld), 0, wild


def unpack(first: int, size: int, suits: int, wild: int) -> Meld:
    """The meld that the kernels of Double Rummy hold in these fields."""
    if suits == 0:
        return make_run(first, size, wild << first - first % RANKS)
    naturals = [Card(suit * RANKS + first) for suit in cards_on(suits)]
    return make_set(naturals, size - len(naturals))

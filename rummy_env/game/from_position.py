"""Setting up a position that somebody has written down."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rummy_env._util.files import printable
from rummy_env.cards import Card, bag_of, cards_text, check_copies, parse_cards
from rummy_env.kernels.bitboards import JOKER
from rummy_env.kernels.interpreted import Fields
from rummy_env.kernels.jit import Array, Struct
from rummy_env.melds import Meld
from rummy_env.spaces import Spec


def as_list(name: str, value: object, example: str) -> list[Any]:
    if not isinstance(value, list | tuple | np.ndarray) or len(value) > 110:
        raise ValueError(f"{name} must be a list such as {example}, not {printable(value, 40)}")
    return list(value)


def set_position(
    spaces: Spec, options: dict[str, Any], games: Array, given: Mapping[str, Any]
) -> tuple[dict[str, Any], list[Meld]]:
    """Check a position and write it into a blank game. Return it in plain text, and its melds."""
    game, rules, jokers = games[0], spaces._rules, int(games["jokers"][0])
    held = [parse_cards(hand) for hand in given["hands"]]
    top, pile, table = parse_cards(given["stock"]), parse_cards(given["discards"]), given["table"]
    if isinstance(table, str):
        table = [table] if table.strip() else []
    melds = rules.read_table(as_list("table", table, '["5S 6S 7S", "9C 9D JK"]'), jokers)
    on_table = [card for meld in melds for card in meld.cards]
    named = [*(card for hand in held for card in hand), *on_table, *top, *pile]
    check_copies(named, jokers, rules.deck)
    if [] in held:
        raise ValueError(f"seat {held.index([])} has no cards, so the game would be over")
    has_opened = _read_opened(given["opened"], len(held), bool(melds))
    position = {
        "hands": [cards_text(hand) for hand in held],
        "table": [str(meld) for meld in melds],
        "stock": cards_text(top),
        "discards": cards_text(pile),
        "opened": has_opened,
    }

    counts = rules.deck.counts(jokers) - np.bincount(named, minlength=JOKER + 1)
    unnamed = np.repeat(np.arange(JOKER + 1, dtype=np.int8), counts)
    spaces._entries.shuffle_cards(games, unnamed)
    if pile and not rules.has_discard_pile(options):
        raise ValueError(f"there are no discards in {rules.title} without discard_pile=True")
    _set_piles(game, rules.has_discard_pile(options), top, pile, unnamed.tolist())
    for seat, hand in enumerate(held):
        game["hands"][seat] = bag_of(hand)
        game["opened"][seat] = has_opened[seat]
    rules.set_position(Fields(game), melds)
    return position, melds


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
    if has_pile and not discards and unnamed:
        discards.append(unnamed.pop())
    stock = [*top, *unnamed]
    if has_pile and (not discards or len(stock) + len(discards) < 2):
        raise ValueError("the position must leave one card as the top discard and one to draw")
    for name, cards in (("stock", stock), ("discards", discards)):
        game[name][: len(cards)] = cards[::-1]
        game[f"{name}_size"] = len(cards)

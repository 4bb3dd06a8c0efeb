"""Between the record of Robbers' Rummy and the cards and melds that people write and see."""

from rummy_env.cards import ALL_CARDS, bag_of
from rummy_env.kernels.bitboards import size_of
from rummy_env.kernels.jit import Struct
from rummy_env.melds import Meld
from rummy_env.robbers.arrange import rearrange
from rummy_env.variant import Past, Table


def set_position(game: Struct, melds: list[Meld]) -> None:
    cards = [card for meld in melds for card in meld.cards]
    game.raw["table"], game.table_order[: len(cards)] = bag_of(cards), cards
    forget_hands(game)


def set_past(game: Struct, past: Past) -> None:
    if shown := [card for cards in past.known for card in cards]:
        raise ValueError(f"{shown[0]} cannot be known: in Robbers' no discard enters a hand")
    if past.passes and (game.stock_size or game.discard_pile or game.has_drawn):
        raise ValueError(
            "seats pass only once the stock is empty for good, and then nobody draws; "
            f"this position leaves {game.stock_size} cards in the stock"
        )
    game.passes = past.passes


def table(game: Struct, before: Table) -> Table:
    """Catch up card by card, so that the result does not depend on when it is asked for."""
    melds, loose = before
    for card in game.table_order[sum(map(len, melds)) + len(loose) : size_of(game.table)]:
        loose = [*loose, ALL_CARDS[card]]
        if (arranged := rearrange(melds, loose)) is not None:
            melds, loose = arranged, []
    return melds, loose


def forget_hands(game: Struct) -> None:
    game.unplayable, game.last_table_size = 0, -1

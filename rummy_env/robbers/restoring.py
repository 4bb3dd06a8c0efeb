"""A whole game of Robbers' Rummy from any seat's observation, which is checked on the way."""

from collections.abc import Callable

from rummy_env.cards import ALL_CARDS, bag_of
from rummy_env.kernels.jit import Struct
from rummy_env.kernels.piles import BLOCKED, WENT_OUT
from rummy_env.robbers.arrange import rearrange
from rummy_env.variant.restoring import Seen, expect, listed, place_cards


def restore(game: Struct, seen: Seen) -> None:
    raw = game.raw
    place_cards(raw, seen, bool(seen["discard_pile"]))
    expect((seen["laid"] <= seen["table"]).all(), "a laid card is not on the table")
    raw["table"], raw["laid"] = bag_of(listed(seen["table"])), bag_of(listed(seen["laid"]))
    raw["has_laid"], raw["passes"], raw["last_table_size"] = seen["has_laid"], seen["passes"], -1
    laid = listed(seen["laid"])
    expect(game.has_laid or not laid, "cards are laid, but has_laid is 0")
    expect(game.has_drawn or not (game.discard_pile and game.has_laid), "play precedes the draw")
    can_pass = not game.discard_pile and game.stock_size == 0
    expect(game.passes <= game.players * can_pass, "more seats have passed than could")
    expect(game.status != WENT_OUT or not laid, "a laying is unfinished, and the hand empty")
    if game.passes == game.players:
        game.status = BLOCKED

    before = [ALL_CARDS[card] for card in listed(seen["table"] - seen["laid"])]
    melds = rearrange([], before) if before else []
    expect(melds is not None, "the table's cards cannot be melded")
    order = [card for meld in melds or () for card in meld.cards] + laid
    game.table_order[: len(order)] = order


def propose_cards(
    game: Struct, held: list[int], pool: list[int], room: int, finishes: Callable[[list[int]], bool]
) -> list[int]:
    """More cards never hurt a laying, so begin with all and drop those that it can do without."""
    expect(finishes(pool), "no unseen cards could finish the laying")
    needed = list(pool)
    for card in pool:
        if len(needed) <= room:
            break
        needed.remove(card)
        if not finishes(needed):
            needed.append(card)
    return needed

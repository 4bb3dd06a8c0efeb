"""Saying which rule of Robbers' Rummy forbids an action."""

from rummy_env.cards import ALL_CARDS, Card, cards_text, missing_from
from rummy_env.kernels.bitboards import size_of
from rummy_env.kernels.jit import Struct
from rummy_env.robbers.actions import FIRST_ACTION, GROUP_OF, GROUPS
from rummy_env.robbers.mask import points_required


def why_illegal(game: Struct, action: int, loose: list[Card]) -> str:
    group = GROUP_OF[action]
    _, verb, cards, _ = GROUPS[group].actions[action - FIRST_ACTION[group]]
    if game.discard_pile:
        if verb == "end":
            return "under the discard rule a turn ends with a discard"
        if verb in ("play", "discard") and not game.has_drawn:
            return "under the discard rule a turn begins with draw or take"
    elif verb in ("take", "discard"):
        return "there are no discards without discard_pile=True"
    if verb in ("draw", "take") and game.has_drawn:
        return "there is never a second draw in a turn"
    if verb == "draw" and not game.stock_size:
        return "the stock is empty"
    if missing := missing_from(game.hands[game.player], cards):
        return missing

    points = points_required(game, game.player)
    worth = f" in a first laying worth {points} points" if points else ""
    if verb in ("play", "take"):
        top = game.discards[game.discards_size - 1]
        card = cards_text(cards) or f"the top discard, {ALL_CARDS[top]},"
        return f"{card} fits no arrangement of the table{worth}, even with more of the hand"
    if loose:
        return f"every card on the table must lie in a meld, and {cards_text(loose)} cannot yet"
    if size_of(game.laid):
        return f"a first laying must be worth {points} points"
    return "a player who has laid nothing must draw"

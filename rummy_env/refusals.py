"""Saying which rule forbids an action. The masks decide; this only finds the words."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from rummy_env._core.boards import RANKS
from rummy_env._core.jit import Array
from rummy_env.cards import CARD_NAMES, Card, cards_text, parse_cards
from rummy_env.spaces import spec

if TYPE_CHECKING:
    from rummy_env.game import Game


def why_illegal(game: Game, action: int) -> str:
    """A sentence that names the action and the reason why it is not legal now."""
    spaces = spec(game.variant)
    if not 0 <= action < spaces.num_actions:
        return f"action {action} is out of range: {game.variant} has 0 to {spaces.num_actions - 1}"
    name = spaces.action_names[action]
    if game.is_over:
        return f"cannot {name}: the game is over"
    verb, _, rest = name.partition(" ")
    cards = [] if verb == "onto" else parse_cards([word[:2] for word in rest.split()])
    explain = _american if game.variant == "american" else _robbers
    reason = explain(game, spaces.view(game.observation()), verb, rest, cards)
    return f"cannot {'go ' * (verb == 'onto')}{name}: {reason}"


def _lacking(game: Game, cards: list[Card]) -> str:
    missing = Counter(cards) - Counter(game.hand(game.current_player))
    return f"the hand lacks {cards_text(missing.elements())}" if missing else ""


def _american(game: Game, seen: Array, verb: str, rest: str, cards: list[Card]) -> str:
    if verb in ("draw", "take"):
        return "a turn has one draw or take, and it has been made"
    if not seen["has_drawn"]:
        return "a turn begins with draw or take"
    if seen["pending_move"].any():
        choices = ", ".join(map(game.action_name, game.legal_actions()))
        return f"first choose the meld that gets the card: {choices}"
    if verb == "onto":
        return "no card is waiting for a meld"
    if lacking := _lacking(game, cards):
        return lacking

    points = game.options["opening_points"]
    melds = "one new meld" if game.options["single_meld_opening"] else "new melds"
    opening = f"an opening takes {melds} worth {points} points"
    if verb == "discard":
        if seen["must_go_out"]:
            return "adding to a meld before opening commits you to going out this turn"
        if seen["opening_cards"].any():
            return f"{opening}, and yours has {seen['points_laid']} so far"
        return "a card identical to the one just taken from the discards may not be discarded"
    if verb == "swap":
        if seen["opened"][0]:
            return f"no joker on the table stands for {rest}"
        return f"a joker may be swapped only after opening, and {opening}"
    if verb == "add" and not _has_place(game, seen, rest):
        return f"no meld on the table has a place for {rest}"
    return f"{opening}, and after this move the turn could neither reach that nor go out"


def _has_place(game: Game, seen: Array, card: str) -> bool:
    if not card.startswith("JK="):
        return bool(seen["addable"][CARD_NAMES.index(card)])
    for meld in game.table:
        ends = str(meld).replace("JK=", "").split()
        if meld.kind == "set" and len(meld) == 3 and card[3:] == ends[0][0]:
            return True
        if meld.kind == "run" and len(meld) < RANKS and card[4:] == ends[0][1]:
            meant, low, high = map(CARD_NAMES.index, (card[3:], ends[0], ends[-1]))
            if 1 in ((low - meant) % RANKS, (meant - high) % RANKS):
                return True
    return False


def _robbers(game: Game, seen: Array, verb: str, rest: str, cards: list[Card]) -> str:
    if seen["discard_pile"]:
        if verb == "end":
            return "under the discard rule a turn ends with a discard"
        if verb in ("play", "discard") and not seen["has_drawn"]:
            return "under the discard rule a turn begins with draw or take"
    elif verb in ("take", "discard"):
        return "there are no discards without discard_pile=True"
    if verb in ("draw", "take") and seen["has_drawn"]:
        return "there is never a second draw in a turn"
    if verb == "draw" and not seen["stock_size"]:
        return "the stock is empty"
    if lacking := _lacking(game, cards):
        return lacking

    points = 0 if seen["opened"][0] else game.options["opening_points"]
    worth = f" in a first laying worth {points} points" if points else ""
    if verb in ("play", "take"):
        card = rest or f"the top discard, {game.discards[0]},"
        return f"{card} fits no arrangement of the table{worth}, even with more of the hand"
    if game.loose:
        return (
            f"every card on the table must lie in a meld, and {cards_text(game.loose)} cannot yet"
        )
    if seen["laid"].any():
        return f"a first laying must be worth {points} points"
    return "a player who has laid nothing must draw"

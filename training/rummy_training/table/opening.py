"""What the seat to move still lacks to open, in words."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

from rummy_env import Card, Game, best_play, spec
from rummy_env.render.view import latest_turn
from rummy_env.variant.restoring import listed
from rummy_training.table.clicks import LAYING, rearranges


def opening_remark(game: Game) -> str:
    """A sentence for the prompt. It is empty if the seat has opened, or the game says it itself."""
    points, seat = _points_needed(game), game.current_player
    actions = spec(game.variant).actions
    begun = any(mover == seat and actions[a].kind in LAYING for mover, a in latest_turn(game))
    if lack := shortfall(game):
        return f"{lack[0].upper()}{lack[1:]}."
    return f"You need {points} points to open." if points and not begun else ""


def shortfall(game: Game) -> str:
    """Where cards could be laid but for the opening points: what they are worth."""
    points = _points_needed(game)
    if not points or not rearranges(game) or game.loose:
        return ""
    laid = list(map(Card, listed(spec(game.variant).view(game.observation())["laid"])))
    table = Counter(card for meld in game.table for card in meld.cards) - Counter(laid)
    worth = _most_points(list(table.elements()), laid or game.hand(), points)
    which = "this laying" if laid else "your best laying"
    return f"{which} is worth {worth} of the {points} points needed to open" * (0 < worth < points)


def _points_needed(game: Game) -> int:
    return 0 if game.opened[game.current_player] else int(game.options.get("opening_points", 0))


def _most_points(table: Sequence[Card], cards: Sequence[Card], limit: int) -> int:
    def is_too_many(points: int) -> bool:
        return not best_play(table, cards, opening_points=points).cards

    return bisect_left(range(1, limit + 1), True, key=is_too_many)

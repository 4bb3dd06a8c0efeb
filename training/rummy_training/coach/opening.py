"""What the seat to move still lacks to open, in words."""

from bisect import bisect_left
from collections import Counter

from rummy_env import Card, Game, best_play, spec
from rummy_env.variant.restoring import listed
from rummy_training.coach.moves import has_begun_laying, rearranges


def points_needed(game: Game, seat: int) -> int:
    return 0 if game.opened[seat] else int(game.options.get("opening_points", 0))


def opening_remark(game: Game) -> str:
    """A sentence for the prompt. It is empty if the seat has opened, or the game says it itself."""
    if lack := shortfall(game):
        return f"{lack[0].upper()}{lack[1:]}."
    points = points_needed(game, game.current_player)
    return f"You need {points} points to open." if points and not has_begun_laying(game) else ""


def shortfall(game: Game) -> str:
    """Where cards could be laid but for the opening points: what they are worth."""
    points = points_needed(game, game.current_player)
    if not points or not rearranges(game) or game.loose:
        return ""
    seen = spec(game.variant).view(game.observation())
    laid = list(map(Card, listed(seen["laid"])))
    table = Counter(card for meld in game.table for card in meld.cards) - Counter(laid)
    top_discard = [] if seen["has_drawn"] else game.discards[:1]
    cards = laid or game.hand() + top_discard

    def is_too_many(wanted: int) -> bool:
        play = best_play(list(table.elements()), cards, opening_points=wanted)
        return len(play.cards) < max(len(laid), 1)

    worth = bisect_left(range(1, points + 1), True, key=is_too_many)
    if not 0 < worth < points:
        return ""
    which = "this laying" if laid else "your best laying"
    return f"{which} is worth {worth} of the {points} points needed to open"

"""What one seat can see of the cards."""

from collections import Counter

from rummy_env import Card, Game, spec


def in_sight(game: Game, seat: int) -> Counter[Card]:
    """The seat's hand, the table and the discards."""
    table = [card for meld in game.table for card in meld.cards]
    return Counter([*game.hand(seat), *table, *game.loose, *game.discards])


def reveals(before: Game, after: Game) -> bool:
    """Whether the mover has drawn, or been shown a hidden card, between two positions."""
    seat, steps = before.current_player, after.history[len(before.history) :]
    drew = any(spec(after.variant).actions[action].kind == "draw" for _, action in steps)
    return drew or bool(in_sight(after, seat) - in_sight(before, seat))


def is_same_turn(before: Game, after: Game) -> bool:
    same_mover = after.current_player == before.current_player
    return not after.is_over and after.turn == before.turn and same_mover


def is_complete(start: Game, now: Game) -> bool:
    """Whether the mover has done all that it could plan: it drew, or its turn has ended."""
    return not is_same_turn(start, now) or reveals(start, now)

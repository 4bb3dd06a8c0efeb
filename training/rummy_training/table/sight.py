"""What one seat can see of the cards."""

from collections import Counter

from rummy_env import Card, Game


def in_sight(game: Game, seat: int) -> Counter[Card]:
    """The seat's hand, the table and the discards."""
    table = [card for meld in game.table for card in meld.cards]
    return Counter([*game.hand(seat), *table, *game.loose, *game.discards])


def reveals(before: Game, after: Game) -> bool:
    """Whether the mover has been shown a hidden card between two positions."""
    seat = before.current_player
    return before.stock != after.stock or bool(in_sight(after, seat) - in_sight(before, seat))


def is_same_turn(before: Game, after: Game) -> bool:
    return not after.is_over and (after.turn, after.current_player) == (
        before.turn,
        before.current_player,
    )

"""What one seat can see of the cards."""

from collections import Counter

from rummy_env import Card, Game, spec
from rummy_env.variant import find_variant


def known_cards(game: Game, seat: int) -> list[Card]:
    """The cards that everybody saw a seat take, and that it still holds."""
    return find_variant(game.variant).known_cards(game._record, seat)


def unseen(game: Game, seat: int) -> Counter[Card]:
    """The cards whose place the seat does not know."""
    rules = find_variant(game.variant)
    copies = rules.deck.counts(game.options.get("jokers", rules.jokers)).tolist()
    cards = Counter({Card(card): count for card, count in enumerate(copies)})
    for other in set(range(game.players)) - {seat}:
        cards -= Counter(known_cards(game, other))
    table = [card for meld in game.table for card in meld.cards]
    return cards - Counter([*game.hand(seat), *table, *game.loose, *game.discards])


def reveals(before: Game, after: Game) -> bool:
    """Whether the mover has drawn, or has otherwise moved a hidden card, between two positions."""
    steps = after.history[len(before.history) :]
    if any(spec(after.variant).actions[action].kind == "draw" for _, action in steps):
        return True
    others = [seat for seat in range(before.players) if seat != before.current_player]
    return before.stock != after.stock or any(before.hand(x) != after.hand(x) for x in others)


def is_same_turn(before: Game, after: Game) -> bool:
    same_mover = after.current_player == before.current_player
    return not after.is_over and after.turn == before.turn and same_mover


def is_complete(start: Game, now: Game) -> bool:
    """Whether the mover has done all that it could plan: it drew, or its turn has ended."""
    return not is_same_turn(start, now) or reveals(start, now)

"""Reading a `Game` in the referee's terms, and checking what both games do between plays."""

from functools import lru_cache
from math import isclose
from typing import NamedTuple

from . import endings
from .melds import JOKER, Meld, cards_of, full_deck, group, is_valid, set_of, value


class Disagreement(AssertionError):
    """The engine and the referee differ. The message says how to reach the position."""


def require(condition, game, what, *details):
    if not condition:
        lines = [
            what,
            *map(str, details),
            f"{game.variant} {dict(game.options)}",
            f"start: {game.start}",
            f"actions: {[game.action_name(action) for _, action in game.history]}",
            f"hand: {' '.join(hand_of(game, game.current_player))}",
            f"table: {[str(meld) for meld in game.table]}, loose: {names(game.loose)}",
        ]
        raise Disagreement("\n".join(lines))


def require_same(engine, referee, game, what):
    if engine != referee:
        require(
            False,
            game,
            f"{what} differ",
            f"only the engine allows: {sorted(engine - referee, key=str)[:5]}",
            f"only the referee allows: {sorted(referee - engine, key=str)[:5]}",
        )


def names(cards):
    return tuple(map(str, cards))


def hand_of(game, seat):
    return group(names(game.hand(seat)))


def legal_names(game):
    return [game.action_name(action) for action in game.legal_actions()]


def after(game, action):
    child = game.clone()
    child.step(action)
    return child


def read_meld(meld):
    cards = names(meld.cards)
    if meld.kind == "run":
        meant = names(meld.stands_for)
        return Meld("".join(card[0] for card in meant), meant[0][1], cards)
    return set_of(next((card[0] for card in cards if card != JOKER), "A"), cards)


@lru_cache(maxsize=50_000)
def checked_meld(shown):
    """The meld, or None if it is invalid or wrongly valued. Jokers alone name no rank."""
    meld = read_meld(shown)
    nameless = not meld.suit and set(meld.cards) == {JOKER}
    return meld if is_valid(meld) and (nameless or shown.value == value(meld)) else None


def table_of(game):
    table = list(map(checked_meld, game.table))
    require(all(table), game, "the table shows an invalid or wrongly valued meld")
    return table


class View(NamedTuple):
    """Everything about a game between two turns."""

    seat: int
    turn: int
    hands: tuple
    table: list
    stock: tuple
    discards: tuple
    opened: tuple

    @classmethod
    def of(cls, game):
        hands = tuple(hand_of(game, seat) for seat in range(game.players))
        piles = names(game.stock), names(game.discards)
        view = cls(game.current_player, game.turn, hands, table_of(game), *piles, game.opened)
        cards = group(sum((*hands, cards_of(view.table), *piles), ()))
        require(cards == full_deck(game.options.get("jokers", 2)), game, "cards lost or gained")
        return view

    @property
    def hand(self):
        return self.hands[self.seat]

    @property
    def can_draw(self):
        return bool(self.stock) or len(self.discards) > 1


def next_card(game, view):
    """The card that `draw` gives. Only the engine knows how it shuffles an empty stock."""
    if view.stock or not view.can_draw:
        return view.stock[0] if view.stock else None
    require("draw" in legal_names(game), game, "the discards are not offered as a new stock")
    gained = list(hand_of(after(game, "draw"), view.seat))
    for card in view.hand:
        gained.remove(card)
    require(gained[0] in view.discards[1:], game, "a card was drawn from nowhere", gained)
    return gained[0]


def check_turn_end(game, before, moves, *, card, hand, opened):
    """Check the hands, the piles and the next seat after a turn of `moves`."""
    now, seat = View.of(game), before.seat
    stock, discards = before.stock, before.discards
    if "take" in moves:
        discards = discards[1:]
    elif "draw" in moves and stock:
        stock = stock[1:]
    elif "draw" in moves:
        require(group((card, *now.stock)) == group(discards[1:]), game, "a wrong refill")
        stock, discards = now.stock, discards[:1]
    if moves[-1].startswith("discard"):
        discards = (moves[-1].split()[1], *discards)
    hands = (*before.hands[:seat], hand, *before.hands[seat + 1 :])
    require((now.hands, now.stock, now.discards) == (hands, stock, discards), game, "wrong cards")
    if not game.is_over:
        require(now.seat == (seat + 1) % game.players, game, "the wrong seat is next")
        require(now.turn == before.turn + 1, game, "the turn was not counted")
        flags = (*before.opened[:seat], opened, *before.opened[seat + 1 :])
        require(opened is None or now.opened == flags, game, "wrong opened flags", flags)
    return now


def check_ending(game, before, winners, losses):
    """Check that the game is won by `winners`, or else truncated or going on, as it should be."""
    truncated = not winners and before.turn + 1 >= game.options["max_rounds"] * game.players
    expected = (bool(winners) or truncated, truncated, winners)
    require((game.is_over, game.truncated, game.winners) == expected, game, "ending", expected)
    scores = endings.scores(losses, winners) if winners else [0] * game.players
    require(close(game.scores, scores), game, "wrong scores", game.scores, scores)
    if game.options["reward"] == "win":
        rewards = endings.win_rewards(game.players, winners)
    else:
        rewards = [score / endings.SCORE_SCALES[game.variant] for score in scores]
    require(close(game.rewards, rewards), game, "wrong rewards", game.rewards, rewards)
    require(bool(game.legal_actions()) != game.is_over, game, "moves and the ending disagree")


def close(these, those):
    return all(isclose(a, b, abs_tol=1e-4) for a, b in zip(these, those, strict=True))

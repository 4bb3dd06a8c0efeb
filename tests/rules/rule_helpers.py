"""Short ways to set up and play positions in the rule tests."""

from referee.melds import full_deck, group, without
from referee.watching import after, hand_of, legal_names
from rummy_env import Game


def american(hand, table=(), *, opened=False, stock="KD", discards="QS", others=None, **options):
    """Seat 0 holds `hand`. The other seats have opened, and would lose 2, 3 and 4 points."""
    hands = [hand, *(others or ["2D", "3S", "4S"])]
    flags = [opened] + [True] * (len(hands) - 1)
    return Game.from_position(
        "american",
        hands=hands,
        table=table,
        stock=stock,
        discards=discards,
        opened=flags,
        **options,
    )


def robbers(hand, table=(), *, others=("2S 8S",), stock="JD", **options):
    return Game.from_position("robbers", hands=[hand, *others], table=table, stock=stock, **options)


def play(game, moves):
    for move in moves.split(", "):
        game.step(move)
    return game


def offered(game, verb=""):
    return {move for move in legal_names(game) if move.startswith(verb)}


def hand(game, seat=0):
    return " ".join(hand_of(game, seat))


def table(game):
    return sorted(map(str, game.table))


def meld_cards(melds):
    return {" ".join(group(map(str, meld.cards))) for meld in melds}


def tables_after(game, move):
    """The table after `move`, for each choice of meld that the engine then offers."""
    game = after(game, move)
    return sorted(table(after(game, onto)) for onto in offered(game, "onto")) or [table(game)]


def all_but(*named, jokers=2):
    """The rest of the two decks: giving it to somebody leaves no stock."""
    return " ".join(without(full_deck(jokers), " ".join(named).split()))

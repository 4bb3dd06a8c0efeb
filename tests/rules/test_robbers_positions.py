"""Known best layings, through `best_play`, through the masks and by the referee."""

import pytest
from rule_helpers import offered, robbers

from referee import robbers as referee
from referee.melds import cards_of, group, is_valid
from referee.program import most_cards
from referee.watching import after, names, read_meld
from rummy_env import best_play

NINES, FOURS = "9C 9D 9H 9S", "4C 4D 4H 4S"
HEARTS = "AH 2H 3H 4H 5H 6H 7H 8H 9H TH JH QH KH"

# name: (melds on the table, hand, most cards that can be laid)
POSITIONS = {
    "the other seven cuts a run of five in two": (["5C 6C 7C 8C 9C"], "7C", 1),
    "two runs become two sets and a new run": (["5D 6D 7D", "5S 6S JK=7S"], "5C 6H 9D", 3),
    "a run of four can spare its top card": (["5C 6C 7C 8C"], "8D 8H", 2),
    "a run of four cannot spare an inner card": (["5C 6C 7C 8C"], "6D 6H", 0),
    "king ace two is a run": ([], "KH AH 2H", 3),
    "each ace finds a run": (["JH QH KH", "2H 3H 4H"], "AH AH", 2),
    "two copies cannot share a set": ([], "9C 9C 9D", 0),
    "a meld may be repeated": (["5C 6C 7C"], "5C 6C 7C", 3),
    "a joker cannot leave a gap behind": (["5S 6S JK=7S"], "KD KH", 0),
    "a replaced joker joins two kings": (["5S 6S JK=7S"], "7S KD KH", 3),
    "a full set has no room for a joker": ([NINES], "JK", 0),
    "two full sets have none either": ([NINES, FOURS], "JK", 0),
    "a full set splits for two jokers": ([NINES], "JK JK", 2),
    "eight nines split for one joker": ([NINES, NINES], "JK", 1),
    "thirteen hearts break up for a joker": ([HEARTS], "JK", 1),
    "thirteen hearts break up for a heart": ([HEARTS], "7H", 1),
    "three jokers are a meld": ([], "JK JK JK", 3),
    "two runs beat the set that crosses them": ([], "5C 6C 7C 7D 7H 8D 9D", 6),
}
positions = pytest.mark.parametrize(("melds", "hand", "most"), POSITIONS.values(), ids=POSITIONS)


def cards_in(melds):
    return group(card[:2] for card in " ".join(melds).split())


@positions
def test_best_play(melds, hand, most):
    play = best_play(table=" ".join(cards_in(melds)), hand=hand)
    shown = [read_meld(meld) for meld in play.melds]
    assert len(play.cards) == most
    assert all(map(is_valid, shown))
    assert cards_of(shown) == group(cards_in(melds) + names(play.cards))


@positions
def test_masks(melds, hand, most):
    def longest(game):
        return max((1 + longest(after(game, m)) for m in offered(game, "play")), default=0)

    assert longest(robbers(hand, melds, jokers=3)) == most


@positions
def test_referee(melds, hand, most):
    assert max(map(len, referee.layings(cards_in(melds), group(hand), 0))) == most
    assert most_cards(cards_in(melds), (), group(hand)) == most


@pytest.mark.parametrize(
    ("table", "hand", "points", "laid"),
    [
        ("", "TC TD TH 2S 3S 4S", 39, "TC TD TH 2S 3S 4S"),
        ("", "TC TD TH 2S 3S 4S", 40, ""),
        ("", "AC AD AH", 4, ""),
        ("", "2C 2D KH QH JK", 31, "QH KH JK"),
        ("", "2C 2D 2H 3H KS JK JK", 32, "2C 2D 2H KS JK JK"),
        ("", "JK JK JK JK", 41, "JK JK JK JK"),
        ("QH KH JK", "AH", 11, "AH"),
        ("5S 6S JK", "KC KD 7S", 27, "7S KC KD"),
        ("5S 6S JK", "KC KD 7S", 28, ""),
    ],
)
def test_the_best_opening(table, hand, points, laid):
    play = best_play(table, hand, opening_points=points)
    shown = [read_meld(meld) for meld in play.melds]
    assert group(names(play.cards)) == group(laid)
    assert all(map(is_valid, shown)) and cards_of(shown) == group(f"{table} {laid}")
    assert referee.laying_value(shown, group(laid)) >= points * bool(laid)


@pytest.mark.parametrize("points", [-1, 101, 2.5, "40", None, True])
def test_opening_points_are_checked(points):
    with pytest.raises(ValueError, match="opening_points must be a whole number from 0 to 100"):
        best_play("", "2C 3C 4C", opening_points=points)

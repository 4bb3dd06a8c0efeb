"""What is a meld, and what it is worth."""

import pytest
from rule_helpers import american, table

from rummy_env import best_play

HEARTS = "AH 2H 3H 4H 5H 6H 7H 8H 9H TH JH QH KH"


@pytest.mark.parametrize(
    ("meld", "kind", "value"),
    [
        ("AC AD AH AS", "set", 4),
        ("KH AH 2H", "run", 23),
        ("QH JK=KH AH", "run", 31),
        ("TH JH QH JK=KH", "run", 40),
        ("8C 8D 8H JK", "set", 32),
        ("AH 2H 3H 4H 5H 6H 7H 8H", "run", 36),
        ("QH KH AH", "run", 31),
        ("AH 2H 3H", "run", 6),
        ("QH KH JK=AH", "run", 31),
        ("JK=AH 2H 3H", "run", 6),
        ("5S JK=6S JK=7S", "run", 18),
        ("KC JK JK", "set", 30),
        (HEARTS, "run", 95),
    ],
)
def test_meld_values(meld, kind, value):
    (shown,) = american("5C", [meld]).table
    assert (shown.kind, shown.value) == (kind, value)


@pytest.mark.parametrize(
    "meld",
    [
        "9C 9D",
        "9C 9C 9D",
        "9C 9D 9H 9S JK",
        "5C 6C",
        "5C 6C 8C",
        "5C 6D 7C",
        "5C 6C JK=8C",
        "5C 6C JK=7D",
        HEARTS + " AH",
    ],
)
def test_these_are_not_melds(meld):
    with pytest.raises(ValueError, match=meld[:2]):
        american("TS", [meld])


def test_a_joker_may_stand_for_a_card_whose_copies_are_both_on_the_table():
    game = american("5S 6S JK 2C", ["7S 8S 9S", "7D 7H 7S"], opened=True)
    game.step("draw")
    game.step("meld 5S 6S JK=7S")
    assert "5S 6S JK=7S" in table(game)


@pytest.mark.parametrize("hand", ["QH KH AH", "AH 2H 3H", "KH AH 2H", "5C JK JK", HEARTS])
def test_robbers_rummy_has_the_same_melds(hand):
    assert len(best_play(table="", hand=hand).cards) == len(hand.split())

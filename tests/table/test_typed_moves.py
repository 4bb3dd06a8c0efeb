import pytest

from rummy_env import Game
from rummy_training.coach.moves import choices
from rummy_training.table.typed import after_typing


def american(hand, table=(), opened=True):
    hands = [hand, "2D", "3D", "4D"]
    game = Game.from_position("american", hands, table=table, stock="KC", opened=[opened] * 4)
    game.step("draw")
    return game


def table_of(game):
    return [str(meld) for meld in game.table]


@pytest.mark.parametrize(
    ("line", "meld"),
    [
        ("meld 5S 6S 7S 8S", "5S 6S 7S 8S"),
        ("MELD 8♠, 7♠, 6♠, 5♠", "5S 6S 7S 8S"),
        ("meld jk jk 7s 8s", "JK=5S JK=6S 7S 8S"),
        ("meld 6S 7S 8S joker 10S", "6S 7S 8S JK=9S TS"),
        ("meld JK 8S 8H JK", "8H 8S JK JK"),
    ],
)
def test_a_whole_meld_is_laid_as_typed(line, meld):
    assert table_of(after_typing(american("5S 6S 7S 8S TS 8H JK JK"), line)) == [meld]


def test_a_whole_meld_gives_no_card_to_an_older_meld():
    old = ["4S 5S 6S 7S", "9S TS JS", "8C 8D 8H"]
    after = after_typing(american("5S 6S 7S 8S 9S", old), "meld 5S 6S 7S 8S 9S")
    assert table_of(after) == [*old, "5S 6S 7S 8S 9S"]


def test_an_opening_and_its_discard_on_one_line():
    game = american("5S 6S 7S 8S 9C 9D 9H 2C", opened=False)
    after = after_typing(game, "meld 5S 6S 7S 8S; meld 9C 9D 9H; discard 2C")
    assert (after.opened[0], after.current_player, len(after.hand(0))) == (True, 1, 1)


def test_cards_are_added_in_an_order_that_works():
    after = after_typing(american("8S 9S TS", ["5S 6S 7S"]), "add TS 8S 9S")
    assert table_of(after) == ["5S 6S 7S 8S 9S TS"]


def test_a_card_that_fits_two_melds_is_placed_by_number():
    game = after_typing(american("8S 2C", ["5S 6S 7S", "8C 8D 8H"]), "add 8S")
    assert list(choices(game)) == ["5S 6S 7S 8S", "8C 8D 8H 8S"]
    assert table_of(after_typing(game, "2")) == ["5S 6S 7S", "8C 8D 8H 8S"]
    with pytest.raises(ValueError, match="from 1 to 2"):
        after_typing(game, "3")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("meld 5S 6S 7S 8S 9S", "cannot meld 5S 6S 7S 8S 9S: the hand lacks 9S"),
        ("meld 5S 6S 7S 8S", "cannot meld 5S 6S 7S 8S: an opening takes new melds worth 40"),
        ("meld 5S 6S 8S", "is not a meld"),
        ("meld 5S 6S 7X", "'7X' is not a card"),
        ("discrad 5S", "did you mean 'discard'"),
        ("hnit", "did you mean 'hint'"),
        ("discard", "name the card"),
        ("discard 5S; take", "your turn has ended"),
    ],
)
def test_a_refusal_gives_the_reason(line, reason):
    with pytest.raises(ValueError, match=reason):
        after_typing(american("5S 6S 7S 8S 2C 4H", opened=False), line)


def test_robbers_cards_are_laid_all_or_none():
    game = Game.from_position("robbers", ["5C 6H 9D KH", "2C"], table="5D 6D 7D 5S 6S JK")
    with pytest.raises(ValueError, match="KH fits no arrangement"):
        after_typing(game, "play 5C 6H 9D KH")
    assert game.history == []
    after = after_typing(game, "play 5C 6H 9D, end")
    assert sorted(table_of(after)) == ["5C 5D 5S", "6D 6H 6S", "7D JK=8D 9D"]


def test_a_refusal_cannot_be_used_to_peek_at_the_stock():
    game = Game.from_position("robbers", ["5C 6C 2H", "2C"], stock="7C")
    with pytest.raises(ValueError, match="see the card first"):
        after_typing(game, "draw, play 5C 6C 7C")
    assert after_typing(game, "draw, end").current_player == 1

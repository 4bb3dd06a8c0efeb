"""Double Rummy, rule by rule."""

import pytest
from rule_helpers import all_but, american, hand, offered, play, table, tables_after

from referee.melds import full_deck, group
from referee.watching import names
from rummy_env import Game, IllegalAction


@pytest.mark.parametrize("players", range(2, 9))
def test_rule_1_the_deal(players):
    game = Game("american", seed=1, players=players, short_table=players < 4)
    hands = [game.hand(seat) for seat in range(players)]
    assert [len(cards) for cards in hands] == [10] * players
    assert (len(game.discards), len(game.stock)) == (1, 105 - 10 * players)
    assert group(names(sum(hands, game.stock + game.discards))) == full_deck(2)
    assert (game.current_player, game.table, any(game.opened)) == (0, [], False)


def test_rule_2_a_turn_is_a_draw_or_take_and_then_a_discard():
    game = american("5C 9H")
    assert offered(game) == {"draw", "take"}
    assert offered(play(game, "draw")) == {"discard 5C", "discard 9H", "discard KD"}
    play(game, "discard 5C")
    assert (hand(game), names(game.discards), game.current_player) == ("9H KD", ("5C", "QS"), 1)
    assert hand(play(game, "take"), 1) == "2D 5C"


def test_rule_2_neither_copy_of_the_taken_card_may_be_discarded():
    assert offered(play(american("QS 9H"), "take")) == {"discard 9H"}


def test_rule_2_unless_the_hand_holds_nothing_else():
    game = play(american("QS 5C 6C 7C", opened=True), "take, meld 5C 6C 7C")
    assert offered(game) == {"discard QS"}


def test_rule_2_the_taken_card_may_be_discarded_on_a_later_turn():
    game = play(american("9H"), "take, discard 9H")
    play(game, "draw, discard 2D, draw, discard 3S, draw, discard 4S, draw")
    assert "discard QS" in offered(game)


def test_rule_3_forty_points_open_and_thirty_nine_do_not():
    assert not offered(play(american("9C TC JC QC 2H 5S"), "draw"), "meld")
    game = play(american("TC JC QC KC 2H 5S"), "draw, meld TC JC QC")
    assert offered(game) == {"add KC"}
    assert play(game, "add KC, discard 2H").opened[0]


def test_rule_3_several_melds_add_up_unless_one_must_do():
    cards = "TC TD TH 3H 4H 5H 8C"
    game = play(american(cards), "draw, meld TC TD TH, meld 3H 4H 5H, discard 8C")
    assert game.opened[0]
    assert not offered(play(american(cards, single_meld_opening=True), "draw"), "meld")
    assert offered(play(american("TS " + cards, single_meld_opening=True), "draw"), "meld")


def test_rule_3_additions_to_old_melds_do_not_count():
    game = play(american("TC TD TH QH 2C 7S", ["9H TH JH"]), "draw")
    assert offered(game) == offered(game, "discard")


def test_rule_3_an_ace_rises_to_eleven_when_a_king_joins_its_run():
    game = play(american("KH AH 2H 3H 7C 9S", opening_points=26), "draw, meld AH 2H 3H, add KH")
    assert game.table[0].value == 26
    assert "discard 7C" in offered(game)


def test_rule_3_an_opening_of_no_points_still_needs_a_new_meld():
    game = play(american("8H AC 2C 3C 6S", ["5H 6H 7H"], opening_points=0), "draw")
    assert "add 8H" in offered(play(game.clone(), "meld AC 2C 3C"))
    assert not offered(play(american("8H 2C 6S", ["5H 6H 7H"], opening_points=0), "draw"), "add")


def test_rule_4_everything_is_allowed_in_the_turn_of_the_opening():
    game = american("TC JC QC KC AH 2H 3H 8D 9H 6S", ["5D 6D 7D", "9C 9D JK"])
    play(game, "draw, meld TC JC QC, add KC, meld AH 2H 3H, add 8D, swap 9H, discard 6S")
    assert hand(game) == "JK KD"


def test_rule_4_cards_and_jokers_go_on_either_end_of_a_run_or_into_a_set():
    game = play(american("4H 8H 9S 9C JK", ["5H 6H 7H", "9C 9D 9H"], opened=True), "draw")
    adds = {"add 4H", "add 8H", "add 9S", "add JK=4H", "add JK=8H", "add JK=9"}
    assert offered(game, "add") == adds


def test_rule_4_full_melds_take_no_more():
    hearts = "AH 2H 3H 4H 5H 6H 7H 8H 9H TH JH QH KH"
    game = play(american("AH 9C JK", [hearts, "9C 9D 9H 9S"], opened=True), "draw")
    assert not offered(game, "add")


def test_rule_4_the_player_chooses_between_melds_that_want_the_same_card():
    game = play(american("6C 2H", ["3C 4C 5C", "7C 8C 9C", "6D 6H 6S"], opened=True), "draw")
    assert tables_after(game, "add 6C") == [
        ["3C 4C 5C", "6C 6D 6H 6S", "7C 8C 9C"],
        ["3C 4C 5C", "6C 7C 8C 9C", "6D 6H 6S"],
        ["3C 4C 5C 6C", "6D 6H 6S", "7C 8C 9C"],
    ]


@pytest.mark.parametrize(
    ("meld", "card", "swapped"),
    [
        ("9S 9D JK 9H", "9C", "9C 9D 9H 9S"),
        ("7H 8H 9H JK=TH JH", "TH", "7H 8H 9H TH JH"),
        ("9S 9D JK", "9C", "9C 9D 9S"),
        ("9S 9D JK", "9H", "9D 9H 9S"),
    ],
)
def test_rule_4_a_swap_wins_the_joker_and_does_not_replace_the_discard(meld, card, swapped):
    game = play(american(f"{card} 2C", [meld], opened=True), f"draw, swap {card}")
    assert (table(game), game.current_player) == ([swapped], 0)
    assert hand(play(game, "discard 2C")) == "JK KD"


def test_rule_4_a_joker_gives_way_only_to_a_card_it_stands_for():
    game = play(american("9S 4H 7C", ["9S 9D JK", "5H 6H JK=7H"], opened=True), "draw")
    assert not offered(game, "swap")


def test_rule_4_melds_are_never_split_or_joined():
    assert not offered(play(american("7C 2H", ["5C 6C 7C 8C 9C"], opened=True), "draw"), "add")
    game = play(american("6C 2H", ["3C 4C 5C", "7C 8C 9C"], opened=True), "draw")
    assert [len(melds) for melds in tables_after(game, "add 6C")] == [2, 2]


@pytest.mark.parametrize("last", ["add KD", "discard KD"])
def test_rule_5_the_last_card_may_be_melded_or_discarded(last):
    game = play(american("TD JD QD", opened=True), f"draw, meld TD JD QD, {last}")
    assert (game.is_over, game.winners, game.rummy) == (True, (0,), False)
    assert list(game.scores) == [9, -2, -3, -4]
    with pytest.raises(IllegalAction):
        game.step("draw")


@pytest.mark.parametrize(
    ("cards", "moves"),
    [
        ("AC 2C 3C 8H", "meld AC 2C 3C, add 8H, discard KD"),
        ("8H 9H", "add 8H, add 9H, discard KD"),
        ("TD JD QD", "meld TD JD QD, add KD"),
    ],
)
def test_rule_6_rummy_needs_no_points_and_doubles_the_scores(cards, moves):
    game = play(american(cards, ["5H 6H 7H"]), f"draw, {moves}")
    assert game.rummy
    assert list(game.scores) == [18, -4, -6, -8]


def test_rule_6_a_rummy_once_begun_must_be_finished():
    assert offered(play(american("AC 2C 3C 8H", ["5H 6H 7H"]), "draw, add 8H")) == {"meld AC 2C 3C"}


def test_rule_6_a_swap_needs_the_opening_points_first():
    assert not offered(play(american("9C 4C 4H", ["9S 9D JK 9H"]), "draw"), "swap")
    game = play(american("9C 4C 4H TC JC QC KC", ["9S 9D JK 9H"]), "draw")
    assert not offered(game, "swap")
    assert play(game, "meld TC JC QC, add KC, swap 9C, meld 4C 4H JK, discard KD").rummy


def test_rule_7_losers_pay_for_their_hands():
    game = american("5C", opened=True, table=["2C 3C 4C"], others=["AS JK", "JS QC KS", "TS 2H 9D"])
    assert list(play(game, "draw, add 5C, discard KD").scores) == [82, -31, -30, -21]


def test_rule_8_the_discards_but_the_top_one_become_the_stock():
    pile = "QS " + all_but("QS 5C 2D 3S 4S")
    game = play(american("5C", stock="", discards=pile), "draw")
    assert (names(game.discards), len(game.stock)) == (("QS",), 100)
    assert group(names(game.stock + game.hand(0))) == group([*pile.split()[1:], "5C"])
    assert names(game.stock) not in (tuple(pile.split()[2:]), tuple(pile.split()[-2:0:-1]))


def test_max_rounds_truncates_the_game_without_scores():
    game = Game("american", seed=0, players=5, max_rounds=2)
    for _ in range(10):
        game.step("draw")
        game.step(min(offered(game, "discard")))
    assert (game.is_over, game.truncated, game.winners) == (True, True, ())
    assert not game.scores.any() and not game.rewards.any()


def test_rewards_follow_the_score_by_default():
    def rewards(**options):
        game = american("TD JD QD", opened=True, **options)
        return play(game, "draw, meld TD JD QD, add KD").rewards

    assert rewards(reward="win") == pytest.approx([1, -1 / 3, -1 / 3, -1 / 3])

    assert rewards() * 100 == pytest.approx([9, -2, -3, -4])


@pytest.mark.parametrize(
    ("cards", "moves", "reason"),
    [
        ("8H TS JS QS KS 2C 5D", "draw, add 8H", "older melds only after opening with new melds"),
        ("2C 3C 4C 9S 9D", "draw, meld 2C 3C 4C", "could neither reach that nor go out"),
        ("8H 2C 3C 4C 5C", "draw, add 8H, meld 2C 3C 4C, discard 5C", "commits you to going out"),
        (
            "8H 2C 3C 4C 5C 5D 5S",
            "draw, add 8H, meld 3C 4C 5C",
            "after this move you could not",
        ),
    ],
)
def test_a_refusal_before_the_opening_names_the_rule_that_applies(cards, moves, reason):
    allowed, _, refused = moves.rpartition(", ")
    game = play(american(cards, ["5H 6H 7H"]), allowed)
    with pytest.raises(IllegalAction, match=reason):
        game.step(refused)

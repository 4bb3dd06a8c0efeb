"""Robbers' Rummy, rule by rule."""

import pytest
from rule_helpers import all_but, hand, meld_cards, offered, play, robbers, table

from referee.melds import full_deck, group
from referee.watching import names
from rummy_env import BatchEnv, Game, spec


def danyliuk(cards, melds=(), points=40, **options):
    return robbers(cards, melds, opening_points=points, opened=[False, True], **options)


def german(cards, melds=(), discards="8C", **options):
    return robbers(cards, melds, discard_pile=True, discards=discards, **options)


def without_stock(*hands, melds=(), **options):
    """The last seat holds every other card."""
    rest = all_but(*hands, *melds)
    return robbers(hands[0], melds, others=[*hands[1:], rest], stock="", **options)


@pytest.mark.parametrize(
    ("players", "jokers", "size"), [(2, 2, 13), (4, 6, 12), (8, 2, 13), (9, 2, 11), (9, 5, 12)]
)
def test_rule_1_the_deal(players, jokers, size):
    game = Game("robbers", seed=1, players=players, jokers=jokers, hand_size=size)
    hands = [game.hand(seat) for seat in range(players)]
    assert [len(cards) for cards in hands] == [size] * players
    assert group(names(sum(hands, game.stock))) == full_deck(jokers)
    assert (game.current_player, game.table, game.discards) == (0, [], [])


def test_rule_2_a_second_copy_splits_a_run():
    game = play(robbers("7C KS", ["5C 6C 7C 8C 9C"]), "play 7C, end")
    assert table(game) == ["5C 6C 7C", "7C 8C 9C"]


def test_rule_2_the_table_is_rearranged_and_a_joker_changes_meaning():
    game = robbers("5C 6H 9D KS", ["5D 6D 7D", "5S 6S JK=7S"])
    play(game, "play 5C, play 6H, play 9D, end")
    assert meld_cards(game.table) == {"5C 5D 5S", "6D 6H 6S", "7D 9D JK"}
    assert "7D JK=8D 9D" in table(game)


def test_rule_2_a_joker_cannot_be_taken_into_the_hand():
    game = play(robbers("7S KH", ["5S 6S JK=7S"]), "play 7S, end")
    assert (hand(game), meld_cards(game.table)) == ("KH", {"5S 6S 7S JK"})


def test_rule_3_a_player_who_lays_nothing_must_draw_once():
    game = robbers("5C 9H")
    assert offered(game) == {"draw"}
    assert offered(play(game, "draw")) == {"end"}
    assert (hand(play(game, "end")), game.current_player) == ("5C 9H JD", 1)


def test_rule_3_lay_then_draw_then_lay_again():
    game = play(robbers("8D 9D TD 2H"), "play 8D")
    assert offered(game) == {"play 9D", "play TD"}
    assert offered(play(game, "play TD, play 9D")) == {"draw", "end"}
    assert offered(play(game, "draw")) == {"play JD", "end"}
    assert offered(play(game, "play JD")) == {"end"}


def test_rule_4_an_empty_hand_wins_at_once():
    game = play(robbers("8C", ["5C 6C 7C"], others=["2S 8S", "JK"]), "play 8C")
    assert (game.is_over, game.winners, list(game.scores)) == (True, (0,), [3, -2, -1])
    assert list(game.rewards) == [1, -0.5, -0.5]


def test_rule_5_with_no_stock_a_round_of_passes_ends_the_game():
    game = without_stock("2C", "5H 9S")
    assert offered(game) == {"end"}
    assert not play(game, "end, end").is_over
    assert (play(game, "end").winners, game.truncated) == ((0,), False)
    assert list(game.scores) == [105, -2, -103]


def test_rule_5_laying_restarts_the_count_and_ties_share_the_win():
    game = without_stock("2C", "8C 9S", melds=["5C 6C 7C"])
    assert not play(game, "end, play 8C, end, end, end").is_over
    assert play(game, "end").winners == (0, 1)
    assert (list(game.rewards), list(game.scores)) == ([0.5, 0.5, -1], [50, 50, -100])


def test_rule_5_drawing_the_last_card_is_not_a_pass():
    game = robbers("2C", others=[all_but("2C JD")])
    assert not play(game, "draw, end, end").is_over
    assert play(game, "end").winners == (0,)


def test_rule_5_nobody_is_rewarded_when_all_tie():
    deck = " ".join(full_deck(2)[::2])
    game = play(robbers(deck, others=[deck], stock=""), "end, end")
    assert (game.winners, list(game.rewards), list(game.scores)) == ((0, 1), [0, 0], [0, 0])


def test_rule_6_forty_points_open_and_thirty_nine_do_not():
    assert offered(danyliuk("9C TC JC QC")) == {"draw"}
    game = play(danyliuk("TC JC QC KC 5H"), "play TC, play JC, play QC")
    assert offered(game) == {"play KC"}
    assert play(game, "play KC, end").opened[0]


def test_rule_6_only_the_first_laying_needs_the_points():
    game = play(danyliuk("TC JC QC KC 5H", stock="9C"), "play TC, play JC, play QC, play KC")
    assert "end" in offered(play(game, "draw, play 9C"))


@pytest.mark.parametrize(
    ("melds", "cards", "worth"),
    [
        pytest.param(["7H 8H 9H", "KC KD KH"], "TH KS", 20, id="additions count"),
        pytest.param(["5C 6C 7C 8C"], "8D 8H", 16, id="a robbed card does not"),
        pytest.param(["JH QH KH", "2H 3H 4H"], "AH", 11, id="an ace goes where it is high"),
        pytest.param([], "JH QH KH AH 2H 3H", 46, id="six cards stay in one run"),
        pytest.param(["AH 2H 3H"], "JK", 10, id="a joker as king"),
        pytest.param(["JH QH KH"], "JK", 11, id="a joker as high ace"),
        pytest.param([], "QH JK AH", 31, id="a joker king raises the ace"),
        pytest.param(["QH KH AH", "AC AD AS"], "AH", 11, id="the player's ace is the high one"),
        pytest.param(["2C 3C JK=4C", "JD QD KD"], "JK", 11, id="so is the player's joker"),
    ],
)
def test_rule_6_a_laying_is_valued_at_its_best(melds, cards, worth):
    game = danyliuk(f"{cards} 6S", melds, worth)
    assert "end" in offered(play(game, ", ".join(f"play {card}" for card in cards.split())))
    assert offered(danyliuk(f"{cards} 6S", melds, worth + 1)) == {"draw"}


def test_rule_7_one_card_starts_the_pile():
    game = Game("robbers", seed=0, discard_pile=True)
    assert (len(game.discards), len(game.stock)) == (1, 53)


def test_rule_7_a_turn_is_a_draw_then_laying_then_a_discard():
    game = german("2H 3H 4H 9S")
    assert offered(game) == {"draw"}
    assert offered(play(game, "draw, play 2H")) == {"play 3H", "play 4H"}
    assert offered(play(game, "play 3H, play 4H")) == {"discard 9S", "discard JD"}
    assert (names(play(game, "discard 9S").discards), game.current_player) == (("9S", "8C"), 1)


def test_rule_7_the_top_discard_is_melded_at_once_and_never_held():
    game = play(german("8D 8H 2C 5S"), "take")
    assert (hand(game), offered(game)) == ("2C 5S 8D 8H", {"play 8D", "play 8H"})
    assert meld_cards(play(game, "play 8D, play 8H, discard 2C").table) == {"8C 8D 8H"}


@pytest.mark.parametrize(("cards", "last"), [("8D 8H", ""), ("8D 8H 2C", ", discard 2C")])
def test_rule_7_the_last_card_may_be_laid_or_discarded(cards, last):
    assert play(german(cards), "take, play 8D, play 8H" + last).winners == (0,)


def test_rule_7_the_top_discard_counts_towards_the_opening():
    def first_moves(points):
        return offered(danyliuk("8D 8H 2C", points=points, discard_pile=True, discards="8C"))

    assert (first_moves(24), first_moves(25)) == ({"draw", "take"}, {"draw"})


def test_rule_7_an_empty_stock_is_refilled():
    game = play(german("5C", discards="QS " + all_but("QS 5C 2S 8S"), stock=""), "draw")
    assert (names(game.discards), len(game.stock), len(game.hand(0))) == (("QS",), 101, 2)


def test_max_rounds_truncates_the_game_without_scores():
    game = play(robbers("5C", max_rounds=1), "draw, end, draw, end")
    assert (game.is_over, game.truncated, game.winners) == (True, True, ())
    assert not game.scores.any() and not game.rewards.any()


def test_score_rewards_follow_the_cards_left():
    game = play(robbers("8C", ["5C 6C 7C"], others=["2S 8S", "JK"], reward="score"), "play 8C")
    assert game.rewards * 50 == pytest.approx([3, -2, -1])


@pytest.mark.parametrize(
    ("hand", "points"),
    [
        ("KH AH 2H 3H", 26),
        ("KH AH 2H 3H 4H", 30),
        ("JH QH KH AH 2H 3H", 46),
        ("TH JH QH KH AH", 51),
    ],
)
def test_rule_6_a_high_ace_counts_in_a_run_that_goes_on_at_either_end(hand, points):
    given = {"hands": [f"{hand} 8C", "7S"], "stock": "8D"}
    game = Game.from_position("robbers", **given, opening_points=points)
    for card in hand.split():
        game.step(f"play {card}")
    assert game.action_index("end") in game.legal_actions()
    one_more = Game.from_position("robbers", **given, opening_points=points + 1)
    assert one_more.legal_actions() == [one_more.action_index("draw")]


def test_the_opening_turn_counts_a_seats_own_turns():
    batch = BatchEnv("robbers", 1, seed=0, players=3, auto_reset=False)
    out, turns, first_laying = batch.reset(), [1, 1, 1], [0, 0, 0]
    while not all(first_laying):
        seat, action = out.player[0], out.action_mask[0].argmax()
        name = spec("robbers").action_names[action]
        if name.startswith("play") and not first_laying[seat]:
            first_laying[seat] = turns[seat]
        turns[seat] += name == "end"
        out = batch.step([action])
    while out.player[0] == seat:
        out = batch.step([out.action_mask[0].argmax()])
    assert batch.outcomes().opening_turn[0].tolist() == first_laying

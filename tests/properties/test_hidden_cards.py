"""No leaks: what a seat sees depends on nothing hidden, and keeps what the seat knows."""

import random
from collections import Counter

import pytest
from game_strategies import (
    everything,
    examples,
    games_in_progress,
    play_out,
    random_play,
    rules,
    seeds,
    sight,
)
from hypothesis import given
from hypothesis import strategies as st

from referee import positions
from referee.melds import group
from referee.watching import hand_of, legal_names, names
from rummy_env import Card, Game


def taken_and_kept(game):
    """For each seat, the cards that all saw it pick up and that it must still hold."""
    replay = Game(game.variant, seed=game.seed, **game.options)
    known = [Counter() for _ in range(game.players)]
    for seat, action in game.history:
        before = Counter(hand_of(replay, seat))
        replay.step(action)
        now = Counter(hand_of(replay, seat))
        if game.action_name(action) != "draw":
            known[seat] = known[seat] - (before - now) + (now - before)
    return known


def unseen(game, seat):
    others = [card for s in range(game.players) if s != seat for card in game.hand(s)]
    return names(others + game.stock)


@examples(25)
@given(rules(max_rounds=(4, 25)), seeds)
def test_resampling_changes_no_observation_or_mask_in_any_phase_or_seat(rules, seed):
    variant, options = rules
    game = Game(variant, seed=seed, **options)
    for step, _ in enumerate(random_play(game, seed)):
        for seat in {game.current_player, step % game.players}:
            assert sight(game.resample_hidden(seat, step), seat) == sight(game, seat)


@examples(80)
@given(games_in_progress(), seeds)
def test_resampling_keeps_all_that_the_seat_knows(game, seed):
    seat, before = seed % game.players, everything(game)
    other = game.resample_hidden(seat, seed)
    assert everything(game) == before
    assert everything(game.resample_hidden(seat, seed)) == everything(other)
    assert (other.hand(seat), other.discards) == (game.hand(seat), game.discards)
    assert (other.table, other.loose, other.opened) == (game.table, game.loose, game.opened)
    assert group(unseen(other, seat)) == group(unseen(game, seat))
    for holder, known in enumerate(taken_and_kept(game)):
        assert len(other.hand(holder)) == len(game.hand(holder))
        assert known <= Counter(hand_of(other, holder))
    assert play_out(other, seed).is_over


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_resampling_deals_the_hidden_cards_evenly(variant):
    game = Game.from_position(variant, hands=["JK", "JK 2C 3C 4C 5C"] + ["6D 7D"] * 2, seed=0)
    hidden = len(unseen(game, 0))
    held = sum("JK" in hand_of(game.resample_hidden(0, seed), 1) for seed in range(2000))
    assert held == pytest.approx(2000 * 5 / hidden, abs=35)  # 3.7 standard deviations


@examples(60)
@given(rules(max_rounds=(25,)), seeds)
def test_two_deals_that_look_alike_to_a_seat_give_it_the_same_observations(rules, seed):
    """The hidden cards are exchanged here, so this does not rely on `resample_hidden`."""
    (variant, options), rng = rules, random.Random(seed)
    dealt = Game(variant, seed=seed, **options)
    seat = rng.randrange(dealt.players)
    places = [list(names(dealt.hand(s))) for s in range(dealt.players)] + [list(names(dealt.stock))]

    def start():
        return Game.from_position(
            variant,
            hands=places[:-1],
            stock=places[-1],
            discards=dealt.discards,
            opened=dealt.opened,
            **options,
        )

    game = start()
    for _ in range(2):
        one, two = rng.choices([cards for s, cards in enumerate(places) if s != seat], k=2)
        i, j = rng.randrange(len(one)), rng.randrange(len(two))
        one[i], two[j] = two[j], one[i]
    twin = start()
    for action in random_play(game, seed):
        assert sight(game, seat) == sight(twin, seat)
        if action not in twin.legal_actions() or not game.stock:
            break  # A changed card is shown, or a refill tells which cards are in the stock.
        draws = game.action_name(action) == "draw" and game.current_player == seat
        if draws and game.stock[0] != twin.stock[0]:
            break
        twin.step(action)


def test_a_card_taken_from_the_discards_stays_known_to_the_other_seats():
    def after_seat_0(moves, hand, discards, stock):
        hands = [hand, "2D", "3S", "4S"]
        game = Game.from_position("american", hands=hands, discards=discards, stock=stock)
        for move in moves:
            game.step(move)
        return sight(game, 2)

    take, draw = ["take", "discard 5C"], ["draw", "discard 5C"]
    assert after_seat_0(take, "5C 9H", "QS", "KD") != after_seat_0(take, "5C QS", "9H", "KD")
    assert after_seat_0(draw, "5C 9H", "QS", "KD") == after_seat_0(draw, "5C KD", "QS", "9H")


def test_after_a_refill_the_resampled_stock_holds_only_former_discards():
    game, pile = Game("american", seed=1, players=8), None
    for _ in range(30):
        if not game.stock:
            pile = Counter(names(game.discards[1:]))
        game.step("draw")
        game.step(next(move for move in legal_names(game) if move.startswith("discard")))
    for seat in range(8):
        stock = names(game.resample_hidden(seat, seat).stock)
        assert stock != names(game.stock)
        assert Counter(stock) <= pile


@examples(60)
@given(st.sampled_from([positions.built_double, positions.small_robbers]), seeds)
def test_a_seat_resampled_in_the_middle_of_its_turn_can_finish_it(build, seed):
    game = build(random.Random(seed))
    for step, _ in enumerate(random_play(game, seed)):
        if game.turn:
            break
        other = game.resample_hidden(1, step)
        assert sight(other, 1) == sight(game, 1)
        while not other.turn and not other.is_over:
            assert other.legal_actions()
            other.step(other.legal_actions()[-1])


def laying_few_hands_could_finish(idle):
    hand = f"5C 6C 7C 9H TH JH KD QD JD 2S 3S 4S {idle}"
    game = Game.from_position("robbers", [hand, "AC 8S"], seed=int(Card.parse(idle)))
    for card in ("5C", "9H", "KD", "2S"):
        game.step(f"play {card}")
    return game


def rummy_few_hands_could_finish(idle):
    hand = f"5C 6C 7C 9H TH JH 2S 3S 4S 8D {idle}"
    game = Game.from_position(
        "american", [hand, "AC 8S", "2D", "3H"], table="5D 6D 7D", opened=[False] * 4,
        discards="KS", has_drawn=True, seed=int(Card.parse(idle)),
    )  # fmt: skip
    game.step("add 8D")
    return game


@pytest.mark.parametrize("build", [laying_few_hands_could_finish, rummy_few_hands_could_finish])
def test_a_resampled_game_owes_nothing_to_the_true_cards(build):
    one, other = build("7D"), build("QH")
    assert sight(one, 1) == sight(other, 1)
    for seed in range(5):
        samples = [game.resample_hidden(1, seed) for game in (one, other)]
        assert samples[0].state().tolist() == samples[1].state().tolist()
        assert samples[0].seed == samples[1].seed == seed
        assert samples[0].legal_actions()

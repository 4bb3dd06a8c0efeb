"""Beliefs agree with all that is public, know nothing else, and beat uniform deals."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import rummy_agents
from rummy_agents import belief, train_belief
from rummy_env import BatchEnv, Game, spec
from search_kit.positions import TABLES, after, played

SAMPLE = Path(__file__).parents[1] / "samples" / "belief-v1-american.safetensors"


def midgames(agent="heuristic", count=150):
    """Observations, histories and the true other hands, after four rounds."""
    batch = BatchEnv("american", count, range(777, 777 + count), auto_reset=False, history=128)
    step, slots, player = batch.reset(), np.arange(count), rummy_agents.make(agent, "american")
    while (live := ~step.terminated & (batch.kernel_states()["turn"][slots] < 16)).any():
        slots = slots[live]
        step = batch.step(player.act(step.observation[live], step.action_mask[live]), envs=slots)
    slots = np.flatnonzero(~batch.current().terminated)
    hands = np.zeros((len(slots), 3, 53), bool)
    for row, game in enumerate(map(batch.game, slots)):
        for seat in (1, 2, 3):
            hands[row, seat - 1, game.hand(seat)] = True
    return batch.observe(0, envs=slots), batch.public_history(0, envs=slots), hands


def squared_error(model, observations, history, hands):
    return ((model.probabilities(observations, history, samples=64)[:, 1:] - hands) ** 2).mean()


@pytest.mark.parametrize(("variant", "options"), [*TABLES, ("american", {"players": 8})])
def test_no_sampled_game_contradicts_what_is_public(variant, options):
    model, refilled = belief(variant), False
    noise = 0.9 if options == {"players": 8} else 0.2
    for number, game in enumerate(played(variant, 1, "greedy", noise, steps=200, **options)):
        if number % 5:
            continue
        seat = number % game.players if number % 2 else game.current_player
        seen = game.observation(seat)
        refilled |= spec(variant).view(seen)["recycled"].any()
        batch = model.games(seen[None], number, game.public_history(seat)[None], samples=3)
        for sampled in map(batch.game, range(3)):
            assert np.array_equal(sampled.observation(seat), seen)
            assert np.array_equal(sampled.action_mask(seat), game.action_mask(seat))
            assert sampled.is_over or sampled.legal_actions()
            hidden = [
                Counter(x.stock + [card for n in range(x.players) for card in x.hand(n)])
                for x in (game, sampled)
            ]
            assert hidden[0] == hidden[1]
            for other in range(game.players):  # This refuses a hand that lacks its known cards.
                Game.from_observation(variant, sampled.observation(other))
    assert refilled or noise < 0.9


@pytest.mark.parametrize(("variant", "options"), TABLES)
def test_the_chances_stay_when_the_hidden_cards_are_dealt_anew(variant, options):
    game = after(variant, 2, 14, **options)
    other = game.resample_hidden(1, seed=5)
    first, second = (
        belief(variant).probabilities(x.observation(1)[None], x.public_history(1)[None])
        for x in (game, other)
    )
    assert game.hand(0) != other.hand(0) and np.array_equal(first, second)
    assert first.shape == (1, game.players, 53)
    assert np.flatnonzero(first[0, 0]).tolist() == sorted(set(game.hand(1)))


def test_the_shipped_belief_beats_uniform_deals_and_the_history_helps():
    observations, history, hands = midgames()
    uniform = squared_error(belief("american", "uniform"), observations, None, hands)
    blind = squared_error(belief("american"), observations, None, hands)
    assert squared_error(belief("american"), observations, history, hands) < blind < uniform


def test_a_belief_learns_the_style_that_it_is_trained_on_and_survives_saving(tmp_path):
    passer = "rummy_agents.american.gauntlet:Passer"  # It keeps its lowest cards.
    own = train_belief("american", passer, games=32, steps=60)
    own.save(tmp_path / "own.safetensors")
    data = midgames(passer, 40)
    error = squared_error(own, *data)
    assert error < 0.97 * squared_error(belief("american", "uniform"), *data)
    assert error == squared_error(belief("american", tmp_path / "own.safetensors"), *data)


def test_the_sample_of_version_1_still_opens():
    data = midgames(count=40)
    assert squared_error(belief("american", SAMPLE), *data) < squared_error(
        belief("american", "uniform"), *data
    )


def test_a_game_that_ships_no_belief_gets_the_uniform_one():
    assert belief("tiny").weights is None


def test_sampled_games_can_keep_the_history():
    game = after("american", 3, 21)
    seen, history = game.observation(2)[None], game.public_history(2)[None]
    batch = belief("american").games(seen, 0, history, keep_history=21)
    assert np.array_equal(batch.public_history(0)[0], game.public_history(0))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: belief("robbers", SAMPLE), "american_v0"),
        (lambda x: belief("robbers", belief("american")), "for american"),
        (lambda x: belief("american").games(x[0]), "shape"),
        (lambda x: belief("american").games(x, history=np.zeros((2, 4, 8))), "history"),
        (lambda x: belief("american").probabilities(x, samples=0), "samples"),
        (lambda x: train_belief("tiny", "greedy"), "two full decks"),
        (lambda x: train_belief("american", []), "at least one agent"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(Game("american", seed=0).observation()[None])

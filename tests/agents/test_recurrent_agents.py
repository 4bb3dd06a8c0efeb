"""Only a real move changes what an agent remembers, and copies of a game inherit it."""

from collections import Counter

import numpy as np
import pytest

from rummy_agents import Search, make
from rummy_env import Game

torch = pytest.importorskip("torch")


class Counting(torch.nn.Module):
    """Its value is the number of decisions that it remembers."""

    memory_size = 1

    def forward(self, observation, action_mask, memory):
        remembered = memory[:, 0].clone()
        memory += 1
        return -torch.arange(action_mask.shape[1]) * action_mask.float(), remembered, memory


def seen(game):
    return game.observation(), game.action_mask(), game.context


def play(agent, game, decisions):
    """Seat 0 makes so many decisions, and the game stops at its next one."""
    other = make("heuristic", game.variant)
    while game.current_player or decisions:
        decisions -= game.current_player == 0
        game.step((other if game.current_player else agent).act(*seen(game)))
    return game


def remembered(agent, game):
    return agent.estimate_value(*seen(game)).item()


@pytest.fixture
def agent():
    return make(Counting(), "american")


def test_playing_a_clone_leaves_the_originals_memory_alone(agent):
    game = play(agent, Game("american", seed=0), 4)
    clone = play(agent, game.clone(), 4)
    assert (remembered(agent, game), remembered(agent, clone)) == (4, 8)


def test_a_clone_remembers_nothing_that_happened_after_it_was_made(agent):
    game = play(agent, Game("american", seed=0), 2)
    saved = game.clone()
    play(agent, game, 4)
    assert remembered(agent, saved) == 2
    assert remembered(agent, play(agent, saved.clone(), 2)) == 4


def test_questions_are_not_remembered(agent):
    game, search = Game("american", seed=0), Search("american", policy=agent, budget=8)
    for _ in range(3):
        for asked in (agent, search):
            asked.probabilities(*seen(game))
            asked.estimate_value(*seen(game))
        play(make("heuristic", "american"), game, 1)
    assert remembered(agent, game) == 0


def test_a_question_to_an_agent_with_only_act_is_asked_under_another_key():
    counts = Counter()

    class Own:
        def act(self, observation, action_mask, context):
            counts.update(context.key.tolist())
            return action_mask.argmax(axis=1)

    game = Game("american", seed=0)
    make(Own, "american").probabilities(*seen(game))
    assert counts.total() == 1 and int(game.context().key) not in counts


@pytest.mark.parametrize("copied", [False, True])
def test_playouts_go_on_from_the_memory_of_the_real_game(agent, copied):
    search = Search("american", policy=agent, opponents="heuristic", budget=8, rounds=1)
    game = play(search, Game("american", seed=0), 4)
    assert remembered(agent, game) == 4
    game = game.clone() if copied else game
    row, draw = game.observation()[None], game.action_index("draw")
    (values,) = search.play_out(row, [[draw]], 8, game.context()[None])
    assert np.median(values) == 6  # The draw, and the discard after it.

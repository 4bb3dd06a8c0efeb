"""The interface that every made agent has, and asking many at once."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import rummy_agents
from rummy_agents import Agent, AnswerError, Lineup, make
from rummy_env import BatchEnv, Game

SHIPPED = Path(rummy_agents.__file__).with_name("weights")


class Plain:
    def act(self, observation, action_mask):
        return action_mask.argmax(axis=1)


class Remembering:
    history_length = 5

    def act(self, observation, action_mask, context):
        assert context.history.shape == (len(observation), 5, 8)
        return action_mask.argmax(axis=1)


class Choosing(Agent):
    def choose_actions(self, observation, action_mask):
        return action_mask.argmax(axis=1)


class Acting(Plain, Agent):
    pass


class WithoutSuper(Acting):
    def __init__(self):
        self.rng = None


class ActingWithMemory(Remembering, Agent):
    pass


class ChoosingWithMemory(Agent):
    def choose_actions(self, observation, action_mask, context):
        assert context.history.shape == (len(observation), 256, 8)
        return action_mask.argmax(axis=1)


@pytest.mark.parametrize(
    "kind",
    [Plain, Remembering, Choosing, Acting, WithoutSuper, ActingWithMemory, ChoosingWithMemory],
)
def test_whatever_an_agent_defines_it_has_the_whole_interface(kind):
    agent, game = make(kind, "robbers"), Game("robbers", seed=0)
    seen = game.observation(), game.action_mask()
    first = int(seen[1].argmax())
    assert agent.act(*seen, game.context) == agent.act(*seen, game.context()) == first
    assert agent.probabilities(*seen, game.context)[first] == 1
    assert agent.estimate_value(*seen, game.context) is None
    batch = BatchEnv("robbers", 3, seed=0, history=256)
    assert agent.act(*batch.reset()[:2], batch.context).shape == (3,)
    if agent.history_length:
        with pytest.raises(ValueError, match="needs a context"):
            agent.act(*seen)


@pytest.mark.parametrize("base", [object, Agent])
@pytest.mark.parametrize(
    ("method", "answer", "message", "row"),
    [
        ("act", lambda masks: None, "returned None", 0),
        ("act", lambda masks: 0, r"int64 of shape \(\)", 0),
        ("act", lambda masks: masks.argmax(axis=1) * 1.0, "float64", 0),
        ("act", lambda masks: masks.argmax(axis=1) * [1, 0] - [0, 1], "no such action", 1),
        ("act", lambda masks: masks.fill(1) or np.full(2, masks.shape[1] - 1), "illegal move", 0),
        ("probabilities", lambda masks: masks[0], "of shape", 0),
        ("probabilities", lambda masks: masks * 2, "add up to 1", 0),
        ("probabilities", lambda masks: masks * np.nan, "NaN", 0),
        ("probabilities", lambda masks: np.full(masks.shape, 1 / masks.shape[1]), "illegal", 0),
        ("estimate_value", lambda masks: [0, np.inf], "infinite", 1),
        ("estimate_value", lambda masks: np.zeros((2, 1)), "shape", 0),
    ],
)
def test_a_wrong_answer_is_refused_with_its_row(base, method, answer, message, row):
    methods = {"act": Plain.act, method: lambda self, observation, masks: answer(masks)}
    agent = make(type("Wrong", (base,), methods), "american")
    step = BatchEnv("american", 2, seed=0).reset()
    with pytest.raises(AnswerError, match=f"<Wrong for american> .*{message}") as caught:
        getattr(agent, method)(step.observation, step.action_mask)
    assert caught.value.row == row


def test_an_agents_own_error_arrives_unchanged_and_it_is_not_asked_again():
    calls = []

    class Buggy:
        def act(self, observation, action_mask):
            calls.append(observation.shape)
            raise IndexError("my bug")

    game = Game("robbers", seed=0)
    with pytest.raises(IndexError, match="my bug"):
        make(Buggy, "robbers").act(game.observation(), game.action_mask())
    assert len(calls) == 1


def test_a_lineup_asks_each_agent_once_for_its_own_rows():
    class Counting(Plain):
        def __init__(self):
            self.sizes = []

        def act(self, observation, action_mask):
            self.sizes.append(len(observation))
            return super().act(observation, action_mask)

    players, rng, games = [Counting(), Counting()], np.random.default_rng(0), np.arange(200)
    lineup = Lineup("robbers", 200, 4, has_self=True)
    lineup.set_pool({players[0]: 3, players[1]: 1, "self": 1}, rng, {})
    lineup.draw(games, rng, own=3)
    batch = BatchEnv("robbers", 200, seed=0)
    step = batch.reset()
    batch.step(lineup.choose(games, step.player, *step[:2], batch.context))
    movers = lineup.sitters[games, step.player]
    assert [player.sizes for player in players] == [[sum(movers == 0)], [sum(movers == 1)]]
    assert sum(movers == 0) > sum(movers == 1) > 0 < sum(movers == Lineup.OWN)


def test_games_keep_their_opponents_when_the_pool_or_a_file_changes(tmp_path):
    path, rng = tmp_path / "net.safetensors", np.random.default_rng(0)
    lineup = Lineup("robbers", 2, 2)
    shutil.copy(SHIPPED / "robbers.safetensors", path)
    lineup.set_pool(["greedy", path], rng, {})
    lineup.set_pool(path, rng, {})
    lineup.draw(np.arange(2), rng, own=0)
    (old,) = lineup.agents
    lineup.set_pool(path, rng, {})
    assert lineup.agents == [old]
    shutil.copy(SHIPPED / "robbers-selfplay.safetensors", path)
    lineup.set_pool(path, rng, {})
    lineup.draw(np.array([1]), rng, own=0)
    assert [lineup.agents[number] is old for number in lineup.sitters[:, 1]] == [True, False]

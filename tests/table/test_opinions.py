"""Looking inside agents: `compare`, values, and the replay's scenes."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import rummy_agents
from rummy_env import Game, Record
from rummy_training import compare
from rummy_training.table.replaying import Replay

SAMPLE = Path(__file__).parents[1] / "samples" / "record-v1-robbers.json"


def test_a_decision_holds_what_the_agents_say_of_that_position():
    record, agent = Record.load(SAMPLE), rummy_agents.make("selfplay", "robbers")
    decisions = compare(SAMPLE, {"net": agent, "rule": "greedy"}, seat=1)
    games = [g.clone() for g in record.steps() if g.current_player == 1 and not g.is_over]
    assert len(decisions) == len(games) > 3
    for decision, game in zip(decisions, games, strict=True):
        seen = game.observation()[None], game.action_mask()[None]
        chances = {
            game.action_name(a): agent.probabilities(*seen)[0, a] for a in game.legal_actions()
        }
        assert decision.probabilities["net"] == chances
        assert decision.values == {"net": agent.estimate_value(*seen)[0], "rule": None}
        assert decision.favourites["net"] == game.action_name(agent.act(*seen)[0])
        assert decision.difference == pytest.approx(1 - chances[decision.favourites["rule"]])
        assert f"turn {decision.turn_number}," in str(game)
        assert decision.played == record.actions[len(game.history)]


def test_the_shipped_value_is_higher_just_before_a_win():
    def value(hand):
        game = Game.from_position(
            "american", [hand, *[list(range(n, n + 10)) for n in (0, 13, 26)]]
        )
        return compare(game, "selfplay")[0].values["selfplay"]

    assert value("2S 3S 4S 5S 6S 7S 8S 9S TS JS") > value("2S 5S 8S JS 3H 6H 9H QH KD 4C") + 0.5


class Remembering:
    """Only `act`, and it needs the context."""

    def act(self, observation, action_mask, context):
        return action_mask.argmax(axis=1)


class RememberingAgent(Remembering, rummy_agents.Agent):
    def act(self, observation, action_mask, context):
        return action_mask.argmax(axis=-1)


class Valuing(Remembering):
    def probabilities(self, observation, action_mask, context):
        return action_mask / action_mask.sum()

    def estimate_value(self, observation, action_mask, context):
        return context.history.any(axis=2).sum(axis=1)


def test_agents_of_your_own_with_memory_can_be_looked_into():
    game = Game("american", seed=0)
    game.step("draw")
    first, second = compare(game, [Remembering, RememberingAgent, Valuing])
    sure, even = {"draw": 1, "take": 0}, {"draw": 0.5, "take": 0.5}
    assert list(first.probabilities.values()) == [sure, sure, even]
    assert list(second.values.values()) == [None, None, 1] and second.played is None


@pytest.mark.parametrize(
    ("method", "answer"),
    [("probabilities", np.ones(3)), ("estimate_value", [np.nan]), ("estimate_value", [1, 2])],
)
def test_a_malformed_answer_is_refused(method, answer):
    broken = type("Broken", (Remembering,), {method: lambda self, observation, mask: answer})
    with pytest.raises(ValueError, match=r"Broken .*gave"):
        compare(Game("american", seed=0), broken)


def test_a_replay_lists_the_widest_differences_and_puts_chances_on_cards():
    record = Record.load(SAMPLE)
    replay = Replay(record, ["selfplay", "greedy"], None)
    widest = replay.scene()["replay"]["widest"]
    differences = [one["difference"] for one in widest]
    assert differences == sorted(differences, reverse=True)
    assert differences[0] == max(d.difference for d in compare(record, ["selfplay", "greedy"]))
    assert len({one["turn"] for one in widest}) == len(widest)
    one = next(one for one in widest if one["moves"][1].startswith("play"))
    replay.receive({"do": "go", "step": one["step"]})
    inside = replay.scene()["inside"]
    assert inside["agents"][1]["chances"][one["moves"][1][-2:]] == 1
    assert {move for move, _ in inside["moves"][:2]} == set(one["moves"])


def test_an_agent_with_a_memory_of_its_own_follows_the_game():
    class Alternating:
        def __init__(self):
            self.moves = Counter()

        def act(self, observation, action_mask, context):
            (key,) = context.key
            self.moves[key] += 1
            return action_mask[0].nonzero()[0][[0 if self.moves[key] % 2 else -1]]

    game = Game("american", seed=0)
    game.step("draw")
    first, second = compare(game, Alternating)
    last = game.action_name(game.legal_actions()[-1])
    assert (first.favourites, second.favourites) == ({"Alternating": "draw"}, {"Alternating": last})

"""Whom a run plays against, under which rules, and what it learns from them."""

from collections import Counter, defaultdict

import numpy as np
import pytest
import torch
from own_networks import Small
from short_runs import train

import rummy_agents
import rummy_training
from rummy_env import spec
from rummy_training import evaluate
from rummy_training.learning import evaluation

pytestmark = pytest.mark.usefixtures("no_pictures")
(PLAYERS,) = (field.start for field in spec("robbers").fields if field.name == "players")


def players_met(out, **settings):
    """How many decisions the network made at each number of players."""

    class Counting(Small):
        def forward(self, observation, action_mask):
            if not torch.is_grad_enabled() and self.logits.weight.requires_grad:
                met.extend(observation[:, PLAYERS].tolist())
            return super().forward(observation, action_mask)

    met = []
    train(out, network=Counting, players=9, hand_size=11, eval_games=18, **settings)
    return Counter(players for players in met if players != 9)


def test_equal_tables_get_equal_shares_however_few_games_there_are(tmp_path):
    tables = [{"players": players} for players in range(2, 7)]
    met = players_met(tmp_path, tables=tables, num_envs=2, steps=1024, n_steps=512)
    assert sorted(met) == [2, 3, 4, 5, 6] and max(met.values()) < 2 * min(met.values())


def test_a_small_share_is_neither_lost_nor_rounded_up(tmp_path):
    tables = [{"players": 3, "share": 200}, {"players": 2, "share": 1}]
    met = players_met(tmp_path, tables=tables, num_envs=16, steps=4096, n_steps=256)
    assert 100 < met[3] / met[2] < 400


def test_an_opponent_keeps_its_seats_and_its_rules_across_checkpoints(tmp_path):
    class Keeper:
        def __init__(self, players):
            self.players = players

        def act(self, observation, action_mask, context):
            assert set(observation[:, PLAYERS]) == {self.players}
            for key in context.key.tolist():
                keepers[key].add(self)
            return action_mask.argmax(axis=1)

    keepers, tables = defaultdict(set), [{"players": 3}, {"players": 6}]
    opponents = {Keeper: 2, "past": 1, "self": 1}
    train(tmp_path, tables=tables, opponents=opponents, steps=1024, max_rounds=20)
    assert len(keepers) > 10 and max(map(len, keepers.values())) == 1


def test_the_metrics_have_the_result_against_each_opponent(tmp_path):
    opponents = {"heuristic": 1, "random": 1, "past": 1}
    settings = {"players": 2, "short_table": True, "max_rounds": 20, "n_steps": 128}
    settings |= {"steps": 4096, "learning_rate": 0}
    last = train(tmp_path, variant="american", opponents=opponents, **settings).metrics().iloc[-1]
    assert last["reward_vs_heuristic"] < last["reward"] < last["reward_vs_random"]
    assert last["win_rate_vs_heuristic"] < 0.2 and np.isfinite(last["win_rate_vs_past"])


@pytest.mark.parametrize("mixed", [True, False])
def test_the_evaluation_takes_the_shares_and_options_that_training_takes(tmp_path, mixed):
    field = [{"agent": "selfplay", "temperature": 1, "share": 3}, "random"]
    settings = {"mixed_tables": mixed, "eval_games": 40, "steps": 256}
    run = train(tmp_path, opponents=field, eval_opponent=field, **settings)
    result = evaluate(
        run.last,
        "robbers",
        run.config.opponents,
        mixed_tables=mixed,
        games=40,
        seed=evaluation.SELECTION_SEED,
        max_rounds=4,
    )
    assert run.metrics()["eval_score"].item() == pytest.approx(result.mean_score, abs=1e-4)


def test_self_play_is_at_par_and_a_win_weight_of_one_pays_the_share_of_the_win(tmp_path):
    def watch(steps):
        paid.update(steps.reward[steps.done].tolist())
        return steps.reward

    paid, settings = set(), {"num_envs": 256, "steps": 4096}
    run = rummy_training.train(
        "tiny", out=tmp_path, win_weight=1, reward=watch, eval_games=8, progress=False, **settings
    )
    assert paid == {0, 0.5, 1}
    assert np.allclose(run.metrics()[["win_rate", "reward"]], [0.5, 0], atol=1e-6)


@pytest.mark.parametrize(
    "rules",
    [
        {"variant": "american", "players": 8, "eval_games": 16, "max_rounds": 3},
        {"players": 2, "jokers": 6, "opening_points": 40, "discard_pile": True, "max_rounds": 9},
    ],
)
def test_any_rules_and_every_technique_train(tmp_path, rules):
    techniques = {"curriculum_steps": 512, "shaping": 0.01, "oracle_critic": True}
    run = train(tmp_path, steps=768, **rules, **techniques)
    assert run.config.rules["players"] == rules["players"]
    assert np.isfinite(run.metrics()["value_loss"]).all()


def test_runs_of_neighbouring_seeds_learn_from_different_deals(tmp_path):
    def watch(steps):
        seen.update(row.tobytes() for row in steps.state)
        return steps.reward

    found = []
    for seed in (0, 1):
        seen = set()
        train(tmp_path / str(seed), seed=seed, reward=watch, steps=256)
        found.append(seen)
    assert len(found[0] & found[1]) <= 64 < len(found[0]) / 4  # Those of the first rehearsal.


@pytest.mark.parametrize(("settings", "reward"), [({}, "win"), ({"shaping": 0.1}, "shaped")])
def test_a_checkpoint_says_what_its_value_predicts(tmp_path, settings, reward):
    path = train(tmp_path, steps=256, **settings).last
    assert rummy_agents.make(path, "robbers").value_reward == reward

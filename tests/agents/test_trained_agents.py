"""The shipped networks and experts, and the equilibrium of Tiny Rummy."""

import numpy as np
import pytest

import rummy_agents
from rummy_agents import make
from rummy_agents.networks import checkpoint, trained
from rummy_env import BatchEnv, spec


def decisions(variant, games, steps, agent="random", **options):
    batch, player, seen = BatchEnv(variant, games, seed=0, **options), make(agent, variant), []
    step = batch.reset()
    for _ in range(steps):
        seen.append(step[:2])
        step = batch.step(player.act(*step[:2]))
    rows, masks = map(np.concatenate, zip(*seen, strict=True))
    has_choice = masks.sum(axis=1) > 1
    return rows[has_choice], masks[has_choice]


@pytest.mark.parametrize("name", ["selfplay", "ppo", "expert"])
@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_a_move_does_not_depend_on_the_rest_of_the_batch(variant, name):
    options = {"discard_pile": True} if variant == "robbers" else {}
    games = 8 if name == "expert" else 64
    rows, masks = decisions(variant, games, 60, "heuristic", **options)
    agent = make(name, variant)
    in_parts = [agent.act(rows[at : at + 3], masks[at : at + 3]) for at in range(0, len(rows), 3)]
    assert np.array_equal(np.concatenate(in_parts), agent.act(rows, masks))
    if agent.plays_likeliest:
        assert np.array_equal(agent.probabilities(rows, masks).argmax(1), agent.act(rows, masks))


def test_a_checkpoint_can_carry_the_temperature_at_which_it_plays(tmp_path):
    weights, details = trained.read("selfplay", "robbers")
    path, seen = tmp_path / "mixing.safetensors", decisions("robbers", 32, 20)
    about = trained.about("cards", details["network_options"])
    checkpoint.write(path, "robbers", weights, about | {"temperature": 1.0})
    plain = make("selfplay", "robbers").act(*seen)
    assert not np.array_equal(make(path, "robbers").act(*seen), plain)
    assert np.array_equal(make(path, "robbers", temperature=0).act(*seen), plain)


def test_a_checkpoint_of_version_1_is_written_back_in_the_current_version(tmp_path):
    weights, details = trained.read("ppo", "robbers")
    assert (details["format_version"], details["network"]) == (1, "features")
    path, seen = tmp_path / "again.safetensors", decisions("robbers", 8, 20)
    checkpoint.write(path, "robbers", weights, trained.about("features", {}))
    assert checkpoint.read(path, "robbers")[1]["format_version"] == 2
    assert np.array_equal(make(path, "robbers").act(*seen), make("ppo", "robbers").act(*seen))


@pytest.mark.parametrize("players", [2, 4, 7])
def test_the_expert_does_not_let_passers_block_the_game(players):
    batch = BatchEnv("robbers", 14, range(14), auto_reset=False, players=players)
    batch.reset()
    passer, seats = "rummy_agents.robbers.gauntlet:Passer", np.arange(14) % players
    rewards = rummy_agents.rollout(batch, "expert", seats=seats, opponents=passer)
    # A hand without a meld can only share the win, and of two who tie, the first waits.
    assert (rewards >= 0).all() and (rewards == 1).mean() >= (0.9 if players > 2 else 0.5)


def test_the_equilibrium_goes_out_on_the_last_turn_also_after_a_mistake():
    turns = 2
    rows, masks = decisions("tiny", 4000, 2 * turns, turns=turns)
    melds = np.array([action.kind == "meld" for action in spec("tiny").actions])
    seen = spec("tiny").view(rows)
    is_last_turn = seen["source"][:, turns - 1].any(axis=1)
    can_go_out = masks[:, melds].any(axis=1) & is_last_turn
    chances = make("equilibrium", "tiny").probabilities(rows[can_go_out], masks[can_go_out])
    assert can_go_out.sum() > 100 and chances[:, melds].sum(axis=1).min() > 0.999

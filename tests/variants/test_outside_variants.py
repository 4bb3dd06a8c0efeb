"""A third game and a second version of Double Rummy, registered from outside the package."""

import argparse
import pickle
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test

import rummy_agents
import rummy_env
from rummy_env import BatchEnv, Game, IllegalAction, Record, render, spec
from rummy_env.american import DoubleRummy, observation
from rummy_env.kernels.jit import kernel
from rummy_env.variant import REGISTRY, Field
from rummy_training.commands._options import add_rule_options, rule_options
from rummy_training.table.host import Host
from rummy_training.table.sitting import Sitting

SIZE = spec("american").observation_size


@kernel
def observe_with_turn(game, seat, row):
    observation.observe(game, seat, row)
    row[SIZE] = min(game.turn, 127)


class DoubleRummyV1(DoubleRummy):
    version = 1
    fields = (*DoubleRummy.fields, Field("turn", (), 127, "Turns completed."))
    kernels = DoubleRummy.kernels._replace(observe=observe_with_turn)


@pytest.fixture(scope="module", autouse=True)
def registered():
    runpy.run_path(str(Path(__file__).parents[2] / "examples/third_game.py"))
    rummy_env.register(DoubleRummyV1())
    yield
    del REGISTRY["lowball_v0"], REGISTRY["american_v1"]
    for name in ("rummy/lowball-v0", "rummy/american-v1"):
        del gymnasium.registry[name]


def played(variant, **options):
    game, agent = Game(variant, seed=5, **options), rummy_agents.make("random", variant)
    while not game.is_over:
        game.step(agent.act(game.observation(), game.action_mask()))
    return game


@pytest.mark.parametrize("variant", ["lowball", "american_v1"])
def test_every_interface_plays_the_same_game(variant, tmp_path):
    final = played(variant)
    assert final.winners and final.rewards.sum() == pytest.approx(0)
    game, env = Game(variant, seed=5), rummy_env.env(variant)
    batch = BatchEnv(variant, 1, seed=5)
    out, _ = batch.reset(), env.reset(seed=5)
    for _, action in final.history:
        for seen in (out.observation[0], env.last()[0]["observation"]):
            assert np.array_equal(seen, game.observation())
        out, _, _ = batch.step([action]), env.step(action), game.step(game.action_name(action))
    assert out.terminated[0] and out.rewards[0] == pytest.approx(final.rewards)
    assert list(env.rewards.values()) == final.rewards.tolist()

    record = Record.load(Record.of(final).save(tmp_path / "game.json"))
    assert record.to_dict()["env_version"] == spec(variant).version
    for copy in (record.replay(), pickle.loads(pickle.dumps(final))):
        assert np.array_equal(copy.state(), final.state())
    assert "won by" in str(final) and "won by" in render.to_html(record)


@pytest.mark.parametrize("variant", ["lowball", "american_v1"])
def test_a_person_can_sit_down_at_any_game(variant):
    host = Host(Sitting(Game(variant, seed=5, max_rounds=4), 0), {})
    while not (scene := host.scene())["over"]:
        for do in ("look", "hint", "follow") if "mine" in scene else ("skip",):
            host.receive({"do": do, "at": scene["at"]})
        assert host.scene()["notice"] == ""
    assert len(scene["results"]) == host.sitting.game.players
    if variant == "lowball":
        assert [button["verb"] for button in scene["verbs"]] == ["draw", "discard"]
        assert "meld" not in host.sitting.rules()


def test_a_new_version_stands_beside_the_old():
    old, new = played("american"), played("American_V1")
    assert (old.variant, new.variant, spec("american").env_id) == (
        "american",
        "american_v1",
        "american_v0",
    )
    assert old.history == new.history
    assert new.observation().tolist() == [*old.observation(), min(old.turn, 127)]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_third_game_gets_options_refusals_flags_and_ids():
    assert played("lowball", players=4, rounds=2).turn == 8
    with pytest.raises(ValueError, match="rounds must be a whole number from 1 to 9"):
        Game("lowball", rounds=0)
    with pytest.raises(IllegalAction, match="cannot discard 2C"):
        Game("lowball").step("discard 2c")
    parser = argparse.ArgumentParser()
    add_rule_options(parser)
    assert rule_options(parser.parse_args(["--rounds", "5"])) == {"rounds": 5}
    api_test(rummy_env.env("lowball"), num_cycles=30)
    assert gymnasium.make("rummy/lowball-v0", opponents="random").reset(seed=0)[1]["action_mask"][0]
    if hasattr(pettingzoo, "make"):
        assert pettingzoo.make("aec", "rummy/lowball-v0").metadata["name"] == "lowball_v0"


def test_an_id_is_given_only_once():
    with pytest.raises(ValueError, match="'american_v0' is taken"):
        rummy_env.register(DoubleRummy())

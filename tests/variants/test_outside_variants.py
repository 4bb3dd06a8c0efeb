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
from rummy_agents import registry
from rummy_agents.gauntlet import suite
from rummy_agents.networks.cards.encoder import Encoder
from rummy_agents.networks.features import encode
from rummy_env import BatchEnv, Game, IllegalAction, Record, render, spec
from rummy_env.american import DoubleRummy, observation
from rummy_env.kernels.jit import kernel
from rummy_env.registry import registry_id
from rummy_env.spaces import Spec
from rummy_env.variant import REGISTRY, Deck, Field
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


class Narrowed(DoubleRummy):
    version = 2
    fields = (*DoubleRummy.fields[:-1], Field("other", DoubleRummy.fields[-1].shape, 1, ""))


class Misdealt(DoubleRummy):
    name, deck = "misdealt", Deck.of(range(52))


@pytest.fixture(scope="module", autouse=True)
def registered():
    before = set(REGISTRY)
    runpy.run_path(str(Path(__file__).parents[2] / "examples/third_game.py"))
    for variant in (DoubleRummyV1(), Narrowed()):
        rummy_env.register(variant)
    yield
    for env_id in set(REGISTRY) - before:
        del gymnasium.registry[registry_id(env_id)], REGISTRY[env_id]
        registry._ENTRIES.pop(env_id, None)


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
    short = {"rounds" if variant == "lowball" else "max_rounds": 4}
    host = Host(Sitting(Game(variant, seed=5, **short), 0), {})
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


def test_a_game_is_played_with_the_deck_that_it_declares():
    deck, spaces = [13 * suit + rank for suit in range(4) for rank in range(8)], spec("lowball")
    game = Game("lowball", seed=1, players=4, rounds=9)  # long enough to refill the stock
    while not game.is_over:
        for copy in (game, game.resample_hidden(0, seed=game.turn)):
            held = [card for seat in range(4) for card in copy.hand(seat)]
            assert sorted(held + copy.stock + copy.discards) == deck
        unseen = spaces.planes(game.observation(), ["unseen"]).ravel()
        assert unseen.tolist() == [
            card in deck and card not in game.hand() + game.discards for card in range(52)
        ]
        game.step(game.legal_actions()[0])
    for hand, refusal in [("KS", "deck has no KS"), ("AC AC", "the game has 1"), ("JK", "no JK")]:
        with pytest.raises(ValueError, match=refusal):
            Game.from_position("lowball", [hand, "2C"])


def test_a_deal_from_another_deck_than_the_declared_one_is_refused():
    with pytest.raises(ValueError, match="deals cards that its deck lacks"):
        Spec(Misdealt())
    for cards in ([0, 0, 0], [52], ["AC"]):
        with pytest.raises(ValueError, match="a deck"):
            Deck.of(cards)


def test_a_game_registers_its_own_agents_and_refusals_list_them():
    assert rummy_agents.names("lowball") == ("random", "greedy")
    batch = BatchEnv("lowball", 200, seed=0, reward="score")
    scores = {}
    for name in rummy_agents.names("lowball"):
        batch.reset(0)
        scores[name] = rummy_agents.rollout(batch, rummy_agents.make(name, "lowball")).mean()
    assert scores["greedy"] > scores["random"] + 0.3
    for name in ("heuristic", "selfplay"):
        with pytest.raises(ValueError, match="lowball has random, greedy"):
            rummy_agents.make(name, "lowball")
    for needs_more in (Encoder, suite):
        with pytest.raises(ValueError, match=r"lowball, only (for )?american, robbers"):
            needs_more("lowball")
    for name, refusal in [("greedy", "already has"), ("random", "already has"), ("A b", "word")]:
        with pytest.raises(ValueError, match=refusal):
            rummy_agents.register("lowball", agents={"new": object, name: object})
    assert "new" not in rummy_agents.names()


@pytest.mark.parametrize("name", rummy_agents.names("american"))
def test_the_built_in_agents_play_a_new_version_as_they_play_the_old(name):
    more = {"budget": 16} if name == "search" else {}
    games = [Game(variant, seed=3, max_rounds=8) for variant in ("american", "american_v1")]
    for game in games:
        agent = rummy_agents.make(name, game.variant, **more)
        assert agent.probabilities(game.observation(), game.action_mask()).sum() == pytest.approx(1)
        while not game.is_over:
            game.step(agent.act(game.observation(), game.action_mask()))
    assert games[0].history == games[1].history


def test_a_new_version_inherits_only_where_its_spaces_allow_it():
    old, new = (BatchEnv(variant, 4, seed=0) for variant in ("american", "american_v1"))
    for inputs in (lambda variant, *rows: Encoder(variant)(*rows), encode):
        np.testing.assert_equal(*(tuple(inputs(b.variant, *b.reset(0)[:2])) for b in (old, new)))
    rewards = (
        rummy_agents.rollout(b, rummy_agents.make("heuristic", b.variant)) for b in (old, new)
    )
    np.testing.assert_equal(*rewards)
    assert suite("american_v1") == suite("american")
    with pytest.raises(ValueError, match=r"american_v2 has random$"):
        rummy_agents.make("heuristic", "american_v2")


def test_an_action_declares_its_cards_and_a_bare_name_is_refused():
    run = spec("american").actions[spec("american").action_index("meld 5S 6S JK=7S")]
    assert run[1:] == ("meld", (43, 44, 52), (43, 44, 45))

    class Named(DoubleRummy):
        groups = tuple(g._replace(actions=[a.name for a in g.actions]) for g in DoubleRummy.groups)

    with pytest.raises(ValueError, match="must be an Action"):
        Spec(Named())

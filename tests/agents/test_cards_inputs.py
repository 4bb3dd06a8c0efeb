"""What the `cards` network is shown: planes, rows that ignore names, and facts that are true."""

import subprocess
import sys

import numpy as np
import pytest

import rummy_agents
from rummy_agents.american import facts as american
from rummy_agents.networks.cards.encoder import Encoder
from rummy_agents.networks.inputs import NO_ACTION, Moves
from rummy_agents.robbers import facts as robbers
from rummy_env import BatchEnv, Card, Game, best_play, spec
from rummy_training import evaluate

FACTS = {"american": american, "robbers": robbers}


def shown(game, **options):
    """The context, and the facts and the whole row of each action by name."""
    inputs = Encoder(game.variant, **options)(game.observation()[None], game.action_mask()[None])
    module, legal = FACTS[game.variant], inputs.actions != NO_ACTION
    rows = dict(zip(map(game.action_name, inputs.actions[legal]), inputs.rows[legal], strict=True))
    facts = {name: dict(zip(module.ROW.names, row, strict=False)) for name, row in rows.items()}
    return inputs.context.view(module.CONTEXT)[0, 0], facts, rows


def drawn(hand, card, variant="american", **position):
    game = Game.from_position(
        variant,
        [hand, "2D", "3D", "4D"],
        stock=card,
        discards="KD" * (variant == "american"),
        **position,
    )
    game.step("draw")
    return game


def test_planes_show_cards_by_suit_and_rank_under_their_names():
    game = Game.from_position("american", ["5H 5H JK", "2D", "3D", "4D"], discards="KS 5C")
    game.step("take")
    layout = spec("american")
    planes = dict(zip(layout.plane_names, layout.planes(game.observation(3)), strict=True))
    assert planes["known_next"][3, 12] == planes["known_others"].sum() == 1
    assert (planes["unseen"][3, 12], planes["unseen"][0, 4], planes["unseen"][2, 4]) == (1, 1, 2)
    many = layout.planes(np.stack([[game.observation()] * 3] * 2))
    assert many.shape == (2, 3, len(planes), 4, 13) and many[1, 2, 0, 2, 4] == 2


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_renaming_the_suits_changes_no_row(variant):
    def rows(suits):
        rename = str.maketrans("CDHS", suits)
        hands = [x.translate(rename) for x in ("5C 6C 7C 7D 7H 9H TH QS 2S JK", "2D", "3D", "4D")]
        cards = {"table": ["JH QH KH".translate(rename)], "stock": "8S".translate(rename)}
        pile = "KD".translate(rename) * (variant == "american")
        game = Game.from_position(variant, hands, **cards, discards=pile)
        game.step("draw")
        context, _, rows = shown(game)
        return context, {
            name.translate(str.maketrans(suits, "CDHS")): row
            for name, row in rows.items()
            if "meld" not in name
        }

    np.testing.assert_equal(rows("CDHS"), rows("HCSD"))


def test_the_distance_counts_what_must_be_drawn_and_which_cards_would_do():
    _, facts, _ = shown(drawn("2C 3C 4C 7H 7D 7S 9S TS JS KC", "4H"))
    assert facts["discard KC"]["need"] * 2 == 1
    assert (2 * facts["discard KC"]["wanted"]) ** 2 == pytest.approx(10)  # AC 5C 7C 8S QS, twice
    assert facts["discard KC"]["deadwood"] * 4 == 1
    assert facts["discard KC"]["deadwood_penalty"] * 30 == pytest.approx(4)
    assert facts["discard 3C"]["need"] * 2 == 2 and facts["discard 3C"]["deadwood"] * 4 == 4
    _, facts, _ = shown(drawn("2C 3C 4C 5C 7H 7D 7S 9S TS KC", "JK"))
    assert facts["discard KC"]["need"] == 0 and facts["meld 9S TS JK=JS"]["no_deadwood"] == 1
    assert (facts["discard JK"]["deadwood"] * 4, facts["discard JK"]["need"] * 2) == (3, 1)
    assert facts["meld 7D 7H JK"]["no_deadwood"] == 0


def can_go_out(game):
    agent, seat, game = rummy_agents.make("greedy", "american"), game.current_player, game.clone()
    while not game.is_over and game.current_player == seat:
        game.step(agent.act(game.observation(), game.action_mask()))
    return game.is_over


def test_no_deadwood_means_that_the_hand_goes_out():
    agent, found = rummy_agents.make("heuristic", "american"), 0
    for seed in range(25):
        game = Game("american", seed=seed, opening_points=0 if seed % 2 else 40)
        while not game.is_over:
            action = agent.act(game.observation(), game.action_mask())
            game.step(action)
            if game.action_name(action) in ("draw", "take"):
                context = shown(game)[0]
                out = bool(context["no_deadwood"])
                if out or not context["swaps_held"]:  # The count leaves out what a swap would win.
                    assert out == can_go_out(game), game
                found += out
    assert found >= 20


def test_the_robbers_facts_agree_with_best_play():
    agents, seen = [rummy_agents.make(n, "robbers") for n in ("heuristic", "greedy")], set()
    for seed in range(4):
        game = Game("robbers", seed=seed)
        while not game.is_over:
            if not game.loose:
                context, facts, _ = shown(game)
                left = len(game.hand()) - len(best_play(game.table, game.hand()).cards)
                fewest = min(len(game.hand(s)) for s in range(4) if s != game.current_player)
                truth = left == 0, left <= 1, left <= fewest, left < fewest
                assert truth == tuple(context[["all_fits", "all_but_one", "can_tie", "can_lead"]])
                for name, row in facts.items():
                    if name.startswith("play"):
                        alone = best_play(game.table, [Card.parse(name[5:])]).cards
                        assert row["fits_alone"] == bool(alone) <= row["fits_in_two"]
                seen.add(truth)
            game.step(agents[seed % 2].act(game.observation(), game.action_mask()))
    assert len(seen) >= 4


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_without_facts_their_columns_are_zero_and_the_others_stay(variant):
    game, module = drawn("2C 3C 4C 7H 7D 7S 9S TS JS KC", "4H", variant), FACTS[variant]
    (whole, *_), (bare, facts, _) = shown(game), shown(game, facts=False)
    hidden = " ".join(module.FACTS.values()).split()
    assert set(hidden) <= {*module.CONTEXT.names, *module.ROW.names}
    assert any(whole[name] for name in hidden if name in module.CONTEXT.names)
    assert all(bare[name] == whole[name] * (name not in hidden) for name in module.CONTEXT.names)
    assert not any(row.get(name) for row in facts.values() for name in hidden)


@pytest.mark.parametrize(
    ("variant", "options"),
    [
        ("american", {"players": 8, "single_meld_opening": True}),
        ("american", {"players": 2, "short_table": True, "opening_points": 0}),
        ("robbers", {"players": 9, "hand_size": 11, "jokers": 6}),
        ("robbers", {"players": 2, "opening_points": 40, "discard_pile": True}),
    ],
)
def test_any_table_gives_finite_rows_for_exactly_the_legal_actions(variant, options):
    batch, encode = BatchEnv(variant, 16, seed=0, **options), Encoder(variant)
    out, agent = batch.reset(), rummy_agents.make("random", variant)
    for _ in range(150):
        inputs = encode(out.observation, out.action_mask)
        moves = Moves.of(inputs, encode.kinds)
        np.testing.assert_equal((moves.owners, moves.actions), out.action_mask.nonzero())
        assert np.allclose(np.bincount(moves.owners, np.exp(moves.prior)), 1)
        assert max(abs(inputs.rows).max(), abs(inputs.context).max()) < 20
        out = batch.step(agent.act(out.observation, out.action_mask))


@pytest.mark.parametrize(("variant", "least"), [("american", 0.35), ("robbers", 0.6)])
def test_the_shipped_selfplay_agent_beats_greedy_by_far(variant, least):
    assert evaluate("selfplay", variant, "greedy", games=600, workers=1).win_interval[0] > least


def test_selfplay_needs_neither_torch_nor_a_hand_written_players_choice():
    program = """
import sys, rummy_agents, rummy_env
from rummy_agents.american import heuristic
from rummy_agents.robbers import play
for variant in ("american", "robbers"):
    game = rummy_env.Game(variant, seed=0)
    rummy_agents.make("selfplay", variant).probabilities(game.observation(), game.action_mask())
assert "torch" not in sys.modules
assert not heuristic._choose_all.signatures and not play.choose.signatures
"""
    subprocess.run([sys.executable, "-c", program], check=True)

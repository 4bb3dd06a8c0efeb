import numba
import numpy as np
import pytest

import rummy_agents
from rummy_agents.american.feature_fields import CONTEXT, MOVE
from rummy_agents.american.hand_eval import SCRATCH
from rummy_agents.networks.features import encode
from rummy_env import BatchEnv, Game, spec
from rummy_env.american.inverse import is_legal, rebuild
from rummy_training import evaluate

OPTIONS = [
    {},
    {"players": 2, "short_table": True, "opening_points": 0},
    {"players": 8, "opening_points": 100},
    {"players": 5, "single_meld_opening": True, "opening_points": 30},
]
JUNK = ["2C 5D 8H JS KC 3D 6H 9S QC 4H", "2D 5H 8S JC KD 3H 6S 9D QD 4S", "2H 5S 8C JD KH"]


def position(hand, **given):
    return Game.from_position("american", hands=[hand, *JUNK], **given)


def play_turn(name, game, **options):
    agent, names, turn = rummy_agents.make(name, "american", **options), [], game.turn
    while game.turn == turn:
        action = agent.act(game.observation(), game.action_mask())
        names.append(game.action_name(action))
        game.step(action)
    return names


def mixed_play(options, games=100, steps=150):
    """Decisions from games in which every move is by random, greedy or heuristic, by chance."""
    agents = [rummy_agents.make(name, "american") for name in ("random", "greedy", "heuristic")]
    batch, rng = BatchEnv("american", games, seed=0, **options), np.random.default_rng(0)
    out = batch.reset()
    for _ in range(steps):
        actions = np.array([agent.act(out.observation, out.action_mask) for agent in agents])
        yield batch, out, actions
        out = batch.step(actions[rng.choice(3, games, p=[0.3, 0.4, 0.3]), np.arange(games)])


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_moves_are_legal_and_the_features_mark_the_heuristics(options):
    for _, out, actions in mixed_play(options):
        assert out.action_mask[np.arange(actions.shape[1]), actions].all()
        features = encode("american", out.observation, out.action_mask)
        moves = features.moves.view(MOVE)[:, 0]
        assert np.array_equal(features.actions[moves["heuristic"] == 1], actions[2])
        kinds = ("draws", "takes", "discards", "melds", "adds", "swaps")
        assert (sum(moves[kind] for kind in kinds) == 1).all()
        assert max(np.abs(features.moves).max(), np.abs(features.context).max()) < 5


@numba.njit
def rebuilt_masks(rows, minds, masks):
    for row in range(len(rows)):
        rebuild(rows[row], minds[0].game, minds[0].work)
        for action in range(masks.shape[1]):
            masks[row, action] = is_legal(minds[0].game, action)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_a_rebuilt_game_has_the_legal_actions_of_the_real_one(options):
    for _, out, _ in mixed_play(options):
        masks = np.zeros_like(out.action_mask)
        rebuilt_masks(out.observation, np.zeros(1, SCRATCH), masks)
        assert np.array_equal(masks, out.action_mask)


@pytest.mark.parametrize("name", ["greedy", "heuristic"])
def test_any_observation_in_the_space_gets_an_action_of_its_mask(name):
    spaces, rng = spec("american"), np.random.default_rng(1)
    real = np.vstack([out.observation for _, out, _ in mixed_play({}, games=10, steps=60)])
    noise = rng.integers(0, spaces.observation_high.astype(int) + 1, real.shape)
    spoilt = rng.random(real.shape) < rng.choice([0.002, 0.02, 0.2, 1], (len(real), 1))
    rows = np.vstack([np.where(spoilt, noise, real), spaces.observation_high, 0 * real[0]])
    masks = rng.random((len(rows), spaces.num_actions)) < 0.5
    agent = rummy_agents.make(name, "american")
    assert masks[np.arange(len(rows)), agent.act(rows, masks)].all()
    features = encode("american", rows, masks)
    assert np.isfinite(features.context).all() and np.isfinite(features.moves).all()


def test_a_seat_off_turn_has_a_context_of_its_own_hand():
    game = position("5S 6S 7S 9C 9D 9H KS QH 2S 7D", opened=[False, False, False, True])
    game.step("draw")
    features = encode("american", game.observation(3), game.action_mask(3))
    context = features.context.view(CONTEXT)[0, 0]
    assert len(features.moves) == 0
    assert (context["opened"], context["has_drawn"], context["hand_size"]) == (1, 0, 0.5)
    assert context["hand"]["penalty"] == pytest.approx(35 / 80)


def test_the_chance_of_going_out_counts_the_unseen_outs():
    # 4S and 7S complete the pair, and one 7S lies in the discards.
    game = position("5S 6S", discards="KS 7S", opened=[True, False, False, False])
    context = encode("american", game.observation(), game.action_mask()).context.view(CONTEXT)
    outs, unseen = 2 + 1 + 2, 106 - 2 - 2
    assert context["hand"]["out_chance"] == pytest.approx(3 * outs / unseen)


@pytest.mark.parametrize(
    ("hand", "dead", "need", "ways"),
    [
        ("2C 3C 4C 5C 9D 9H 9S QH KH 6D", "", 1, 2 + 2),  # JH or AH.
        ("2C 3C 4C 5C 9D 9H 9S QH KH 6D", "JH AH AH", 1, 1),
        ("2C 3C 4C 5C 6C 9H TH JH KH 8D", "", 1, 2),  # QH, for two runs of five.
        ("2C 3C 4C 5C 9D 9H 9S JK QH KH", "", 0, 2),  # The joker is JH or AH.
    ],
)
def test_the_ways_to_a_rummy_are_counted_from_the_unseen_cards(hand, dead, need, ways):
    game = Game.from_position("american", [hand, "TS", "TS", "JS"], discards=f"{dead} 2S")
    seen = encode("american", game.observation(), game.action_mask()).context.view(CONTEXT)
    assert 4 * seen["rummy"]["need"] == need
    assert np.expm1(5 * seen["rummy"]["near_ways"].item()) == pytest.approx(ways, rel=1e-4)


def most_cards_laid(game):
    """By trying every sequence of table moves."""
    seen, waiting, fewest = set(), [game], len(game.hand(0))
    while waiting:
        now = waiting.pop()
        for action in now.legal_actions():
            if now.action_name(action).startswith("discard"):
                fewest = min(fewest, len(now.hand(0)))
                continue
            after = now.clone()
            after.step(action)
            if after.is_over:
                return len(game.hand(0)) - 1
            if (key := after.observation().tobytes()) not in seen:
                seen.add(key)
                waiting.append(after)
    return len(game.hand(0)) - max(fewest, 1)


def test_greedy_lays_as_many_cards_as_any_sequence_of_moves():
    agent, turns = rummy_agents.make("greedy", "american"), 0
    for seed in range(40):
        game = Game("american", seed=seed)
        while not game.is_over:
            action = agent.act(game.observation(), game.action_mask())
            begins = game.current_player == 0 and game.action_name(action) in ("draw", "take")
            game.step(action)
            jokers_about = any(card.is_joker for meld in game.table for card in meld.cards)
            if begins and not jokers_about:
                held, most = len(game.hand(0)), most_cards_laid(game)
                play_turn("greedy", game)
                assert held - len(game.hand(0)) - 1 == most
                turns += most > 0
    assert turns > 20


@pytest.mark.parametrize("name", ["greedy", "heuristic", "search"])
def test_a_rummy_below_the_opening_points_is_taken(name):
    game = position(
        "AC AD AH 2S 3S 4S 3C 4C 7D TS",
        table=["4D 5D 6D"],
        discards="5C",
        opened=[False, True, False, False],
    )
    assert play_turn(name, game)[0] == "take"
    assert game.rummy and game.winners == (0,)


@pytest.mark.parametrize("name", ["greedy", "heuristic"])
def test_a_joker_is_won_and_used_to_go_out(name):
    game = position("7S TC TD", table=["5S 6S JK=7S"], stock="AH", discards="KS", opened=[True] * 4)
    assert "swap 7S" in play_turn(name, game)
    assert game.winners == (0,)


def test_the_heuristic_holds_an_early_opening_that_greedy_lays():
    def opens(name):
        hands = ["TS JS QS KS 7C 7D 7H 3S 4S AD", *JUNK[:2], "2H 5S 8C JD KH 3C 6D 9H QH 4D"]
        game = Game.from_position("american", hands=hands, stock="TH", discards="9C")
        play_turn(name, game)
        return game.opened[0]

    assert opens("greedy") and not opens("heuristic")


def test_the_heuristic_keeps_the_pair_whose_outs_are_live():
    def discard(dead):
        opened = [True, False, False, False]
        game = position("6C 7C TH", stock="JH", discards=f"3S {dead}", opened=opened)
        return play_turn("heuristic", game)[-1]

    assert discard("5C 5C 8C") in ("discard 6C", "discard 7C")
    assert discard("9H 9H QH") in ("discard TH", "discard JH")


@pytest.mark.parametrize(
    ("stronger", "weaker", "games"), [("greedy", "random", 80), ("heuristic", "greedy", 400)]
)
def test_each_agent_beats_the_one_before(stronger, weaker, games):
    result = evaluate(stronger, "american", opponents=weaker, games=games)
    assert result.win_interval[0] > result.par and result.score_interval[0] > 0

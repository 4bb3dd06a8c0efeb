import numpy as np
import pytest

import rummy_agents
from rummy_agents.networks.features import encode
from rummy_agents.robbers.features import CONTEXT, MOVE
from rummy_env import BatchEnv, Card, Game, best_play, spec
from rummy_training import evaluate

OPTIONS = [
    {},
    {"players": 9, "hand_size": 11, "jokers": 6},
    {"players": 2, "opening_points": 40},
    {"discard_pile": True},
    {"players": 5, "discard_pile": True, "opening_points": 40, "jokers": 4},
]


def play_turn(name, game):
    agent, names, turn = rummy_agents.make(name, "robbers"), [], game.turn
    while game.turn == turn:
        action = agent.act(game.observation(), game.action_mask())
        names.append(game.action_name(action))
        game.step(action)
    return names


def endgame(hand, other):
    """Two players and no stock: the table holds all the other cards."""
    rest = [Card(index) for index in range(53)] * 2
    for name in f"{hand} {other}".split():
        rest.remove(Card.parse(name))
    return Game.from_position("robbers", [hand, other], table=[rest])


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_moves_are_legal_and_the_features_mark_the_heuristics(options):
    """Where the heuristic lays little, its card is `cheapest`, but for the solver's choice.

    A card that needs companions is priced by the first laying that the solver finds, and that
    depends on the questions before, of which the features ask more. A card that fits alone has
    one price.
    """
    cheapest = []
    agents = [rummy_agents.make(name, "robbers") for name in ("random", "greedy", "heuristic")]
    batch, rng, rows = BatchEnv("robbers", 20, 0, **options), np.random.default_rng(0), range(20)
    out = batch.reset()
    for _ in range(150):
        actions = np.array([agent.act(out.observation, out.action_mask) for agent in agents])
        assert out.action_mask[rows, actions].all()
        features = encode("robbers", out.observation, out.action_mask)
        moves, owner = features.moves.view(MOVE)[:, 0], np.nonzero(out.action_mask)[0]
        advised = np.bincount(owner, moves["advised"])
        chosen = moves[features.actions == actions[2][owner]]
        assert chosen["advised"].all() and chosen["plays"][advised > 1].all()
        for row in np.flatnonzero(advised > 1):
            cheapest.append(chosen["cheapest"][row])
            if chosen["fits_alone"][row]:
                alone = moves[(owner == row) & (moves["fits_alone"] > 0)]
                assert chosen["dearer"][row] == alone["dearer"].min()
        out = batch.step(actions[rng.choice(3, 20, p=[0.1, 0.1, 0.8]), rows])
    assert len(cheapest) > 20 and np.mean(cheapest) > 0.99


def test_the_features_tell_cards_that_fit_nowhere_from_cards_that_clash():
    def context(hand):
        game = Game.from_position("robbers", [hand, "2D"], stock="9S")
        return encode("robbers", game.observation(), game.action_mask()).context.view(CONTEXT)[0, 0]

    fitting, stuck = context("5C 6C 7C"), context("5C 6C 7C KH KH")
    assert (fitting["all_fits"], fitting["stuck_is_0"], fitting["clashes"]) == (1, 1, 0)
    assert (stuck["all_fits"], stuck["stuck_is_2"], stuck["clashes"]) == (0, 1, 0)
    clashing = context("5C 6C 7C 7D 7H")  # Both melds want 7C, which leaves two cards over.
    assert (clashing["stuck_is_0"], clashing["clashes"], clashing["clashes_twice"]) == (1, 1, 1)


def test_clashes_agree_with_best_play():
    agent, clashes = rummy_agents.make("heuristic", "robbers"), 0
    for seed in range(10):
        game = Game("robbers", seed=seed)
        while not game.is_over:
            playable = [a for a in game.legal_actions() if game.action_name(a).startswith("play")]
            if playable and "draw" in map(game.action_name, game.legal_actions()):
                seen = encode("robbers", game.observation(), game.action_mask()).context
                could_fit = sum(card in playable for card in game.hand())
                over = could_fit - len(best_play(game.table, game.hand()).cards)
                assert seen.view(CONTEXT)[["clashes", "clashes_twice"]].item() == (
                    over > 0,
                    over > 1,
                )
                clashes += over > 0
            game.step(agent.act(game.observation(), game.action_mask()))
    assert clashes > 20


def test_a_laying_frees_the_cards_of_others_only_if_it_is_new_to_the_table():
    def frees(hand):
        hands = [hand, "2D 4S 9H JD KS QC 3H TS"]
        game = Game.from_position("robbers", hands, table=["5C 6C 7C"], stock="9S")
        moves = encode("robbers", game.observation(), game.action_mask()).moves.view(MOVE)[:, 0]
        return moves["frees"][moves["plays"] == 1]

    assert (frees("5C 6C 7C KH") == 0).all()
    assert frees("8C KH") > 0


def test_greedy_lays_as_many_cards_as_best_play():
    laid = 0
    for seed in range(10):
        game = Game("robbers", seed=seed)
        while not game.is_over:
            most = len(best_play(game.table, game.hand()).cards)
            names = play_turn("greedy", game)
            if most:
                assert sum(name.startswith("play") for name in names) == most
            else:
                assert names[0] == "draw"
            laid += most
    assert laid > 200


def test_the_heuristic_hoards_a_meld_but_goes_out_when_all_fits():
    hoarding = Game.from_position("robbers", ["5C 6C 7C KH", "2D"], stock="9S")
    assert play_turn("heuristic", hoarding) == ["draw", "end"]
    winning = Game.from_position("robbers", ["5C 6C 7C KH KS", "2D"], stock="KD")
    play_turn("heuristic", winning)
    assert winning.winners == (0,)


def test_the_heuristic_goes_out_on_a_full_table_with_an_empty_stock():
    game = endgame("5C 9D KH", "2S")
    assert not game.stock
    play_turn("heuristic", game)
    assert game.winners == (0,) and not game.hand(0)


def test_the_heuristic_takes_a_discard_that_lets_it_go_out_and_no_other_that_costs_cards():
    given = {"discards": "7C", "stock": "2H", "discard_pile": True}
    winning = Game.from_position("robbers", ["5C 6C KH", "2D"], **given)
    assert play_turn("heuristic", winning) == ["take", "play 5C", "play 6C", "discard KH"]
    waiting = Game.from_position("robbers", ["5C 6C KH 9S", "2D"], **given)
    assert play_turn("heuristic", waiting)[0] == "draw"


def test_heuristics_avert_a_blocked_game_that_they_would_lose():
    batch = BatchEnv("robbers", 40, 0, auto_reset=False)
    agent, out, live = rummy_agents.make("heuristic", "robbers"), batch.reset(), np.arange(40)
    going = np.ones(40, bool)
    while going.any():
        live = live[going]
        out = batch.step(agent.act(out.observation[going], out.action_mask[going]), envs=live)
        going = ~(out.terminated | out.truncated)
    ends = batch.outcomes()
    assert not ends.truncated.any() and (ends.turns > 54).mean() > 0.5
    assert ends.blocked.mean() < 0.5


@pytest.mark.parametrize(
    "options", [{}, {"opening_points": 40}, {"discard_pile": True, "opening_points": 40}], ids=str
)
@pytest.mark.parametrize(("stronger", "weaker"), [("greedy", "random"), ("heuristic", "greedy")])
def test_each_agent_beats_the_one_before(stronger, weaker, options):
    result = evaluate(stronger, "robbers", opponents=weaker, games=400, **options)
    assert result.win_interval[0] > result.par


def test_one_heuristic_wins_four_games_in_five_against_three_greedy():
    assert evaluate("heuristic", "robbers", opponents="greedy", games=4000).win_rate >= 0.8


def test_the_shipped_policy_beats_the_heuristic():
    result = evaluate("ppo", "robbers", opponents="heuristic", games=1000)
    assert result.win_interval[0] > result.par


def test_agents_refuse_what_is_no_decision_of_their_game():
    agent, game, other = rummy_agents.make("greedy", "robbers"), Game("robbers"), Game("american")
    with pytest.raises(ValueError, match="robbers_v0 has observations of"):
        agent.act(other.observation(), other.action_mask())
    with pytest.raises(ValueError, match="no legal action"):
        agent.act(game.observation(1), game.action_mask(1))
    for value in (9, -1):
        with pytest.raises(ValueError, match="outside the observation space"):
            agent.act(np.full(spec("robbers").observation_size, value), game.action_mask())
    with pytest.raises(ValueError, match="did you mean 'heuristic'"):
        rummy_agents.make("heuristc", "robbers")

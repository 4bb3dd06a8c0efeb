"""`Search`, and rollouts with a depth limit."""

import numpy as np
import pytest

from rummy_agents import Agent, Reference, Search, belief, make, rollout
from rummy_env import BatchEnv, Game
from search_kit.positions import TABLES, after, asked, played


class FirstLegal(Agent):
    def choose_actions(self, observation, action_mask):
        return action_mask.argmax(axis=1)


def about_to_go_out():
    """The top discard goes out, and the first legal action is to draw."""
    table = ["JC QC KC AC", "2H 3H 4H 5H"]
    return Game.from_position("american", ["7S 8S", 10, 10, 10], table=table, discards="9S")


@pytest.mark.parametrize(("variant", "options"), [*TABLES, ("tiny", {"turns": 4})])
def test_the_answer_stays_when_the_hidden_cards_are_dealt_anew(variant, options):
    game = after(variant, 4, 3 if variant == "tiny" else 9, **options)
    other = game.resample_hidden(game.current_player, seed=1)
    policy = "greedy" if variant == "tiny" else "selfplay"
    answers = [
        (search.act(*asked(x)), search.estimate_value(*asked(x)).item())
        for x in (game, other)
        for search in [Search(variant, policy=policy, budget=12, rounds=1)]
    ]
    assert not np.array_equal(game.state(), other.state())
    assert answers[0] == answers[1] and answers[0][0] in game.legal_actions()


def test_it_leaves_the_policys_move_unless_the_anchor_holds_it():
    class Drawer(Agent):
        def choose_actions(self, observation, action_mask):
            actions = make("greedy", "american").act(observation, action_mask)
            return np.where(action_mask[:, 0], 0, actions)

    game = about_to_go_out()
    moves = [
        Search("american", policy=Drawer, budget=40, anchor=anchor).act(*asked(game))
        for anchor in (0.35, 1000)
    ]
    assert list(map(game.action_name, moves)) == ["take", "draw"]


def test_candidates_share_their_games_and_may_be_several_actions():
    game = about_to_go_out()
    out = [game.action_index(name) for name in ("take", "meld 7S 8S 9S")]
    (rewards,) = Search("american").play_out(game.observation()[None], [[0, out, 0]], 30)
    assert rewards.shape == (3, 30) and np.allclose(rewards[0], rewards[2], atol=1e-4)
    assert rewards[1].min() > 0 and rewards[1].mean() > rewards[0].mean() + 0.5


def test_a_batch_may_mix_tables_and_a_seat_off_turn_has_a_value():
    games = [after("american", 5, 5, **options) for _, options in TABLES[:3]]
    rows, masks = (np.stack(x) for x in list(zip(*map(asked, games), strict=True))[:2])
    search = Search("american", policy=FirstLegal, opponents="greedy", budget=8)
    assert masks[np.arange(3), search.act(rows, masks)].all()
    game = about_to_go_out()
    values = [
        Search("american", budget=40).estimate_value(game.observation(n), game.action_mask(n))
        for n in (0, 1)
    ]
    assert values[0] > 1 and values[1] < -0.2


def test_a_policy_with_memory_gets_the_real_history_in_its_playouts():
    class Counter(FirstLegal):
        history_length = 64

        def act(self, observation, action_mask, context):
            lengths.append(context.history.any(axis=2).sum(axis=1).min())
            return make("greedy", "american").act(observation, action_mask)

    game, lengths = after("american", 6, 12), []
    Search("american", policy=Counter, budget=4).act(*asked(game))
    assert len(lengths) > 5 and min(lengths) == 12


def test_a_depth_limit_ends_at_each_seats_next_value():
    game, agent = after("american", 7, 6), make("selfplay", "american")
    for turns in (0, 3):
        values, expected, on = (
            rollout(BatchEnv.from_games([game]), agent, turns=turns),
            {},
            game.clone(),
        )
        while len(expected) < 4:
            seen = on.observation()[None], on.action_mask()[None]
            if on.turn >= game.turn + turns:
                expected.setdefault(on.current_player, agent.estimate_value(*seen)[0])
            on.step(agent.act(*seen)[0])
        assert np.allclose(values[0], [expected[seat] for seat in range(4)], atol=1e-5)


def test_a_rollout_can_seat_opponents():
    game, agents = Game("american", seed=8), [make(x, "american") for x in ("greedy", "heuristic")]
    reward = rollout(BatchEnv.from_games([game]), agents[1], seats=2, opponents=agents[0])
    while not game.is_over:
        game.step(agents[game.current_player == 2].act(*asked(game)[:2]))
    assert reward.tolist() == pytest.approx([game.rewards[2]])


def test_each_other_seat_can_have_an_opponent_of_its_own():
    names = ["greedy", "heuristic", "selfplay", "greedy"]
    game, agents = Game("american", seed=8), [make(name, "american") for name in names]
    batch = BatchEnv.from_games([game])
    reward = rollout(batch, "selfplay", seats=2, opponents=["greedy", "greedy", "heuristic"])
    while not game.is_over:
        game.step(agents[game.current_player].act(*asked(game)))
    assert reward.tolist() == pytest.approx([game.rewards[2]])


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_search_is_a_preset_of_a_new_version_that_samples_from_the_belief(variant):
    agent = make("search", variant, budget=16)
    assert type(agent) is Search and agent.budget == 16 and agent.belief.weights is not None
    assert Reference.parse("search").version(variant) == 2
    assert not Reference.parse("search").was("search", variant)


def test_the_preset_of_robbers_searches_only_on_an_empty_stock():
    search, searched = make("search", "robbers", budget=6), set()
    for game in played("robbers", 3, "selfplay", players=6):
        if not game.is_over and np.count_nonzero(search.probabilities(*asked(game))) > 1:
            searched.add(len(game.stock))
    assert searched == {0}


@pytest.mark.parametrize("policy", ["selfplay", "greedy", "random"])
def test_the_move_the_policy_and_the_values_come_from_one_search(policy):
    games = [after("american", seed, 5 + seed % 2, max_rounds=4) for seed in range(6)]
    rows, masks = (np.stack(x) for x in list(zip(*map(asked, games), strict=True))[:2])
    search = Search("american", policy=policy, budget=24, anchor=2)
    found = search.analyse(rows, masks)
    assert np.array_equal(found.action, search.act(rows, masks))
    assert np.allclose(found.probabilities, search.probabilities(rows, masks))
    assert np.array_equal(found.action, found.probabilities.argmax(axis=1))
    assert found.probabilities.max(axis=1).min() < 0.9
    assert np.isfinite(found.values[found.probabilities > 0]).all()
    assert np.isnan(found.values[masks == 0]).all()


def test_a_search_depends_only_on_its_seed_and_the_position():
    games = [after("american", seed, 5) for seed in range(4)]
    rows, masks = (np.stack(x) for x in list(zip(*map(asked, games), strict=True))[:2])
    search, other = (Search("american", seed, budget=24) for seed in (0, 1))
    together = search.analyse(rows, masks).values
    alone = [search.analyse(*row).values for row in zip(rows, masks, strict=True)]
    assert np.allclose(together, alone, atol=1e-4, equal_nan=True)
    assert not np.allclose(together, other.analyse(rows, masks).values, equal_nan=True)


def test_a_critic_of_the_score_is_not_used_for_the_win():
    game = after("american", 2, 5, reward="win")
    (rewards,) = Search("american").play_out(game.observation()[None], None, 40)
    assert set(np.round(rewards[0], 4)) == {-0.3333, 1}
    with pytest.raises(ValueError, match=r"reward, 'win', but .* predicts 'score'"):
        rollout(BatchEnv.from_games([game]), "selfplay", turns=1)


def test_neighbouring_seeds_share_no_sampled_games():
    row = after("american", 2, 5).observation()[None]
    first, second = (belief("american").games(row, seed, samples=8).state() for seed in (0, 1))
    assert not set(map(bytes, first)) & set(map(bytes, second))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: rollout(x, "greedy", seats=0, opponents=["greedy"] * 2), "a list of 3"),
        (lambda x: belief("american").games(x.observe(0)[[0] * 10**4], samples=10**5), "1000000"),
        (lambda x: Search("american", budget=1), "budget"),
        (lambda x: Search("american", anchor=float("nan")), "anchor"),
        (lambda x: Search("american", rounds=0), "rounds"),
        (lambda x: rollout(x, make("greedy", "american"), turns=1), "with a value"),
        (lambda x: rollout(x, FirstLegal("american"), opponents=FirstLegal("american")), "seats"),
        (lambda x: x.copies([1]), "envs"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(BatchEnv.from_games([Game("american", seed=0)]))

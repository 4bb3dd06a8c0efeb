"""`SelfPlay` and `gae`: whose decisions are linked, who sits where, and what a policy can see."""

import gc
import itertools
import subprocess
import sys
import tracemalloc
from collections import defaultdict

import numpy as np
import pytest

import rummy_agents
from rummy_env import BatchEnv, IllegalAction, Record, decisions, spec
from rummy_training import SelfPlay, gae

ROBBERS = spec("robbers")


def uniform(seed=0, **extras):
    """A random policy. Each extra is a function of the turn."""
    rng = np.random.default_rng(seed)

    def policy(turn):
        actions = (turn.action_mask * (1 + rng.random(turn.action_mask.shape))).argmax(axis=1)
        return actions, {name: extra(turn) for name, extra in extras.items()}

    return policy


def pips(turn):
    return turn.observation[:, :53] @ np.arange(53, dtype=np.float32) / 100


def test_it_needs_no_torch():
    code = (
        "import sys, rummy_training as r; games = r.SelfPlay('robbers', 4, 0);"
        "steps = games.collect(lambda turn: turn.action_mask.argmax(axis=1), 9);"
        "r.gae(steps, steps.reward, pending_values=steps.pending.reward);"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_returns_equal_those_of_replayed_records(variant, monkeypatch):
    played, step = defaultdict(list), BatchEnv.step

    def recording(batch, actions, **more):
        for seed, action in zip(batch.seeds.tolist(), actions.tolist(), strict=True):
            played[seed].append(action)
        return step(batch, actions, **more)

    monkeypatch.setattr(BatchEnv, "step", recording)
    agent, games = rummy_agents.make("greedy", variant), SelfPlay(variant, 3, seed=0, state=True)
    policy = lambda turn: agent.act(turn.observation, turn.action_mask)  # noqa: E731
    batches = [games.collect(policy, 60, whole_games=True) for _ in range(3)]
    records = [Record(variant, {}, seed, actions) for seed, actions in played.items()]
    for steps in batches:
        assert len(steps) >= 60 and np.count_nonzero(steps.returns) == len(steps)
        for number in np.unique(steps.game):
            ours, theirs = steps[steps.game == number], decisions(records[number], state=True)
            theirs = theirs[theirs.action_mask.sum(axis=1) > 1]
            for name in ("observation", "action_mask", "action", "seat", "state"):
                np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name))
            np.testing.assert_allclose(ours.returns, theirs.reward, rtol=1e-6)


def test_batches_of_a_fixed_size_hand_out_each_decision_once_with_its_seats_next():
    count = iter(range(10**9))
    policy = uniform(serial=lambda turn: np.array([next(count) for _ in turn.key]))
    games = SelfPlay("robbers", 8, seed=0, players=3, max_rounds=4)
    batches = [games.collect(policy, 100) for _ in range(8)]
    chains = defaultdict(list)
    for steps in batches:
        serials = np.append(steps.extras["serial"], steps.pending.extras["serial"])
        assert len(steps) == 100 and (steps.done == (steps.next < 0)).all()
        assert steps.action_mask.sum(axis=1).min() > 1 and not steps.reward[~steps.done].any()
        for row, key in enumerate(steps.key):
            following = None if steps.done[row] else serials[steps.next[row]]
            chains[key].append((serials[row], following, steps.game[row], steps.seat[row]))
        everything = np.vstack([steps.observation, steps.pending.observation])
        expected = everything[steps.next] * ~steps.done[:, None]
        np.testing.assert_array_equal(steps.next_observation, expected)
    assert len({link[0] for chain in chains.values() for link in chain}) == 800
    assert len({chain[0][2:] for chain in chains.values()}) == len(chains)
    for chain in chains.values():
        assert [link[1] for link in chain[:-1]] == [link[0] for link in chain[1:]]
        assert len({link[2:] for link in chain}) == 1


def test_gae_is_the_sum_of_discounted_errors_along_a_seats_own_decisions():
    steps = SelfPlay("robbers", 4, seed=0).collect(uniform(value=pips), 700)
    pending, values = steps.pending, steps.extras["value"]
    names = "reward", "next", "done"
    reward, links, done = (np.append(getattr(steps, x), getattr(pending, x)) for x in names)
    value = np.append(values, pending.extras["value"])

    def advantage(row):
        if done[row] or links[row] < 0:
            return (reward[row] - value[row]) * done[row]
        return reward[row] + 0.9 * value[links[row]] - value[row] + 0.45 * advantage(links[row])

    expected = [advantage(row) for row in range(700)]
    assert steps.reward.any() and gae(steps, values, 0.9, 0.5) == pytest.approx(expected, abs=1e-4)
    given = gae(steps, values + 1, 1, 0, pending_values=pending.extras["value"] + 1)
    assert given[~steps.done] == pytest.approx(gae(steps, values, 1, 0)[~steps.done], abs=1e-4)
    with pytest.raises(ValueError, match=r"values must have the shape \(700,\)"):
        gae(steps, values[:, None])
    with pytest.raises(ValueError, match="no links"):
        gae(steps[:5], values[:5])


def test_gae_takes_the_pending_values_of_any_dtype_and_never_guesses_them():
    exact = lambda turn: pips(turn).astype(float) / 3  # noqa: E731
    steps = SelfPlay("robbers", 4, seed=0).collect(uniform(value=exact), 200)
    expected = gae(steps, exact(steps), pending_values=exact(steps.pending))
    assert gae(steps, steps.extras["value"]).tolist() == expected.tolist()
    with pytest.raises(ValueError, match="pending_values"):
        gae(steps, pips(steps))
    whole = SelfPlay("tiny", 4, seed=0).collect(uniform(), 50, whole_games=True)
    assert gae(whole, np.ones(len(whole)), 1, 1) == pytest.approx(whole.returns - 1)


def test_the_record_shows_what_the_policy_was_given_even_if_it_changes_that():
    def careless(turn):
        actions, memory = turn.action_mask.argmax(axis=1), turn.memory
        memory += 1
        turn.observation[:] = turn.action_mask[:] = turn.key[:] = 0
        return actions, {"memory": memory}

    steps = SelfPlay("tiny", 4, seed=0, memory_size=1).collect(careless, 50)
    assert steps.observation.any(axis=1).all() and steps.action_mask.any(axis=1).all()
    assert steps.key.all() and (steps.memory + 1 == steps.extras["memory"]).all()


def test_text_extras_may_have_any_lengths():
    words = itertools.cycle(["a", "three", "to", "the longest of them all"])
    policy = uniform(word=lambda turn: [next(words)] * len(turn))
    games = SelfPlay("robbers", 2, seed=0)
    found = {word for _ in range(3) for word in games.collect(policy, 9).extras["word"]}
    assert found == {"a", "three", "to", "the longest of them all"}


def test_self_play_counts_every_seat_and_the_true_winners():
    greedy = rummy_agents.make("greedy", "tiny")
    policy = lambda turn: greedy.act(turn.observation, turn.action_mask)  # noqa: E731
    steps = SelfPlay("tiny", 64, seed=0, win_weight=1).collect(policy, 3000, whole_games=True)
    episodes = steps.episodes
    assert episodes["win"].mean() == 0.5 and episodes["reward"].sum() == pytest.approx(0, abs=1e-3)
    assert (episodes["length"] == 0).any() and set(episodes["win"]) == {0, 0.5, 1}
    assert sorted(steps.reward[steps.done]) == sorted(episodes["win"][episodes["length"] > 0])


def test_any_form_of_agent_is_an_opponent_with_its_own_results():
    warm = {"agent": "selfplay", "temperature": 1, "label": "warm"}
    tables = [{"players": 2, "short_table": True}, {"players": 4, "opponents": "self"}]
    opponents = [warm, "random", {"agent": "past", "share": 2}]
    games = SelfPlay("american", 32, 0, opponents=opponents, past=["heuristic"], tables=tables)
    greedy = rummy_agents.make("greedy", "american")
    steps = games.collect(lambda turn: greedy.act(turn.observation, turn.action_mask), 6000)
    wins = {label: rows["win"].mean() for label, rows in steps.against.items()}
    assert set(wins) == {"warm", "random", "past", "self"}
    assert wins["self"] == pytest.approx(1 / 4) and wins["past"] < 0.6 < 0.9 < wins["random"]
    assert sum(map(len, steps.against.values())) == len(steps.episodes)


def test_whole_games_stay_whole_after_a_fixed_batch_or_another_policy():
    games = SelfPlay("robbers", 6, seed=0, players=2)
    games.collect(uniform(), 50)
    for policy in (uniform(), uniform(value=pips)):
        steps = games.collect(policy, 300, whole_games=True)
        assert np.count_nonzero(steps.done) == 2 * len(np.unique(steps.game))
        firsts = np.unique(steps.game, return_index=True)[1]
        assert ROBBERS.view(steps.observation[firsts])["stock_size"].min() > 70


def test_a_seed_gives_one_batch():
    first, again, other = (
        SelfPlay("robbers", 4, seed, opponents={"self": 1, "random": 1}).collect(uniform(), 200)
        for seed in (0, 0, 1)
    )
    assert first.observation.tobytes() == again.observation.tobytes() != other.observation.tobytes()


def test_no_hidden_card_reaches_the_policy(monkeypatch):
    """Whatever it gets is what the seat would get if the hidden cards were dealt anew."""
    batches, reset, turns = [], BatchEnv.reset, []
    monkeypatch.setattr(BatchEnv, "reset", lambda x, **k: batches.append(x) or reset(x, **k))
    games = SelfPlay("american", 1, seed=0, state=True, history=200, max_rounds=8)

    def policy(turn):
        game = batches[0].game(0)
        other = game.resample_hidden(game.current_player, seed=len(turns))
        turns.append(not np.array_equal(game.state(), other.state()))
        assert set(vars(turn)) == {"observation", "action_mask", "history", "key", "memory"}
        assert np.array_equal(turn.observation[0], other.observation())
        assert np.array_equal(turn.action_mask[0], other.action_mask())
        assert np.array_equal(turn.history[0], other.public_history(length=200))
        return turn.action_mask.argmax(axis=1)

    games.collect(policy, 40)
    assert len(turns) >= 40 and all(turns)


def test_memory_stays_with_its_seat_and_starts_each_game_at_zero():
    policy = uniform(memory=lambda turn: np.c_[turn.memory[:, 0] + 1, turn.key % 1000])
    games = SelfPlay("robbers", 5, seed=0, memory_size=2, max_rounds=3)
    steps = games.collect(policy, 600, whole_games=True)
    assert len(np.unique(steps.game)) > 10
    for key in np.unique(steps.key):
        memory = steps.memory[steps.key == key]
        assert memory.tolist() == [[n, key % 1000 if n else 0] for n in range(len(memory))]


def test_every_seat_learns_and_every_loser_is_paid():
    steps = SelfPlay("robbers", 24, seed=0).collect(uniform(), 3000, whole_games=True)
    assert set(steps.seat) == {0, 1, 2, 3}
    rewards = steps.episodes["reward"]
    assert np.mean(rewards < 0) == pytest.approx(0.75, abs=0.03) and abs(rewards.mean()) < 1e-6
    assert sorted(steps.reward[steps.done]) == sorted(rewards)


def test_a_reward_function_replaces_the_rewards():
    def shaped(steps):
        cards = lambda observation: observation[:, :53].sum(axis=1)  # noqa: E731
        return steps.reward + cards(steps.observation) - cards(steps.next_observation)

    plain, steps = (
        SelfPlay("robbers", 4, 0, reward=reward).collect(uniform(), 200, whole_games=True)
        for reward in ("win", shaped)
    )
    assert steps.returns - plain.returns == pytest.approx(
        steps.observation[:, :53].sum(1), abs=1e-4
    )


def test_a_late_game_is_first_seen_with_a_small_stock_and_full_hands():
    steps = SelfPlay("robbers", 24, seed=0, late_share=1, late_stock=3).collect(uniform(), 50)
    seen = ROBBERS.view(steps.observation)
    assert seen["stock_size"].max() == 3
    assert seen["hand"][0].sum() >= 25 and seen["table"][0].sum() == 0


def test_a_late_game_begins_before_it_is_truncated():
    steps = SelfPlay("robbers", 24, seed=0, late_share=1, max_rounds=5).collect(uniform(), 100)
    assert ROBBERS.view(steps.observation)["rounds_left"].max() == 3


def test_each_rule_set_has_its_own_opponents():
    class Spy:
        def act(self, observation, action_mask):
            met.update(ROBBERS.view(observation)["players"].tolist())
            return action_mask.argmax(axis=1)

    met, tables = set(), [{"players": 2, "share": 3}, {"players": 6, "opponents": Spy}]
    steps = SelfPlay("robbers", 24, seed=0, tables=tables).collect(uniform(), 500)
    assert set(ROBBERS.view(steps.observation)["players"]) == {2, 6} and met == {6}


def test_a_game_in_progress_keeps_its_opponent():
    class Recorder:
        def __init__(self, name):
            self.name = name

        def act(self, observation, action_mask, context):
            for key in context.key.tolist():
                met[key].add(self.name)
            return action_mask.argmax(axis=1)

    met, games = defaultdict(set), SelfPlay("robbers", 8, seed=0, max_rounds=3)
    for name in "abcdefgh":
        games.set_opponents(Recorder(name))
        games.collect(uniform(), 100)
    assert max(map(len, met.values())) == 1 and len(set.union(*met.values())) > 3


def test_memory_use_stays_flat():
    games, policy, sizes = SelfPlay("robbers", 32, seed=0, max_rounds=3), uniform(value=pips), []
    tracemalloc.start()
    for count in (20, 100):
        for _ in range(count):
            games.set_opponents({"self": 1, "random": 1})
            games.collect(policy, 256)
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] < 1.2 * sizes[0]


@pytest.mark.parametrize(
    ("policy", "error", "message"),
    [
        (lambda turn: np.zeros(len(turn)), ValueError, "the policy returned float64"),
        (
            lambda turn: np.full(len(turn), -1),
            IllegalAction,
            "the policy played the illegal move -1",
        ),
        (lambda turn: turn.action_mask.argmin(axis=1), IllegalAction, "illegal move"),
        (uniform(value=lambda turn: 0.0), ValueError, r"extra 'value' has shape \(\)"),
        (uniform(memory=lambda turn: np.ones((len(turn), 2))), ValueError, "memory_size=0"),
    ],
)
def test_a_wrong_answer_is_refused_and_the_collector_goes_on(policy, error, message):
    games = SelfPlay("robbers", 4, seed=0)
    with pytest.raises(error, match=message):
        games.collect(policy, 10)
    assert len(games.collect(uniform(), 10)) == 10

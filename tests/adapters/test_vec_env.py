import numpy as np
import pytest

import rummy_agents
from rummy_agents.agent import Agent
from rummy_env import Game, IllegalAction
from rummy_env._util.checks import next_seed

pytest.importorskip("sb3_contrib")
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks

from rummy_training.vec_env import SeatVecEnv

both_games = pytest.mark.parametrize("variant", ["american", "robbers"])


class Rote(Agent):
    """Plays by rote, and counts the rows of each call."""

    def __init__(self, variant):
        super().__init__(variant)
        self.calls = []

    def choose_actions(self, observation, action_mask):
        self.calls.append(len(action_mask))
        return by_rote(action_mask)


def by_rote(masks):
    """Action 0 (a draw in Double Rummy, which brings games to an end), or else the last one."""
    return np.where(masks[..., 0], 0, masks.shape[-1] - 1 - masks[..., ::-1].argmax(axis=-1))


def episodes(env, count):
    """The final infos of the next `count` episodes."""
    found = []
    while len(found) < count:
        _, _, dones, infos = env.step(by_rote(env.action_masks()))
        found += [infos[slot] for slot in np.flatnonzero(dones)]
    return found


def alone(variant, seed, seat, skip_forced, options):
    """One slot by plain `Game`s: (observation, mask, the game that just ended and its seat)."""
    ended = None
    while True:
        game, decided = Game(variant, seed=seed, **options), False
        while not game.is_over:
            mask = game.action_mask()
            if game.current_player == seat and (mask.sum() > 1 or not skip_forced):
                yield game.observation(), mask, ended
                ended, decided = None, True
            game.step(by_rote(mask))
        if not decided:  # One step, which allows action 0 alone, pays the reward.
            yield game.observation(seat), np.eye(len(mask))[0], ended
        ended = game, seat
        seed, seat = next_seed(seed), (seat + 1) % game.players


@pytest.mark.parametrize("skip_forced", [False, True])
@pytest.mark.parametrize(
    ("variant", "options"),
    [
        ("american", {"opening_points": 0, "max_rounds": 25}),
        ("robbers", {"reward": "score"}),
        ("robbers", {"players": 9, "hand_size": 11, "max_rounds": 1}),
        ("tiny", {}),
    ],
)
def test_each_slot_is_one_seats_own_trajectory(variant, options, skip_forced):
    env = SeatVecEnv(
        variant, 6, Rote(variant), seed=range(40, 46), skip_forced=skip_forced, **options
    )
    players = env.batch.players
    slots = [alone(variant, 40 + i, i % players, skip_forced, options) for i in range(6)]
    steps, masks = [(env.reset(), np.zeros(6), np.zeros(6), [{}] * 6)], [env.action_masks()]
    for _ in range(200):
        steps.append(env.step(by_rote(masks[-1])))
        masks.append(env.action_masks())

    paid = []  # compared only now, so that an array that was reused would show
    for (observations, rewards, dones, infos), legal in zip(steps, masks, strict=True):
        for slot, (observation, mask, ended) in enumerate(map(next, slots)):
            assert np.array_equal(observations[slot], observation)
            assert np.array_equal(legal[slot], mask)
            assert dones[slot] == (ended is not None)
            if ended is None:
                assert (rewards[slot], infos[slot]) == (0, {})
                continue
            (game, seat), info = ended, infos[slot]
            assert rewards[slot] == info["episode"]["r"] == pytest.approx(game.rewards[seat])
            assert np.array_equal(info["terminal_observation"], game.observation(seat))
            assert (info["truncated"], info["TimeLimit.truncated"]) == (game.truncated, False)
            assert (info["seat"], info["score"]) == (seat, pytest.approx(game.scores[seat]))
            assert info["is_success"] == (1 / len(game.winners) if seat in game.winners else 0)
            paid.append((seat, rewards[slot], game.truncated))
    assert {seat for seat, *_ in paid} == set(range(players))
    if players != 9:
        assert min(reward for _, reward, _ in paid) < 0 < max(reward for _, reward, _ in paid)
    else:
        assert any(truncated for *_, truncated in paid)


def test_opponents_are_drawn_for_each_seat_by_weight():
    env = SeatVecEnv("robbers", 128, {"random": 3, "greedy": 1, "heuristic": 0}, seed=0)
    env.reset()
    tables = [info["opponents"] for info in episodes(env, 600)]
    drawn = [name for table in tables for name in table]
    assert set(drawn) == {"random", "greedy"}
    assert drawn.count("random") / len(drawn) == pytest.approx(0.75, abs=0.05)
    assert any(len(set(table)) == 2 for table in tables)


def test_the_info_lists_opponents_in_the_order_of_play_after_the_learner():
    moved = []

    class Watched(Rote):
        def choose_actions(self, observation, action_mask):
            moved.append(self)
            return by_rote(action_mask)

    env = SeatVecEnv("american", 1, [Watched("american") for _ in range(30)], 0, max_rounds=1)
    env.reset()
    by_seat = []
    for info in episodes(env, 4):
        later = 3 - info["seat"]
        by_seat += info["opponents"][later:] + info["opponents"][:later]
    assert list(dict.fromkeys(moved)) == list(dict.fromkeys(by_seat))


def test_a_new_pool_takes_over_as_games_end_and_moves_in_batches():
    old, new = Rote("robbers"), Rote("robbers")
    env = SeatVecEnv("robbers", 32, old, seed=0)
    env.reset()
    env.set_opponents([new])
    tables = [info["opponents"] for info in episodes(env, 300)]
    assert tables.count([old] * 3) == 32
    assert tables.count([new] * 3) == len(tables) - 32
    assert max(new.calls) > 8


@pytest.mark.parametrize(
    ("pool", "cause"),
    [
        ([], "at least one"),
        ({"random": 0}, "at least one"),
        ({"random": -1}, "number from 0"),
        ({"random": float("nan")}, "number from 0"),
        (["random", 3], "3 is not an agent"),
        (["random", "gredy"], "greedy"),
        (Rote("american"), "made for 'american'"),
    ],
)
def test_a_bad_pool_is_refused_and_the_old_one_stays(pool, cause):
    env = SeatVecEnv("robbers", 4, "greedy")
    with pytest.raises(ValueError, match=cause):
        env.set_opponents(pool)
    env.reset()
    assert episodes(env, 1)[0]["opponents"] == ["greedy"] * 3


def test_a_bad_action_is_refused_and_changes_nothing():
    env = SeatVecEnv("american", 3, "random")
    with pytest.raises(RuntimeError, match="reset"):
        env.step(np.zeros(3, int))
    env.reset()
    before, actions = env.batch.state(), by_rote(env.action_masks())
    with pytest.raises(IllegalAction):
        env.step(np.array([*actions[:2], env.action_masks()[2].argmin()]))
    assert np.array_equal(env.batch.state(), before)
    env.step(actions)


def test_a_seed_repeats_deals_seats_and_opponents():
    env, runs = SeatVecEnv("robbers", 8, ["random", "greedy"]), []
    for seed in (7, 8, 7):
        env.seed(seed)
        env.reset()
        runs.append([(x["episode"], x["seat"], x["opponents"]) for x in episodes(env, 20)])
    assert runs[0] == runs[2] != runs[1]


@both_games
def test_maskable_ppo_trains_on_it_and_logs_episodes(variant):
    env = SeatVecEnv(variant, 8, rummy_agents.make("greedy", variant), 0, skip_forced=True)
    model = MaskablePPO("MlpPolicy", env, n_steps=64, batch_size=256, n_epochs=1, seed=0)
    model.learn(512)
    assert np.array_equal(get_action_masks(env), env.action_masks())
    assert min(episode["r"] for episode in model.ep_info_buffer) < 0

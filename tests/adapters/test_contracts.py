"""What the users of Gymnasium and PettingZoo count on, beyond those libraries' own checkers."""

import copy
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import rummy_agents
import rummy_env
from rummy_agents.networks.features import encode
from rummy_env import BatchEnv, Game, IllegalAction, spec
from rummy_env.aec import RummyEnv
from rummy_env.gym import SeatEnv

ID = "rummy/robbers-v0"
AGENTS = ("random", "greedy", "heuristic", "search", "ppo")
both_games = pytest.mark.parametrize("variant", ["american", "robbers"])


def native(count=2, name=ID, **arguments):
    return gymnasium.make_vec(name, count, "vector_entry_point", **arguments)


@pytest.mark.parametrize("dtype", [None, "int8", "float32", np.float32])
def test_the_gymnasium_envs_give_float32_and_the_others_int8_unless_asked(dtype):
    arguments = {"observation_dtype": dtype} if dtype else {}
    aec, seat = rummy_env.env("robbers", **arguments), SeatEnv("robbers", seat=0, **arguments)
    batch, vector = BatchEnv("robbers", 1, 3, **arguments), native(1, seat=0, **arguments)
    aec.reset(seed=3)
    of_seats = [seat.reset(seed=3)[0], vector.reset(seed=3)[0][0]]
    others = [aec.last()[0]["observation"], batch.reset().observation[0], batch.observe(0)[0]]
    assert (np.array(of_seats + others) == Game("robbers", seed=3).observation()).all()
    of_seats += [seat.observation_space, vector.observation_space]
    others += [aec.state(), aec.state_space, batch.state()]
    others += [aec.observation_space("player_1")["observation"]]
    assert {x.dtype for x in of_seats} == {np.dtype(dtype or "float32")}
    assert {x.dtype for x in others} == {np.dtype(dtype or "int8")}
    with pytest.raises(ValueError, match="'int8' or 'float32', not 'float16'"):
        SeatEnv("robbers", observation_dtype="float16")


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64, np.uint8, object])
def test_agents_take_what_converts_exactly(dtype):
    game, agent = Game("robbers", seed=0), rummy_agents.make("greedy", "robbers")
    seen, mask = game.observation(), game.action_mask()
    assert agent.act(seen.astype(dtype), mask.astype(dtype)) == agent.act(list(seen), mask > 0)
    assert spec("robbers").view(seen.astype(dtype)) == spec("robbers").view(seen)


@pytest.mark.parametrize(
    "change", [lambda x: x / 2, lambda x: x.astype(int) + 256, lambda x: x * np.nan, lambda x: {}]
)
def test_an_observation_that_a_cast_would_change_is_refused(change):
    game, agent = Game("robbers", seed=0), rummy_agents.make("greedy", "robbers")
    seen, mask = change(game.observation()), game.action_mask()
    for call in (
        lambda: agent.act(seen, mask),
        lambda: agent.probabilities(seen, mask),
        lambda: encode("robbers", seen, mask),
        lambda: spec("robbers").view(seen),
    ):
        with pytest.raises(ValueError, match="not scaled or shifted; got"):
            call()


@pytest.mark.parametrize("illegal", [-1e4, -np.inf, -1, 0.5])
def test_an_additive_mask_is_refused(illegal):
    game = Game("robbers", seed=0)
    mask = np.where(game.action_mask(), 0, illegal)
    with pytest.raises(ValueError, match=f"1 for a legal action.*got the value {illegal:g}"):
        rummy_agents.make("random", "robbers").act(game.observation(), mask)


@both_games
@pytest.mark.parametrize("mode", [None, "sync"])
def test_a_vector_env_never_hands_out_an_empty_mask(variant, mode):
    env = gymnasium.make_vec(f"rummy/{variant}-v0", 2, mode, opponents="greedy", max_rounds=12)
    agents = [rummy_agents.make(name, variant) for name in AGENTS]
    (seen, info), endings = env.reset(seed=0), 0
    env.action_space.seed(0)
    while endings < 4:
        masks = info["action_mask"]
        assert masks.any(axis=1).all() and np.array_equal(env.call("action_masks"), masks)
        seen, _, terminated, truncated, info = env.step(env.action_space.sample(tuple(masks)))
        for slot in np.flatnonzero(terminated | truncated):
            endings += 1
            for agent in agents:  # whatever they answer is ignored, but they must answer
                assert agent.act(seen[slot], info["action_mask"][slot]) >= 0


class Last:
    def act(self, observation, action_mask):
        return action_mask.shape[1] - 1 - action_mask[:, ::-1].argmax(axis=1)


def assert_same(ours, theirs):
    """Equal results of a step or a reset, down to their dtypes."""
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = list(ours.values()), [theirs[key] for key in ours]
    if isinstance(ours, list | tuple) or getattr(ours, "dtype", None) == np.dtype(object):
        for one, other in zip(ours, theirs, strict=True):
            assert_same(one, other)
    elif isinstance(ours, np.ndarray):
        assert ours.dtype == theirs.dtype and np.allclose(ours, theirs)
    else:
        assert ours == theirs


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize(
    ("name", "arguments", "options"),
    [
        (ID, {"opponents": ["greedy", Last(), "heuristic"], "max_rounds": 6}, None),
        (ID, {"opponents": "greedy", "seat": 2, "max_rounds": 6, "history": 4}, None),
        (ID, {"opponents": "greedy", "on_illegal": "forfeit"}, None),
        (ID, {"opponents": "greedy", "max_episode_steps": 9}, None),
        (ID, {"players": 2, "max_rounds": 6}, {"position": {"hands": ["2C 3C", "9D KH"]}}),
        ("rummy/tiny-v0", {"opponents": "greedy"}, None),
    ],
)
def test_the_native_vector_env_plays_the_games_of_separate_envs(mode, name, arguments, options):
    reset_as = {"autoreset_mode": mode}
    envs = (
        native(3, name, **arguments, **reset_as),
        gymnasium.make_vec(name, 3, "sync", reset_as, **arguments),
    )
    assert envs[0].metadata["autoreset_mode"] == gymnasium.vector.AutoresetMode(mode)
    rng, endings, ended = np.random.default_rng(0), 0, np.zeros(3, bool)
    assert_same(*(env.reset(seed=[9, 1, 4], options=options) for env in envs))
    for step in range(70):
        anew = (ended & (mode == "Disabled")) | (np.arange(3) == 1) * (step == 40)
        if anew.any():
            assert_same(*(env.reset(options={"reset_mask": anew.copy()})[0] for env in envs))
        for attribute in ("seat", "opponents", "action_masks"):
            assert_same(*(env.call(attribute) for env in envs))
        masks = envs[0].action_masks()
        actions = (masks * (1 + rng.random(masks.shape))).argmax(axis=1)
        if "on_illegal" in arguments and step % 7 == 0:
            actions[step % 3] = (-1, 999, masks[step % 3].argmin())[step % 3]
        ours, theirs = (env.step(actions) for env in envs)
        assert_same(ours, theirs)
        ended = ours[2] | ours[3]
        endings += ended.sum()
    assert endings > 2


def test_an_autoreset_mode_is_checked_and_a_disabled_one_asks_for_the_reset():
    with pytest.raises(ValueError, match="'SameStep', 'Disabled', not 'same'"):
        native(autoreset_mode="same")
    env = native(autoreset_mode=gymnasium.vector.AutoresetMode.DISABLED, max_episode_steps=1)
    actions = env.reset(seed=0)[1]["action_mask"].argmax(axis=1)
    env.step(actions)
    with pytest.raises(gymnasium.error.ResetNeeded, match="reset_mask"):
        env.step(actions)


@pytest.mark.parametrize("mode", [None, "sync"])
@pytest.mark.parametrize("mixed_tables", [True, False])
def test_opponents_are_drawn_by_their_shares(mode, mixed_tables):
    shares = {"random": 3, "greedy": 1, "heuristic": 0}
    env = gymnasium.make_vec(ID, 8, mode, opponents=shares, mixed_tables=mixed_tables, seat=0)
    env.reset(seed=0)
    tables = []
    for _ in range(50):
        env.reset()
        tables += env.get_attr("opponents")
    drawn = [name for table in tables for name in table]
    assert set(drawn) == {"random", "greedy"}
    assert drawn.count("random") / len(drawn) == pytest.approx(0.75, abs=0.07)
    assert any(len(set(table)) == 2 for table in tables) == mixed_tables


def test_new_opponents_take_over_as_games_end():
    env = native(opponents={"random": 1}, autoreset_mode="SameStep", max_episode_steps=1)
    actions = env.reset(seed=0)[1]["action_mask"].argmax(axis=1)
    env.set_opponents(order := ["greedy", "heuristic", "greedy"])
    assert env.get_attr("opponents") == (["random"] * 3,) * 2
    env.step(actions)
    assert env.get_attr("opponents") == (order,) * 2


@pytest.mark.parametrize("skip_forced", [False, True])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_an_agent_scores_nothing_against_itself_because_every_game_is_paid(mode, skip_forced):
    arguments = {"opponents": "greedy", "autoreset_mode": mode, "skip_forced": skip_forced}
    env, agent = native(500, "rummy/tiny-v0", **arguments), rummy_agents.make("greedy", "tiny")
    (seen, info), paid = env.reset(seed=0), [[] for _ in range(500)]
    while min(map(len, paid)) < 8:
        seen, rewards, terminated, _, info = env.step(agent.act(seen, info["action_mask"]))
        for slot in np.flatnonzero(terminated):
            paid[slot].append(rewards[slot])
    assert np.mean([own[:8] for own in paid]) == pytest.approx(0, abs=0.05)  # 4 standard errors


def test_the_native_vector_env_renders_each_learners_view():
    envs = (
        native(render_mode="ansi", seat=0),
        gymnasium.make_vec(ID, 2, "sync", render_mode="ansi", seat=0),
    )
    for env in envs:
        env.reset(seed=[0, 1])
    assert envs[0].render() == envs[1].render()


def test_the_native_vector_env_is_the_default_and_survives_a_copy():
    env = gymnasium.make_vec(ID, 2, opponents="random")
    assert type(env).__name__ == "SeatVectorEnv"
    actions = env.reset(seed=0)[1]["action_mask"].argmax(axis=1)
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    seen = env.step(actions)[0]
    assert all(np.array_equal(twin.step(actions)[0], seen) for twin in twins)


def test_the_arguments_of_make_itself_still_work_in_make_vec():
    env = gymnasium.make_vec(ID, 2, max_episode_steps=1)
    assert env.step(env.reset(seed=0)[1]["action_mask"].argmax(axis=1))[3].all()


def test_last_goes_through_observe():
    class Blind(RummyEnv):
        def observe(self, agent):
            return {**super().observe(agent), "observation": agent}

    env = Blind("robbers")
    env.reset(seed=0)
    assert env.last()[0]["observation"] == "player_0"


@pytest.mark.parametrize("make", [gymnasium.make, lambda name, **more: native(2, name, **more)])
def test_an_assigned_generator_decides_deals_seats_and_opponents(make):
    env, runs = make(ID, opponents="random"), []
    env.reset(seed=0)
    for seed in (1, 2, 1):
        env.np_random = np.random.default_rng(seed)
        runs.append([env.reset()[0].tolist() for _ in range(4)])
    assert runs[0] == runs[2] != runs[1]


def test_an_unmasked_action_says_how_to_mask():
    end = spec("robbers").action_names.index("end")
    for env, action in ((gymnasium.make(ID), end), (gymnasium.make_vec(ID, 1), np.array([end]))):
        env.reset(seed=0)
        with pytest.raises(IllegalAction, match=r"cannot end.*must be masked.*MaskablePPO"):
            env.step(action)


def test_the_id_with_its_module_works_in_a_process_that_imported_nothing():
    code = f"import gymnasium; print(gymnasium.make('rummy_env:{ID}', opponents='random').spec.id)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ID


def test_a_forfeit_ends_with_won_and_score_like_any_game():
    aec, seat = (
        rummy_env.env("robbers", on_illegal="forfeit"),
        SeatEnv("robbers", on_illegal="forfeit"),
    )
    aec.reset(seed=0), seat.reset(seed=0)
    aec.step("end")
    infos = [seat.step("end")[4], *aec.infos.values()]
    assert [(info["won"], info["score"]) for info in infos] == [(False, 0)] * 2 + [(True, 0)] * 3


@pytest.mark.parametrize(
    "make", [gymnasium.make, lambda name, **more: gymnasium.make_vec(name, 2, **more)]
)
def test_an_opponents_file_is_read_only_when_it_is_named(make, tmp_path):
    shipped = Path(rummy_agents.__file__).with_name("weights") / "robbers.safetensors"
    path = shutil.copy(shipped, tmp_path / "latest.safetensors")
    env = make(ID, opponents=path, seat=3)
    path.unlink()
    assert np.array_equal(env.reset(seed=0)[0], make(ID, opponents="ppo", seat=3).reset(seed=0)[0])


def test_vector_envs_with_different_seeds_or_none_share_no_deals():
    envs = [native(16, opponents="random", max_episode_steps=100) for _ in range(4)]
    for env, seed in zip(envs, (0, 1, None, None), strict=True):
        env.reset(seed=seed)
    assert len({game.seed for env in envs for game in env.get_attr("game")}) == 64
    assert envs[1].batch.seeds.tolist() == BatchEnv("robbers", 16, 1).seeds.tolist()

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


def test_every_env_gives_float32_on_request_and_int8_otherwise():
    for arguments in ({}, {"observation_dtype": "float32"}, {"observation_dtype": np.float32}):
        aec, seat = rummy_env.env("robbers", **arguments), SeatEnv("robbers", seat=0, **arguments)
        batch, vector = BatchEnv("robbers", 1, 3, **arguments), native(1, seat=0, **arguments)
        aec.reset(seed=3)
        seen = [aec.last()[0]["observation"], seat.reset(seed=3)[0], vector.reset(seed=3)[0][0]]
        seen += [batch.reset().observation[0], batch.observe(0)[0]]
        assert (np.array(seen) == Game("robbers", seed=3).observation()).all()
        typed = [*seen, aec.state(), aec.state_space, batch.state(), seat.observation_space]
        typed += [vector.observation_space, aec.observation_space("player_1")["observation"]]
        assert {x.dtype.name for x in typed} == {"float32" if arguments else "int8"}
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
    """Knows only single observations, and names its moves."""

    def act(self, observation, action_mask):
        assert observation.ndim == 1
        return spec("robbers").action_names[np.flatnonzero(action_mask)[-1]]


@pytest.mark.parametrize(
    ("arguments", "seed", "options"),
    [
        ({"opponents": ["greedy", Last(), "heuristic"], "max_rounds": 6}, 5, None),
        ({"opponents": "greedy", "seat": 2, "max_rounds": 6}, [9, 1, 4], None),
        ({"opponents": "greedy", "on_illegal": "forfeit"}, 0, None),
        ({"players": 2, "max_rounds": 6}, 0, {"position": {"hands": ["2C 3C", "9D KH"]}}),
    ],
)
def test_the_native_vector_env_plays_the_games_of_separate_envs(arguments, seed, options):
    envs = native(3, **arguments), gymnasium.make_vec(ID, 3, "sync", **arguments)
    rng, endings = np.random.default_rng(0), 0
    results = [env.reset(seed=seed, options=options) for env in envs]
    for step in range(100):
        (*ours, info), (*theirs, wanted) = results
        assert info.keys() == wanted.keys()
        for key in info:
            assert np.array_equal(info[key], wanted[key]), key
        for one, other in zip(ours, theirs, strict=True):
            assert one.dtype == other.dtype and np.allclose(one, other)
        assert envs[0].get_attr("seat") == envs[1].get_attr("seat")
        endings += "won" in info
        actions = (info["action_mask"] * (1 + rng.random(info["action_mask"].shape))).argmax(axis=1)
        if "on_illegal" in arguments and step % 7 == 0:
            actions[step % 3] = (-1, 999, info["action_mask"][step % 3].argmin())[step % 3]
        if step == 50:
            results = [env.reset(options={"reset_mask": np.arange(3) == 1}) for env in envs]
            results[1][1].update(action_mask=np.array(envs[1].call("action_masks"), np.int8))
            results[1][1].update(_action_mask=np.ones(3, bool))
        else:
            results = [env.step(actions) for env in envs]
    assert endings > 2


def test_the_native_vector_env_renders_each_learners_view():
    envs = (
        native(render_mode="ansi", seat=0),
        gymnasium.make_vec(ID, 2, "sync", render_mode="ansi", seat=0),
    )
    for env in envs:
        env.reset(seed=0)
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


def test_independent_seeds_share_no_deals_and_still_repeat():
    def deals(seed, count=16, **arguments):
        batch, seeds = BatchEnv("robbers", count, seed, **arguments), []
        for _ in range(10):
            batch.reset()
            seeds += batch.seeds.tolist()
        batch.reset(seed)
        assert batch.seeds.tolist() == seeds[:count]
        return seeds

    assert len(set(deals(0)) & set(deals(1))) == 150
    apart = [deals(seed, independent_seeds=True) for seed in range(3)]
    assert len({*deals(0), *apart[0], *apart[1], *apart[2]}) == 4 * 160
    assert deals(0, 4, independent_seeds=True)[:4] == apart[0][:4]
    env = native(16, independent_seeds=True, opponents="random")
    env.reset(seed=1)
    assert env.batch.seeds.tolist() == apart[1][:16]

"""Each env under the stock wrappers and vectorisers gives the values of the bare env.

The moves are those of a saved and loaded MaskablePPO model, or `heuristic`'s where SB3 is missing.
"""

import functools
from importlib.util import find_spec
from typing import NamedTuple

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.wrappers.utils import RunningMeanStd
from pettingzoo.utils import conversions
from pettingzoo.utils import wrappers as zoo

import rummy_agents
import rummy_env

SEED, STEPS = 7, 60
RULES = {
    "american": {"opening_points": 0},
    "robbers": {"hand_size": 11, "jokers": 6, "reward": "score"},
}
needs_sb3 = pytest.mark.skipif(not find_spec("sb3_contrib"), reason="needs the train extra")


class Table(NamedTuple):
    variant: str
    act: object

    @property
    def id(self):
        return f"rummy_env:rummy/{self.variant}-v0"

    @property
    def high(self):
        return rummy_env.spec(self.variant).observation_high

    def arguments(self, dtype="float32"):
        return {"opponents": "greedy", "observation_dtype": dtype, **RULES[self.variant]}

    def make(self, dtype="float32"):
        return gymnasium.make(self.id, **self.arguments(dtype))

    def make_vec(self, mode, dtype="float32"):
        return gymnasium.make_vec(self.id, 2, mode, **self.arguments(dtype))


@pytest.fixture(scope="module", params=list(RULES))
def table(request, tmp_path_factory):
    variant = request.param
    if not find_spec("sb3_contrib"):
        return Table(variant, rummy_agents.make("heuristic", variant).act)
    from sb3_contrib import MaskablePPO

    path, env = tmp_path_factory.mktemp("model") / "model.zip", Table(variant, None).make()
    MaskablePPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0).learn(64).save(path)
    model = MaskablePPO.load(path, device="cpu")

    def act(observation, mask):
        return model.predict(observation, action_masks=mask, deterministic=True)[0]

    return Table(variant, act)


class Run(NamedTuple):
    """A row a step, of which the first is the reset, and a column a slot."""

    actions: np.ndarray
    observations: np.ndarray
    masks: np.ndarray
    rewards: np.ndarray
    dones: np.ndarray


@functools.cache
def bare(table):
    """Two int8 `SeatEnv`s. The step after an ending is a reset, as in Gymnasium's vector envs."""
    slots = []
    for seed in (SEED, SEED + 1):
        env = table.make("int8").unwrapped
        rows = [(0, env.reset(seed=seed)[0], env.action_masks(), 0, False)]
        while len(rows) < 2 * STEPS:
            if rows[-1][-1]:
                rows.append((0, env.reset()[0], env.action_masks(), 0, False))
            action = int(table.act(*rows[-1][1:3]))
            observation, reward, *ends, _ = env.step(action)
            rows.append((action, observation, env.action_masks(), reward, any(ends)))
        slots.append([np.array(column[: 2 * STEPS]) for column in zip(*rows, strict=True)])
    run = Run(*(np.stack(columns, axis=1) for columns in zip(*slots, strict=True)))
    assert run.rewards[:STEPS].any(axis=0).all(), "a slot finished no game"
    return run


def same_step(run):
    """The run as SB3 gives it: an ending shows the next game's first observation."""
    slots = []
    for slot in range(2):
        done = run.dones[:, slot]
        stepped = np.flatnonzero(~np.r_[False, done[:-1]])[: STEPS + 1]
        shown = stepped + done[stepped]
        rows = stepped, shown, shown, stepped, stepped
        slots.append([column[at, slot] for column, at in zip(run, rows, strict=True)])
    return Run(*(np.stack(columns, axis=1) for columns in zip(*slots, strict=True)))


def normalised(observations, clip=np.inf):
    moments, rows = RunningMeanStd(shape=observations.shape[-1:]), []
    for batch in observations.astype(float):
        moments.update(batch)
        rows.append((batch - moments.mean) / np.sqrt(moments.var + 1e-8))
    return np.clip(rows, -clip, clip)


def plain(table, observations):
    return observations


def close(got, wanted):
    np.testing.assert_allclose(got, wanted, atol=2e-3, rtol=2e-3)


GYMNASIUM = {
    "bare": (lambda w, env: env, plain),
    "RecordEpisodeStatistics": (lambda w, env: w.RecordEpisodeStatistics(env), plain),
    "FlattenObservation": (lambda w, env: w.FlattenObservation(env), plain),
    "DtypeObservation": (lambda w, env: w.DtypeObservation(env, np.int64), plain),
    "ClipReward": (lambda w, env: w.ClipReward(env, -100, 100), plain),
    "RescaleObservation": (
        lambda w, env: w.RescaleObservation(env, np.float32(0), np.float32(1)),
        lambda table, seen: seen / table.high,
    ),
    "NormalizeObservation": (
        lambda w, env: w.NormalizeObservation(env),
        lambda table, seen: normalised(seen),
    ),
}
SINGLE = {
    **GYMNASIUM,
    "TimeLimit": (lambda w, env: w.TimeLimit(env, 1000), plain),
    "FrameStackObservation": (lambda w, env: w.FrameStackObservation(env, 2), plain),
}


def check_gymnasium(env, run, wanted, newest=lambda seen: seen):
    """Replay `run`, whose columns are slots for a vector env and absent otherwise."""
    seen, info = env.reset(seed=[SEED, SEED + 1] if run.actions.ndim == 2 else SEED)
    for step in range(STEPS):
        if step:
            seen, reward, terminated, truncated, info = env.step(run.actions[step])
            close(reward, run.rewards[step])
            assert np.array_equal(terminated | truncated, run.dones[step])
        # A learner stores observations in the space's dtype.
        close(newest(seen).astype(env.observation_space.dtype), wanted[step])
        assert np.array_equal(info["action_mask"], run.masks[step])
        if "episode" in info:
            close(info["episode"]["r"], run.rewards[step] * run.dones[step])
    env.close()


@pytest.mark.parametrize("name", SINGLE)
def test_the_gymnasium_env(table, name):
    (wrap, expect), run = SINGLE[name], bare(table)
    env = wrappers.Autoreset(wrap(wrappers, table.make()))
    wanted = expect(table, run.observations[:, :1])[:, 0]
    newest = (lambda seen: seen[-1]) if name == "FrameStackObservation" else (lambda seen: seen)
    check_gymnasium(env, Run(*(column[:, 0] for column in run)), wanted, newest)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(
    ("mode", "name"),
    [(mode, name) for mode in (None, "sync") for name in GYMNASIUM] + [("async", "bare")],
)
def test_gymnasiums_vector_envs(table, mode, name):
    (wrap, expect), run = GYMNASIUM[name], bare(table)
    env = wrap(wrappers.vector, table.make_vec(mode))
    check_gymnasium(env, run, expect(table, run.observations))


def sb3_env(table, kind, dtype="float32"):
    from stable_baselines3.common import vec_env
    from stable_baselines3.common.env_util import make_vec_env

    from rummy_training.vec_env import SeatVecEnv

    if kind == "SeatVecEnv":
        return SeatVecEnv(table.variant, 2, seed=SEED, **table.arguments(dtype))
    return make_vec_env(
        table.id,
        2,
        SEED,
        env_kwargs=table.arguments(dtype),
        vec_env_cls=getattr(vec_env, kind),
        monitor_kwargs={"info_keywords": ("won", "score")},
        vec_env_kwargs={"start_method": "fork"} if kind == "SubprocVecEnv" else {},
    )


@functools.cache
def bare_seat_vec_env(table):
    env = sb3_env(table, "SeatVecEnv", "int8")
    rows = [([0, 0], env.reset(), env.action_masks(), [0, 0], [False, False])]
    for _ in range(STEPS):
        actions = table.act(*rows[-1][1:3])
        seen, rewards, dones, _ = env.step(actions)
        rows.append((actions, seen, env.action_masks(), rewards, dones))
    return Run(*map(np.array, zip(*rows, strict=True)))


SB3 = {
    "bare": (lambda w, env: env, plain),
    "VecMonitor": (lambda w, env: w.VecMonitor(env, info_keywords=("won", "score")), plain),
    "VecCheckNan": (lambda w, env: w.VecCheckNan(env, raise_exception=True), plain),
    "VecFrameStack": (lambda w, env: w.VecFrameStack(env, 2), plain),
    "VecNormalize": (
        lambda w, env: w.VecNormalize(env, norm_reward=False),
        lambda table, seen: normalised(seen, clip=10),
    ),
}


@needs_sb3
@pytest.mark.filterwarnings("ignore:.*already wrapped with a `Monitor`", "ignore:.*fork")
@pytest.mark.parametrize(
    ("kind", "name"),
    [(kind, name) for kind in ("SeatVecEnv", "DummyVecEnv") for name in SB3]
    + [("SubprocVecEnv", "VecNormalize")],
)
def test_the_vector_envs_of_sb3(table, kind, name):
    from sb3_contrib.common.maskable.utils import get_action_masks
    from stable_baselines3.common import vec_env

    run = bare_seat_vec_env(table) if kind == "SeatVecEnv" else same_step(bare(table))
    wrap, expect = SB3[name]
    env, wanted = wrap(vec_env, sb3_env(table, kind)), expect(table, run.observations)
    seen, paid = env.reset(), []
    for step in range(STEPS):
        if step:
            seen, rewards, dones, infos = env.step(run.actions[step])
            close(rewards, run.rewards[step])
            assert np.array_equal(dones, run.dones[step])
            paid += [infos[slot]["episode"]["r"] for slot in np.flatnonzero(dones)]
        close(seen[:, -len(table.high) :].astype(env.observation_space.dtype), wanted[step])
        assert np.array_equal(get_action_masks(env), run.masks[step])
    env.close()
    assert paid
    close(paid, run.rewards[:STEPS][run.dones[:STEPS]])


def aec_game(env, act):
    env.reset(seed=SEED)
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, info = env.last()
        assert env.observation_space(agent).contains(seen)
        action = None if terminated or truncated else int(act(*seen.values()))
        yield action, agent, [x.tolist() for x in seen.values()], reward, terminated, info
        env.step(action)


def aec_env(table, dtype="float32"):
    rules = {"max_rounds": 8, **RULES[table.variant]}
    return rummy_env.env(table.variant, observation_dtype=dtype, **rules)


@functools.cache
def bare_aec(table):
    return list(aec_game(aec_env(table, "int8"), table.act))


@pytest.mark.parametrize(
    "wrap",
    [
        zoo.BaseWrapper,
        zoo.OrderEnforcingWrapper,
        zoo.AssertOutOfBoundsWrapper,
        functools.partial(zoo.TerminateIllegalWrapper, illegal_reward=-1),
        functools.partial(zoo.MultiEpisodeEnv, num_episodes=1),
    ],
    ids=lambda wrap: getattr(wrap, "func", wrap).__name__,
)
def test_the_aec_env(table, wrap):
    rows = bare_aec(table)
    actions = (action for action, *_ in rows)
    got = aec_game(wrap(aec_env(table)), lambda *seen: next(actions))
    for row, wanted in zip(got, rows, strict=True):
        assert row[:4] == wanted[:4]


def test_the_aec_env_as_a_parallel_one_in_which_seats_take_turns(table):
    with pytest.raises(AssertionError, match="parallel"):
        conversions.aec_to_parallel(aec_env(table))
    env, rows = conversions.turn_based_aec_to_parallel(aec_env(table)), bare_aec(table)
    seen, _ = env.reset(seed=SEED)
    for action, agent, wanted, *_ in rows[:-4]:
        assert [x.tolist() for x in seen[agent].values()] == wanted
        seen, rewards, *_ = env.step({agent: action})
    assert rewards == {agent: reward for _, agent, _, reward, *_ in rows[-4:]}

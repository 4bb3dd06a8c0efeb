"""Ctrl-C is heard within long calls, and wherever it lands nothing goes on from half a step."""

import itertools
import os
import sys
import threading

import numpy as np
import pytest

import rummy_agents
import rummy_env
from rummy_env import BatchEnv, Game
from rummy_env.kernels import slices

PACKAGES = tuple(os.path.dirname(package.__file__) for package in (rummy_env, rummy_agents))


def interrupted(make, call):
    """For each line of ours that `call(made)` runs, what was made, after Ctrl-C at that line."""
    for line in itertools.count():
        made, lines = make(), itertools.count()

        def tracer(frame, event, arg, line=line, lines=lines):
            if event == "line" and next(lines) == line:
                raise KeyboardInterrupt
            name = frame.f_code.co_filename
            return tracer if name.startswith(PACKAGES) or "pettingzoo" in name else None

        before = sys.gettrace()
        sys.settrace(tracer)
        try:
            call(made)
        except KeyboardInterrupt:
            pass
        else:
            assert line > 3
            return
        finally:
            sys.settrace(before)
        yield made


def outcomes(make, call, show):
    """Which of "before", "after" and "refused" Ctrl-C leaves. Anything else fails."""
    call(done := make())
    known, found = {repr(show(make())): "before", repr(show(done)): "after"}, set()
    for made in interrupted(make, call):
        try:
            found.add(known[repr(show(made))])
        except RuntimeError as refusal:
            assert "call reset()" in str(refusal)
            made.reset(seed=0)
            show(made)
            found.add("refused")
    return found


def of_game(game):
    arrays = game.state(), game.action_mask(), game.observation(), game.public_history()
    return game.current_player, game.is_over, game.history, [a.tobytes() for a in arrays]


def of_env(env):
    seen, *told = env.last()
    tables = env.rewards, env.terminations, env.truncations, env.infos
    return env.agents, env.agent_selection, seen["action_mask"].tobytes(), told, tables


def of_batch(batch):
    arrays = *batch.current(), batch.state(), batch.seeds, batch.public_history()
    return hash(b"".join(array.tobytes() for array in arrays))


def short_game(steps):
    """Two turns of a draw and a discard each, so far played."""
    env = rummy_env.env("american", players=2, short_table=True, max_rounds=1)
    env.reset(seed=0)
    for _ in range(steps):
        move(env)
    return env


def move(env):
    env.step(None if env.game.is_over else env.game.legal_actions()[0])


@pytest.mark.parametrize("steps", [1, 3])
def test_a_game_has_taken_its_step_or_not(steps):
    action = short_game(steps).game.legal_actions()[0]
    found = outcomes(lambda: short_game(steps).game, lambda game: game.step(action), of_game)
    assert found == {"before", "after"}


@pytest.mark.parametrize(
    ("steps", "call", "may_refuse"),
    [(1, move, False), (3, move, True), (4, move, True), (1, lambda env: env.reset(seed=1), True)],
)
def test_the_aec_env_has_moved_or_not_or_asks_for_a_reset(steps, call, may_refuse):
    found = outcomes(lambda: short_game(steps), call, lambda env: (of_env(env), of_game(env.game)))
    assert ("refused" in found) == may_refuse


@pytest.mark.parametrize(("games", "threads"), [(20, 1), (130, 2)])
@pytest.mark.parametrize("method", ["step", "reset", "current"])
def test_a_batch_has_moved_or_not_or_asks_for_a_reset(games, threads, method):
    def make():
        batch = BatchEnv("robbers", games, seed=0, threads=threads, history=4)
        batch.actions = batch.reset().action_mask.argmax(axis=1)
        return batch

    def call(batch):
        getattr(batch, method)(*[batch.actions] * (method == "step"))

    assert ("refused" in outcomes(make, call, of_batch)) == (method != "current")


@pytest.fixture
def ctrl_c_after_a_slice(monkeypatch):
    def arm():
        readings = iter([0.0])

        def clock():
            for reading in readings:
                return reading
            raise KeyboardInterrupt

        monkeypatch.setattr(slices, "perf_counter", clock)
        return pytest.raises(KeyboardInterrupt)

    return arm


@pytest.mark.parametrize("variant", ["american", "robbers"])
@pytest.mark.parametrize("name", ["random", "greedy", "heuristic", "ppo", "selfplay"])
def test_an_agent_hears_it_within_a_batch(variant, name, ctrl_c_after_a_slice):
    step = BatchEnv(variant, 5000 if name == "random" else 50, seed=0).reset()
    with ctrl_c_after_a_slice():
        rummy_agents.make(name, variant).act(step.observation, step.action_mask)


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_search_hears_it_between_playouts(variant, ctrl_c_after_a_slice):
    game, agent = Game(variant, seed=0), rummy_agents.Search(variant, belief="uniform")
    game.step("draw")
    with ctrl_c_after_a_slice():
        agent.estimate_value(game.observation(), game.action_mask())


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_a_stopped_rollout_leaves_no_move_in_a_finished_game(variant, ctrl_c_after_a_slice):
    batch = BatchEnv(variant, 3, seed=0)
    batch.reset()
    with ctrl_c_after_a_slice():
        rummy_agents.rollout(batch, rummy_agents.make("heuristic", variant))
    assert batch.kernel_states()["legal"].any(axis=1).tolist() == [False, True, True]
    assert batch.auto_reset


def test_only_the_games_of_a_stopped_step_are_refused(ctrl_c_after_a_slice):
    batch = BatchEnv("american", 3000, seed=0)
    batch.reset()
    with ctrl_c_after_a_slice():
        batch.step(np.zeros(2999, int), envs=np.arange(2999))
    with pytest.raises(RuntimeError, match="interrupted"):
        batch.step([0], envs=[2998])
    assert batch.step([0], envs=[2999]).action_mask.any()


@pytest.mark.parametrize(("seconds_a_row", "longest"), [(1e-9, 512), (1e-3, 21), (1.0, 1)])
def test_slices_cover_the_rows_and_suit_their_cost(monkeypatch, seconds_a_row, longest):
    parts = [slice(0, 0)]
    monkeypatch.setattr(slices, "perf_counter", lambda: parts[-1].stop * seconds_a_row)
    for part in slices.slices(2000):
        assert part.start == parts[-1].stop
        parts.append(part)
    assert parts[-1].stop == 2000
    assert max(part.stop - part.start for part in parts[2:]) == longest


def test_no_thread_works_on_once_the_call_has_ended():
    begun, ended, helping = [], [], threading.Event()

    def work(part):
        if threading.current_thread() is threading.main_thread():
            assert helping.wait(60)
            raise KeyboardInterrupt
        begun.append(part)
        helping.set()
        threading.Event().wait(0.05)
        ended.append(part)

    with pytest.raises(KeyboardInterrupt):
        slices.share(work, 100_000, 1, threads=2)
    assert begun == ended and len(ended) < 100

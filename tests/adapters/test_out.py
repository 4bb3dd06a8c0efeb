"""A batch writes into the caller's arrays."""

import numpy as np
import pytest

from rummy_env import BatchEnv, BatchStep, IllegalAction


def batches(**arguments):
    return (BatchEnv("american", 130, seed=0, max_rounds=2, **arguments) for _ in range(2))


@pytest.mark.parametrize("arguments", [{}, {"observation_dtype": "float32", "threads": 2}])
def test_an_earlier_step_is_written_over_with_what_new_arrays_would_hold(arguments):
    plain, reusing = batches(**arguments)
    wanted, step, endings = plain.reset(), reusing.reset(), 0
    for _ in range(40):
        actions = wanted.action_mask.argmax(axis=1)
        wanted = plain.step(actions)
        assert reusing.step(actions, out=step) is step
        np.testing.assert_equal(tuple(step), tuple(wanted))
        endings += step.truncated.sum()
    assert endings >= 130


def test_a_rollout_is_written_in_place_into_shared_memory_with_boolean_masks(tmp_path):
    plain, batch = batches()
    wanted = [plain.reset()]
    dtypes = [array.dtype for array in wanted[0]._replace(action_mask=np.zeros(0, bool))]
    rollout = [
        np.memmap(tmp_path / name, dtype, "w+", shape=(4, *array.shape))
        for name, array, dtype in zip(BatchStep._fields, wanted[0], dtypes, strict=True)
    ]
    steps = [BatchStep(*(array[t] for array in rollout)) for t in range(4)]
    batch.reset(out=steps[0])
    for t in range(3):
        actions = steps[t].action_mask.argmax(axis=1)
        batch.step(actions, out=steps[t + 1])
        wanted.append(plain.step(actions))
    np.testing.assert_equal(rollout, [np.stack(column) for column in zip(*wanted, strict=True)])


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (tuple, "must be a BatchStep"),
        (
            lambda step: step._replace(player=step.player[1:]),
            r"player.*shape \(129,\)",
        ),
        (lambda step: step._replace(observation=step.observation * 1.0), "observation_dtype"),
        (lambda step: step._replace(rewards=np.asfortranarray(step.rewards)), "gaps"),
        (lambda step: step._replace(rewards=read_only(step.rewards)), "read-only"),
        (lambda step: step._replace(action_mask=step.action_mask.tolist()), "not a list"),
        (lambda step: step._replace(truncated=step.terminated[:]), "separate arrays"),
    ],
)
def test_arrays_that_do_not_fit_are_refused_and_no_game_changes(spoil, cause):
    batch, _ = batches()
    step = batch.reset()
    before, out = batch.state(), spoil(step)
    with pytest.raises(ValueError, match=cause):
        batch.step(np.zeros(130, int), out=out)
    with pytest.raises(ValueError, match=cause):
        batch.reset(out=out)
    assert np.array_equal(batch.state(), before)


def test_an_illegal_action_leaves_the_arrays_as_they_were():
    batch, twin = batches()
    step = batch.reset()
    with pytest.raises(IllegalAction):
        batch.step(step.action_mask.argmin(axis=1), out=step)
    np.testing.assert_equal(tuple(step), tuple(twin.reset()))

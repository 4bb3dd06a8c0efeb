"""`SelfPlay` with actor processes gives the same kind of steps as without."""

import numpy as np
import pytest

from rummy_training import SelfPlay, gae


def sampler(version):
    rng = np.random.default_rng(0)

    def policy(turn):
        luck = 1 + rng.random(turn.action_mask.shape)
        extras = {"luck": luck[:, 0], "version": np.full(len(turn), version), "value": luck[:, 1]}
        return (luck * turn.action_mask).argmax(axis=1), extras

    return policy


def test_the_actors_steps_are_one_linked_batch_that_repeats():
    def batches():
        with SelfPlay("tiny", 9, seed=0, actors=2, opponents={"self": 1, "greedy": 1}) as games:
            return [games.collect(sampler(version), 301) for version in range(3)]

    first, again = batches(), batches()
    assert [x.action.tolist() for x in first] == [x.action.tolist() for x in again]
    assert len({luck for steps in first for luck in steps.extras["luck"]}) == 903
    for version, steps in enumerate(first):
        assert len(steps) == 301 and steps.extras["version"].max() == version
        keys, goes_on = np.append(steps.key, steps.pending.key), ~steps.done
        assert (steps.next >= 301).any() and (steps.next[steps.done] == -1).all()
        assert (keys[steps.next] == steps.key)[goes_on].all()
        assert len(set(steps.key)) == len(set(zip(steps.game, steps.seat, strict=True)))
        values = np.append(steps.extras["value"], steps.pending.extras["value"])
        errors = steps.reward + values[steps.next] * goes_on - values[:301]
        assert gae(steps, values[:301], 1, 0) == pytest.approx(errors, abs=1e-5)
        assert set(steps.against) == {"self", "greedy"}


def test_actors_that_play_ahead_are_one_version_behind():
    with SelfPlay("tiny", 4, seed=0, actors=1, ahead=True) as games:
        versions, met = [], []
        for version in range(4):
            steps = games.collect(sampler(version), 200, whole_games=True)
            games.set_opponents("greedy")
            versions.append(steps.extras["version"].max())
            met.append("greedy" in steps.against)
        with pytest.raises(ValueError, match="the same steps"):
            games.collect(sampler(0), 100)
    assert versions == [0, 0, 1, 2] and met == [False, False, True, True]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ahead": True}, "give actors too"),
        ({"actors": 5}, "actors must be a whole number from 0 to 4"),
        ({"actors": 1, "opponents": "gredy"}, "greedy"),
    ],
)
def test_a_wrong_setting_is_refused_at_once(settings, message):
    with pytest.raises(ValueError, match=message):
        SelfPlay("tiny", 4, **settings)

"""A run or an arm follows one recipe from start to end, and it is the one that was given."""

import shutil

import numpy as np
import pytest
from short_runs import SHORT, resume, train
from stable_baselines3.common.callbacks import BaseCallback

from rummy_training import SelfPlay, TrainConfig, gae, sweep

pytestmark = pytest.mark.usefixtures("no_pictures")


class Doing(BaseCallback):
    def __init__(self, change):
        super().__init__()
        self.change = change

    def _on_training_start(self):
        self.change(self.model)

    def _on_step(self):
        return True


def test_a_changed_function_or_checkpoint_is_refused(tmp_path):
    run = train(tmp_path / "a", reward=lambda steps: steps.reward)
    with pytest.raises(ValueError, match="its reward_function names has changed"):
        resume(run.folder, steps=768, reward=lambda steps: -steps.reward)
    assert resume(run.folder, steps=768, reward=lambda steps: steps.reward).steps == 768

    start = shutil.copy(run.snapshots[0], tmp_path / "start.safetensors")
    settings = {"out": tmp_path / "sweep", "workers": 1, "progress": False}
    sweep(config=SHORT, init=start, arms={"a": {}}, seeds=[0], games=8, **settings)
    shutil.copy(run.last, start)
    with pytest.raises(ValueError, match="its init names has changed"):
        sweep(resume=True, seeds=[1], **settings)


def test_a_run_that_only_imitates_goes_on_imitating(tmp_path):
    run = resume(train(tmp_path, teacher="greedy").folder, steps=768)
    assert run.metrics()["imitation_loss"].notna().all()
    with pytest.raises(ValueError, match="kl_coef would have no effect"):
        TrainConfig(variant="american", teacher="greedy", kl_coef=1)


def test_resuming_needs_the_callback_that_changed_a_setting(tmp_path):
    callback = Doing(lambda model: setattr(model, "learning_rate", 1e-5))
    train(tmp_path, callback=callback)
    with pytest.raises(ValueError, match="a callback has set this run's learning_rate"):
        resume(tmp_path, steps=768)
    assert set(resume(tmp_path, steps=768, callback=callback).metrics()["learning_rate"]) == {1e-5}


def test_a_hook_on_the_optimizer_runs(tmp_path):
    steps = []

    def hook(model):
        model.policy.optimizer.register_step_pre_hook(lambda *_: steps.append(1))

    train(tmp_path, callback=Doing(hook))
    assert len(steps) == 8


def test_gamma_cannot_leave_the_shaping_behind(tmp_path):
    with pytest.raises(ValueError, match="gamma cannot change"):
        train(tmp_path, shaping=0.1, callback=Doing(lambda model: setattr(model, "gamma", 0.5)))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"teacher": "greedy", "grid": {"teacher": [None, "random"]}}, "None cannot switch"),
        ({"init": "selfplay", "arms": {"a": {}, "b": {"init": None}}}, "None cannot switch"),
        ({"arms": {"a": {}, "b": {"network_options.facts": True}}}, "the same settings"),
        ({"arms": {"a": {}, "b": {"opponents": {"self": 2}}}}, "the same settings"),
    ],
)
def test_an_arm_that_would_not_differ_as_named_is_refused(tmp_path, settings, message):
    with pytest.raises(ValueError, match=message):
        sweep(config=SHORT, out=tmp_path, **settings)


def first_legal(turn):
    return turn.action_mask.argmax(axis=1), {"value": np.zeros(len(turn))}


def test_gae_notices_values_that_were_written_into_the_extra():
    steps = SelfPlay("american", 16, 0).collect(first_legal, 256)
    steps.extras["value"] += 10
    with pytest.raises(ValueError, match="pending_values"):
        gae(steps, steps.extras["value"])


def test_new_shares_keep_the_past():
    games = SelfPlay("tiny", 16, 0, opponents="random", past=["greedy"])
    games.set_opponents({"past": 1})
    games.collect(first_legal, 256)
    assert games.collect(first_legal, 256).against.keys() == {"past"}

"""The callbacks, schedules and loggers of Stable-Baselines3."""

import gymnasium
import numpy as np
import pandas as pd
import pytest
from own_networks import Recurrent, Remembering, Small
from safetensors.numpy import load_file
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from short_runs import resume, train
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback
from stable_baselines3.common.logger import KVWriter, Logger, configure

import rummy_agents

pytestmark = pytest.mark.usefixtures("no_pictures")


class Watcher(BaseCallback):
    def __init__(self, stop_at):
        super().__init__()
        self.stop_at, self.steps, self.games, self.rates, self.starts = stop_at, [], 0, [], 0

    def _on_training_start(self):
        self.starts += 1

    def _on_step(self):
        self.steps.append(self.num_timesteps)
        self.games += sum("episode" in info for info in self.locals["infos"])
        return self.num_timesteps < self.stop_at

    def _on_rollout_start(self):
        self.rates.append(self.model.learning_rate)


@pytest.mark.filterwarnings("ignore:Training and eval env")
@pytest.mark.parametrize("network", ["features", "cards", Small])
def test_callbacks_schedules_and_loggers_of_stable_baselines_work(tmp_path, network):
    watcher, env = Watcher(stop_at=800), gymnasium.make("rummy/robbers-v0", opponents="random")
    callbacks = [
        watcher,
        CheckpointCallback(32, tmp_path / "saved"),
        judge := MaskableEvalCallback(env, n_eval_episodes=1, eval_freq=32, verbose=0, warn=False),
    ]
    settings = {"steps": 1024, "checkpoint_every": 512, "network": network}
    run = train(
        tmp_path / "run",
        callback=callbacks,
        logger=configure(str(tmp_path), ["csv"]),
        learning_rate=lambda remaining: remaining**2 / 100,
        **settings,
    )
    assert watcher.steps == list(range(16, 801, 16)) and watcher.starts == 1 and watcher.games > 0
    assert watcher.rates == pytest.approx([left**2 / 100 for left in (1, 0.75, 0.5, 0.25)])
    assert run.steps == 768 and run.metrics()["eval_win_rate"].notna().tolist() == [
        False,
        True,
        True,
    ]
    assert np.isfinite(judge.last_mean_reward)
    saved = tmp_path / "saved" / "rl_model_512_steps.zip"
    assert rummy_agents.make(saved, "robbers", network=Small).variant == "robbers"
    assert "train/value_loss" in (tmp_path / "progress.csv").read_text()
    with pytest.raises(ValueError, match="learning_rate followed a schedule"):
        resume(run.folder)


class Once(BaseCallback):
    """Does something to the model during the second rollout."""

    def __init__(self, deed):
        super().__init__()
        self.deed = deed

    def _on_step(self):
        if self.num_timesteps == 512:
            self.deed(self.model)
        return True


@pytest.mark.parametrize("threads", [1, 2])
def test_a_callback_changes_the_opponents(tmp_path, threads):
    callback = Once(lambda model: model.get_env().set_opponents({"greedy": 1}))
    table = train(tmp_path, callback=callback, steps=1536, threads=threads).metrics()
    met = table["win_rate_vs_greedy"].notna().tolist()
    assert not any(met[:2]) and met[-1]


def in_the_optimizer(model):
    model.policy.optimizer.param_groups[0]["lr"] = 0


@pytest.mark.parametrize(
    "deed",
    [
        lambda model: setattr(model, "learning_rate", 0),
        lambda model: setattr(model, "lr_schedule", lambda remaining: 0),
        in_the_optimizer,
    ],
)
def test_a_callback_sets_the_learning_rate(tmp_path, deed):
    run = train(tmp_path, callback=Once(deed), steps=768)
    assert run.metrics()["learning_rate"].tolist()[1:] == [0, 0]
    np.testing.assert_equal(load_file(run.snapshots[0]), load_file(run.last))


def test_a_callback_sets_coefficients_and_freezes_a_layer(tmp_path):
    def deed(model):
        model.ent_coef, model.n_epochs = 0.5, 5
        model.policy.network.body.requires_grad_(False)

    def watch(batch):
        bonuses.append(batch.terms["entropy"].item())
        return {}

    bonuses = []
    run = train(tmp_path, network=Small, loss=watch, callback=Once(deed))
    assert np.count_nonzero(bonuses) == 5 * 2
    first, last = map(load_file, run.snapshots)
    same = {name for name in first if np.array_equal(first[name], last[name])}
    assert same == {"body.0.weight", "body.0.bias", "calls"}


@pytest.mark.parametrize(
    ("deed", "message"),
    [
        (lambda model: setattr(model, "batch_size", 8), "cannot set the model's batch_size"),
        (lambda model: setattr(model, "gamma", 2), "gamma must be a number from 0 to 1"),
        (lambda model: setattr(model.policy, "optimizer", None), "optimizer"),
        (lambda model: model.rollout_buffer, "has no rollout_buffer"),
        (lambda model: model.learn(5), "has no learn"),
        (lambda model: model.get_env().env_method("reset"), "and no env_method"),
        (lambda model: model.get_env().set_opponents("gredy"), "did you mean 'greedy'"),
    ],
)
def test_what_a_callback_cannot_do_raises(tmp_path, deed, message):
    with pytest.raises((AttributeError, ValueError), match=message):
        train(tmp_path, callback=Once(deed))


def test_a_model_is_saved_under_the_very_name_that_it_is_given(tmp_path):
    path = tmp_path / "models" / "model.zip"
    train(tmp_path / "run", callback=Once(lambda model: model.save(str(path))))
    assert list(path.parent.iterdir()) == [path]
    assert rummy_agents.make(path, "robbers").variant == "robbers"


def test_a_logger_gets_each_row_of_the_metrics_at_its_own_step(tmp_path):
    class Rows(KVWriter):
        def write(self, key_values, key_excluded, step=0):
            names = (key.replace("eval/", "eval_").rpartition("/")[2] for key in key_values)
            rows.append(dict(zip(names, key_values.values(), strict=True)) | {"step": step})

    rows, settings = [], {"steps": 1024, "checkpoint_every": 512}
    run = train(tmp_path, logger=Logger(None, [Rows()]), **settings)
    stored, logged = run.metrics().dropna(axis=1, how="all"), pd.DataFrame(rows)
    assert logged["step"].tolist() == stored["steps"].tolist()
    np.testing.assert_allclose(logged[stored.columns].astype(float), stored, rtol=1e-5)


@pytest.mark.filterwarnings("ignore:Training and eval env")
@pytest.mark.parametrize(("network", "history"), [(Remembering, 6), (Recurrent, 0)])
def test_sb3_evaluates_a_network_with_a_history_or_a_memory(tmp_path, network, history):
    env = gymnasium.make("rummy/robbers-v0", opponents="random", history=history, max_rounds=4)
    judge = MaskableEvalCallback(env, n_eval_episodes=2, eval_freq=16, verbose=0, warn=False)
    train(tmp_path, network=network, callback=judge, steps=256)
    assert np.isfinite(judge.last_mean_reward)

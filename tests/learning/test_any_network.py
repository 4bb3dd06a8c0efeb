"""`train` with `cards` and with a user's network, and everything that takes their checkpoints."""

import shutil
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import gymnasium  # noqa: E402
from own_networks import Faulty, Remembering, Small  # noqa: E402
from sb3_contrib import MaskablePPO  # noqa: E402
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback  # noqa: E402
from short_runs import SHORT, positions  # noqa: E402
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback  # noqa: E402
from stable_baselines3.common.logger import configure  # noqa: E402

import rummy_agents  # noqa: E402
from rummy_agents.networks import checkpoint  # noqa: E402
from rummy_env import BatchEnv  # noqa: E402
from rummy_training import (  # noqa: E402
    Run,
    TrainConfig,
    cli,
    evaluate,
    exploit,
    exploitability,
    sweep,
    tournament,
)
from rummy_training import train as train_loudly  # noqa: E402
from rummy_training.learning import loop  # noqa: E402
from rummy_training.learning.config import resolve_config  # noqa: E402

SAMPLE = Path(__file__).parents[1] / "samples" / "run-v1-cards"
TINY = SHORT | {"width": 8}
pytestmark = [
    pytest.mark.usefixtures("no_pictures"),
    pytest.mark.filterwarnings("ignore:width has no effect"),
]


def train(out, **settings):
    return train_loudly(config=TINY, out=out, progress=False, **settings)


@pytest.mark.parametrize("network", ["cards", Small])
def test_a_seed_and_a_number_of_threads_give_one_run(tmp_path, network):
    settings = {"network": network, "threads": 2, "opponents": {"self": 2, "past": 1, "random": 1}}
    runs = [train(tmp_path / str(n), seed=n // 2, **settings) for n in range(3)]
    first, again, other = (run.last.read_bytes() for run in runs)
    assert first == again != other


def test_self_play_from_rewards_alone_beats_greedy(tmp_path):
    run = train_loudly(
        "robbers", network="cards", steps=100_000, num_envs=128, batch_size=512, width=16,
        eval_games=8, out=tmp_path, progress=False,
    )  # fmt: skip
    assert run.config.opponents == {"self": 1} and run.config.imitation_steps == 0
    assert evaluate(run.last, "robbers", "greedy", games=200, workers=1).win_interval[0] > 0.35


@pytest.mark.slow
def test_self_play_from_rewards_alone_learns_double_rummy(tmp_path):
    run = train_loudly(
        "american", network="cards", steps=150_000, num_envs=128, batch_size=512, width=16,
        threads=1, eval_games=8, out=tmp_path, progress=False,
    )  # fmt: skip
    result = evaluate(run.last, "american", "greedy", games=800, workers=1)
    assert result.win_interval[0] > result.par and result.score_interval[0] > 0


def test_a_checkpoint_names_its_network_and_never_imports_it(tmp_path, capsys):
    run = train(tmp_path / "run", network=Small, network_options={"width": 5})
    with pytest.raises(ValueError, match="network own_networks:Small, and a file never imports"):
        rummy_agents.make(run.best, "robbers")
    with pytest.raises(ValueError, match="network_options"):
        rummy_agents.make(run.best, "robbers", network=Faulty)
    named = f"{run.best}@own_networks:Small"
    agents = (
        rummy_agents.make(run.best, "robbers", network=Small),
        rummy_agents.make(named, "robbers"),
    )
    observation, mask = positions()
    logits = agents[0].network(torch.tensor(observation).float(), torch.tensor(mask) > 0)[0]
    for agent in agents:
        assert np.allclose(agent.probabilities(observation, mask), logits.softmax(1), atol=1e-6)
        assert agent.act(observation, mask).tolist() == logits.argmax(1).tolist()

    entrants = {"mine": {"agent": run.best, "network": Small}, "random": "random"}
    results = tournament(
        entrants, "robbers", games=8, workers=1, progress=False, out=tmp_path / "t"
    )
    assert results.evaluation("mine").games > 0
    assert cli.main(["evaluate", "robbers", named, "--opponents", "random", "--games", "8"]) == 0
    assert "run/best" in capsys.readouterr().out


@pytest.mark.parametrize("network", ["cards", Small, "own_networks:Small"])
def test_a_broken_off_run_resumes_with_its_weights_and_optimizer(tmp_path, monkeypatch, network):
    save = loop.Trainer._save

    def dying(trainer, row):
        if row["steps"] > 256:
            raise KeyboardInterrupt
        save(trainer, row)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop.Trainer, "_save", dying)
        train(tmp_path, network=network, opponents={"self": 1, "past": 1})
    run = Run(tmp_path)
    stored = checkpoint.read(tmp_path / "resume.safetensors", "robbers", "rummy-resume")[0]
    trainer = loop.Trainer(run, run.config)
    trainer.restore()
    np.testing.assert_equal(trainer.model.policy.training_state(), stored)
    assert stored["adam.0.step"] == 2
    assert train_loudly(out=tmp_path, resume=True, progress=False).steps == 512
    assert run.metrics()["steps"].tolist() == [256, 512]


def test_a_class_that_cannot_be_imported_is_passed_again_to_resume(tmp_path):
    class Local(Small):
        pass

    train(tmp_path, network=Local, steps=256)
    with pytest.raises(ValueError, match="pass it from Python again"):
        train_loudly(out=tmp_path, resume=True, steps=512)
    assert train(tmp_path, network=Local, resume=True).steps == 512


def test_the_sample_of_a_cards_run_plays_and_resumes(tmp_path):
    run = Run(shutil.copytree(SAMPLE, tmp_path / "run"))
    details = checkpoint.read(run.best, "robbers")[1]
    assert (details["format_version"], details["network"]) == (2, "cards")
    observation, mask = positions()
    assert mask[range(32), rummy_agents.make(run.best, "robbers").act(observation, mask)].all()
    assert train_loudly(out=run.folder, resume=True, steps=512, progress=False).steps == 512


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("alone", "Faulty.forward must return two tensors"),
        ("column", r"Faulty.forward returned value of shape \(\d+, 1\), not \(\d+,\)"),
        ("narrow", r"Faulty.forward returned logits of shape \(\d+, 108\), not \(\d+, 109\)"),
        ("nan", "Faulty.forward returned NaN in logits"),
        ("infinite", "Faulty.forward returned infinity in value"),
        ("gradient", r"the gradient of Faulty.value.bias is NaN"),
    ],
)
def test_a_faulty_network_is_named_at_once(tmp_path, fault, message):
    with pytest.raises(ValueError, match=message):
        train(tmp_path / "run", network=Faulty, network_options={"fault": fault})
    assert Run(tmp_path / "run").snapshots == []
    assert (tmp_path / "run").exists() == (fault == "gradient")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"network": "card"}, "a network is features, cards"),
        ({"network": dict}, "a network is features, cards"),
        ({"network": 3}, "must be a name, a class or a module"),
        ({"network": Small, "network_options": {"depth": 1}}, r"cannot call Small\(spec"),
        ({"network": "cards", "network_options": {"dept": 1}}, "did you mean 'depth'"),
        ({"network": "cards", "network_options": {"facts": ["out"]}}, "did you mean 'outs'"),
        ({"network": "cards", "network_options": {"depth": print}}, "may hold only"),
        ({"network": "cards", "imitation_steps": 5}, "no setting of network cards"),
        ({"network": "cards", "tables": [{"players": 20}]}, "players must be"),
        ({"network": "cards", "tables": [{"opponents": "gredy"}]}, "did you mean 'greedy'"),
        ({"network": "cards", "init": "ppo"}, "needs network = features"),
        ({"late_share": 0.5}, "no setting of network features"),
        ({"tables": [{"players": 3}]}, "need a network other than features"),
    ],
)
def test_a_bad_setting_is_refused_before_anything_is_written(tmp_path, settings, message):
    with pytest.raises(ValueError, match=message):
        train(tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def test_defaults_follow_the_network_and_recipes_go_by_name():
    assert TrainConfig(variant="robbers").imitation_steps == 65_536
    assert TrainConfig(variant="robbers", network="Cards").imitation_steps == 0
    for variant in ("american", "robbers"):
        recipe = resolve_config("selfplay", variant=variant)
        assert (recipe.network, recipe.imitation_steps, recipe.init) == ("cards", 0, "")
        assert resolve_config(recipe.to_dict()) == recipe
        assert resolve_config("ppo", variant=variant).network == "features"


class Watcher(BaseCallback):
    def __init__(self, stop_at):
        super().__init__()
        self.stop_at, self.steps, self.games, self.rates, self.starts = stop_at, [], 0, [], 0

    def _on_training_start(self):
        assert isinstance(self.model, MaskablePPO)
        self.starts += 1

    def _on_step(self):
        self.steps.append(self.num_timesteps)
        self.games += sum("episode" in info for info in self.locals["infos"])
        return self.num_timesteps < self.stop_at

    def _on_rollout_start(self):
        self.rates.append(self.model.policy.optimizer.param_groups[0]["lr"])


@pytest.mark.filterwarnings("ignore:Training and eval env")
@pytest.mark.parametrize("network", ["features", "cards", Small])
def test_callbacks_schedules_and_loggers_of_stable_baselines_work(tmp_path, network):
    watcher, env = Watcher(stop_at=800), gymnasium.make("rummy/robbers-v0", opponents="random")
    callbacks = [
        watcher,
        CheckpointCallback(32, tmp_path / "saved"),
        judge := MaskableEvalCallback(env, n_eval_episodes=1, eval_freq=32, verbose=0, warn=False),
    ]
    settings = {"steps": 1024, "checkpoint_every": 512, "imitation_steps": 0, "network": network}
    run = train(
        tmp_path / "run",
        callback=callbacks,
        logger=configure(str(tmp_path), ["csv"]),
        learning_rate=lambda remaining: remaining**2 / 100,
        **settings,
    )
    assert watcher.steps == list(range(16, 801, 16)) and watcher.starts == 1 and watcher.games > 0
    assert watcher.rates[1:] == pytest.approx([0.01, 0.75**2 / 100, 0.5**2 / 100])
    assert run.steps == 768 and run.metrics()["eval_win_rate"].notna().tolist() == [
        False,
        True,
        True,
    ]
    assert np.isfinite(judge.last_mean_reward)
    saved = tmp_path / "saved" / "rl_model_512_steps.safetensors"
    assert rummy_agents.make(saved, "robbers", network=Small).variant == "robbers"
    assert "train/value_loss" in (tmp_path / "progress.csv").read_text()
    with pytest.raises(ValueError, match="learning_rate followed a schedule"):
        train_loudly(out=run.folder, resume=True)


@pytest.mark.parametrize(
    "settings",
    [{"network": Remembering}, {"network": "cards", "network_options": {"history": 32}}],
    ids=["own", "cards"],
)
def test_a_network_that_asks_for_the_history_gets_it_in_training_and_in_play(tmp_path, settings):
    tables = [{"players": 2}, {"players": 5}]
    run = train(tmp_path, variant="robbers", discard_pile=True, tables=tables, **settings)
    agent = rummy_agents.make(run.last, "robbers", network=Remembering)
    batch = BatchEnv("robbers", 8, seed=0, history=64, discard_pile=True)
    out = batch.reset()
    for _ in range(30):
        out = batch.step(out.action_mask.shape[1] - 1 - out.action_mask[:, ::-1].argmax(axis=1))
    context = batch.context()
    seen = agent.probabilities(out.observation, out.action_mask, context)
    context.history[:] = 0
    assert not np.array_equal(seen, agent.probabilities(out.observation, out.action_mask, context))
    with pytest.raises(ValueError, match="needs a context"):
        agent.act(out.observation, out.action_mask)
    values = agent.estimate_value(out.observation, out.action_mask, context)
    assert values.shape == (8,) and values.std() > 0


@pytest.mark.parametrize("network", ["cards", Small])
def test_exploit_and_sweep_take_any_network(tmp_path, network):
    target = train(tmp_path / "target", network=network, steps=256).last
    config = TINY | {"learning_rate": 0, "steps": 256, "tables": [{"opponents": "random"}]}
    named = target if network == "cards" else f"{target}@own_networks:Small"
    response = exploit(named, config=config, games=8, out=tmp_path / "x", progress=False).run
    weights = (checkpoint.read(path, "robbers")[0] for path in (target, response.last))
    np.testing.assert_equal(*weights)
    assert response.config.all_opponents() == [str(named)]
    other = exploit(
        "ppo", config=config, network=network, games=8, out=tmp_path / "y", progress=False
    )
    assert other.run.config.init == ""

    found = sweep(
        config=config, network=network, seeds=[0, 1], games=8, workers=1, out=tmp_path / "s",
        progress=False,
    )  # fmt: skip
    assert [run.steps for run in found.runs.values()] == [256, 256]


def test_a_run_of_tiny_rummy_measures_nash_conv_and_keeps_the_least_exploitable(tmp_path):
    settings = {"num_envs": 64, "steps": 4096, "checkpoint_every": 2048, "eval_games": 8}
    logger = configure(str(tmp_path), ["csv"])
    run = train_loudly("tiny", out=tmp_path / "run", logger=logger, progress=False, **settings)
    found = run.metrics()["nash_conv"].tolist()
    assert run.config.network == "planes" and 3 > found[0] > found[1]
    assert exploitability(run.best, "tiny").nash_conv == pytest.approx(found[1], rel=1e-4)
    assert "eval/nash_conv" in (tmp_path / "progress.csv").read_text()

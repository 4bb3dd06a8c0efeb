"""Short runs learn: from rewards, from a teacher, and against a frozen agent."""

import numpy as np
import pytest
from own_networks import Recurrent, Remembering
from short_runs import SHORT, positions, train

import rummy_agents
import rummy_training
from rummy_agents import Search
from rummy_training import Run, cli, evaluate, exploit, exploitability

pytestmark = pytest.mark.usefixtures("no_pictures")
QUIET = {"num_envs": 128, "threads": 1, "eval_games": 8, "progress": False}


def test_self_play_from_rewards_alone_beats_greedy_in_robbers(tmp_path):
    settings = {"steps": 100_000, "width": 16, "late_share": 0, "kl_coef": 0.15, "n_epochs": 1}
    run = rummy_training.train("robbers", out=tmp_path, **settings, **QUIET)
    assert evaluate(run.best, "robbers", "greedy", games=200).win_interval[0] > 0.35


@pytest.mark.slow
@pytest.mark.parametrize("network", ["cards", "features"])
def test_self_play_from_rewards_alone_learns_double_rummy(tmp_path, network):
    settings = {"network": network, "steps": 150_000, "width": 16}
    run = rummy_training.train("american", out=tmp_path, **settings, **QUIET)
    result = evaluate(run.best, "american", "greedy", games=800)
    assert result.win_interval[0] > result.par and result.score_interval[0] > 0


def test_a_run_of_tiny_rummy_mixes_its_moves_and_keeps_the_least_exploitable(tmp_path):
    settings = {"steps": 4096, "checkpoint_every": 2048}
    run = rummy_training.train("tiny", out=tmp_path, **settings, **QUIET)
    found = run.metrics()["nash_conv"].dropna().tolist()
    assert 3 > found[0] > found[1]
    assert exploitability(run.best, "tiny").nash_conv == pytest.approx(found[1], rel=1e-4)
    observation, mask = (rows[:1].repeat(200, axis=0) for rows in positions("tiny"))
    assert len(set(rummy_agents.make(run.best, "tiny").act(observation, mask))) > 1


class Undecided:
    """Draws with a probability of 0.8 whenever it has another move, but `act` always draws."""

    history_length = 40

    def act(self, observation, action_mask, context):
        return self.probabilities(observation, action_mask, context).argmax(axis=1)

    def probabilities(self, observation, action_mask, context):
        assert context.history.shape[1] == 40
        odds = (action_mask != 0).astype(float)
        odds[:, 0] *= np.maximum(4 * odds[:, 1:].sum(axis=1), 1)
        return odds / odds.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("network", ["cards", "planes", Remembering, Recurrent])
def test_any_network_learns_the_soft_targets_of_a_teacher(tmp_path, network):
    def watch(batch):
        rows = batch.action_mask[:, 0]
        draws.append(batch.log_probs[rows, 0].exp().mean().item())
        played.append((batch.action[rows] == 0).float().mean().item())
        return {}

    draws, played = [], []
    settings = {"steps": 4096, "checkpoint_every": 4096, "learning_rate": 0.03, "n_epochs": 2}
    settings |= {"variant": "american", "teacher": Undecided(), "imitation_smoothing": 0}
    train(tmp_path, network=network, loss=watch, **settings)
    assert draws[-1] == pytest.approx(0.8, abs=0.05)
    assert played[-1] < 0.95  # The learner plays, and the teacher only advises.


def test_imitating_heuristic_teaches_features_double_rummy(tmp_path):
    settings = {"steps": 16_384, "imitation_steps": 16_384, "batch_size": 256}
    run = rummy_training.train("american", network="features", out=tmp_path, **settings, **QUIET)
    assert evaluate(run.best, "american", "random", games=100).win_interval[0] > 0.5


def test_a_search_teaches(tmp_path):
    teacher = Search("american", policy="greedy", budget=4)
    settings = {"num_envs": 16, "n_steps": 16, "steps": 1024, "batch_size": 32, "teacher": teacher}
    learner, idler = (
        train(tmp_path / str(rate), variant="american", learning_rate=rate, **settings).metrics()
        for rate in (0.02, 0)
    )
    assert learner["imitation_loss"].iloc[-1] < 0.9 * idler["imitation_loss"].iloc[-1]


def test_exploit_starts_from_a_checkpoint_and_reports_the_gain(tmp_path):
    target, config = train(tmp_path / "target", width=8).last, SHORT | {"learning_rate": 0}
    result = exploit(
        target, config=config, games=40, max_rounds=100, out=tmp_path / "run", progress=False
    )
    assert result.run.config.opponents == {str(target): 1} and result.run.config.kl_coef < 0.01
    assert result.gain == pytest.approx(0)  # An unchanged copy of the target is exactly at par.
    assert "gains +0.0 [" in str(result)


def test_exploit_finds_the_weakness_of_a_mixture(tmp_path):
    settings = {"batch_size": 128, "steps": 8192, "teacher": "greedy", **QUIET}
    result = exploit({"random": 19, "greedy": 1}, "american", games=40, out=tmp_path, **settings)
    assert 0 < result.gain_interval[0] <= result.gain == result.evaluation.win_rate - 0.25
    assert "random (95%) and greedy (5%)" in str(result)


def test_the_quick_demo_trains_and_ranks_both_games(tmp_path, capsys):
    assert cli.main(["demo", "--quick", "--out", str(tmp_path)]) == 0
    shown = capsys.readouterr().out
    assert all(shown.count(name) >= 2 for name in ("fresh", "heuristic", "greedy", "random"))
    for game in ("american", "robbers"):
        config, usual = Run(tmp_path / game).config, rummy_training.TrainConfig(variant=game)
        assert (config.opponents, config.kl_coef) == (usual.opponents, usual.kl_coef)

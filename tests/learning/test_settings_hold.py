"""A run does what its settings say, keeps what it has made, and logs what it stores."""

import json
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import torch
from own_networks import Recurrent, Remembering, Small
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from short_runs import contents, resume, train
from stable_baselines3.common.logger import KVWriter, Logger

import rummy_agents
from rummy_env import spec
from rummy_training import Run

pytestmark = pytest.mark.usefixtures("no_pictures")
SAMPLES = Path(__file__).parents[1] / "samples"
(PLAYERS,) = (field.start for field in spec("robbers").fields if field.name == "players")


def players_met(out, **settings):
    """How many decisions the network made at each number of players."""

    class Counting(Small):
        def forward(self, observation, action_mask):
            if not torch.is_grad_enabled() and self.logits.weight.requires_grad:
                met.extend(observation[:, PLAYERS].tolist())
            return super().forward(observation, action_mask)

    met = []
    train(out, network=Counting, players=9, hand_size=11, eval_games=18, **settings)
    return Counter(players for players in met if players != 9)


def test_equal_tables_get_equal_shares_however_few_games_a_thread_has(tmp_path):
    tables = [{"players": players} for players in range(2, 7)]
    met = players_met(tmp_path, tables=tables, num_envs=8, threads=4, steps=1024, n_steps=128)
    assert sorted(met) == [2, 3, 4, 5, 6] and max(met.values()) < 2 * min(met.values())


def test_a_small_share_is_neither_lost_nor_rounded_up(tmp_path):
    tables = [{"players": 3, "share": 200}, {"players": 2, "share": 1}]
    met = players_met(tmp_path, tables=tables, num_envs=16, steps=4096, n_steps=256)
    assert 100 < met[3] / met[2] < 400


def test_an_opponent_keeps_its_seats_and_its_rules_across_checkpoints(tmp_path):
    class Keeper:
        def __init__(self, players):
            self.players = players

        def act(self, observation, action_mask, context):
            assert set(observation[:, PLAYERS]) == {self.players}
            for key in context.key.tolist():
                keepers[key].add(self)
            return action_mask.argmax(axis=1)

    keepers, tables = defaultdict(set), [{"players": 3}, {"players": 6}]
    opponents = {Keeper: 2, "past": 1, "self": 1}
    train(tmp_path, network="cards", tables=tables, opponents=opponents, steps=1024, max_rounds=20)
    assert len(keepers) > 10 and max(map(len, keepers.values())) == 1


@pytest.mark.parametrize(
    "settings",
    [
        {"network": "cards", "teacher": "heuristic"},
        {"network": Small, "teacher": "heuristic"},
        {"network": "features", "kl_coef": lambda remaining: 0.15 * remaining},
        {"network": "features", "pipeline": True},
    ],
)
def test_a_setting_of_another_learner_is_refused(tmp_path, settings):
    with pytest.raises(ValueError, match="is no setting of network"):
        train(tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"network": Small, "width": 5}, "width"),
        ({"network": "features", "threads": 2}, "threads"),
        ({"network": "cards", "late_stock": 2}, "late_stock"),
    ],
)
def test_a_setting_without_effect_gets_a_warning(tmp_path, settings, name):
    with pytest.warns(UserWarning, match=f"{name} has no effect"):
        train(tmp_path, steps=256, **settings)


@pytest.fixture(params=["run-v1", "run-v1-cards", "run-v1-hooks"])
def sample(request, tmp_path):
    return Run(shutil.copytree(SAMPLES / request.param, tmp_path / "run"))


def test_a_stored_run_plays_and_resumes(sample):
    assert rummy_agents.make(sample.best, "robbers").variant == "robbers"
    assert resume(sample.folder, steps=512).metrics()["steps"].tolist() == [256, 512]


def test_a_run_of_one_snapshot_without_its_resume_state_is_not_started_again(sample):
    (sample.folder / "resume.safetensors").unlink()
    before = contents(sample.folder)
    with pytest.raises(ValueError, match=r"resume\.safetensors is missing"):
        resume(sample.folder, steps=512)
    assert contents(sample.folder) == before


def test_a_flipped_bit_in_the_steps_of_a_resume_state_is_refused(sample):
    path = sample.folder / "resume.safetensors"
    path.write_bytes(path.read_bytes().replace(b'steps\\": 256', b'steps\\": 216'))
    with pytest.raises(ValueError, match=r"resume\.safetensors is damaged"):
        resume(sample.folder, steps=512)


def test_any_change_to_the_metadata_or_to_a_tensors_name_is_refused(tmp_path):
    best = train(tmp_path, network="cards", steps=256).best
    tensors = safetensors.numpy.load_file(best)
    with safetensors.safe_open(best, "numpy") as file:
        metadata = json.loads(file.metadata()["rummy"])
    renamed = {name.replace("value", "valud"): tensor for name, tensor in tensors.items()}
    changes = [{key: 1} for key in ("steps", "seed", "eval_win_rate", "rules", "network_options")]
    for stored, change in [(renamed, {}), *((tensors, change) for change in changes)]:
        safetensors.numpy.save_file(stored, best, {"rummy": json.dumps(metadata | change)})
        with pytest.raises(ValueError, match="metadata does not match its checksum"):
            rummy_agents.make(best, "robbers")


def test_an_old_resume_state_does_not_replace_later_snapshots(tmp_path):
    state = train(tmp_path, network="cards", steps=256).folder / "resume.safetensors"
    old = state.read_bytes()
    resume(tmp_path, steps=768)
    state.write_bytes(old)
    with pytest.raises(ValueError, match="would replace the later snapshots"):
        resume(tmp_path, steps=1024)


def test_a_failed_evaluation_leaves_the_weights_and_is_made_up_on_resuming(tmp_path):
    class Flaky:
        broken = True

        def act(self, observation, action_mask):
            assert not self.broken
            return action_mask.argmax(axis=1)

    with pytest.raises(Exception, match="AssertionError"):
        train(tmp_path, network="cards", eval_opponent=Flaky)
    assert rummy_agents.make(Run(tmp_path).last, "robbers").variant == "robbers"
    Flaky.broken = False
    table = resume(tmp_path, eval_opponent=Flaky).metrics().dropna(subset="eval_win_rate")
    assert table["steps"].tolist() == [256, 512] and Run(tmp_path).best.exists()


def test_a_metrics_file_that_is_open_elsewhere_stops_nothing_and_loses_no_row(
    tmp_path, monkeypatch
):
    def as_on_windows(draft, target):
        if Path(target).name == "metrics.csv":
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    replace = Path.replace
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="open in another program"):
        patch.setattr(Path, "replace", as_on_windows)
        assert train(tmp_path, network="cards").steps == 512
    table = resume(tmp_path).metrics().dropna(subset="eval_win_rate")
    assert table["steps"].tolist() == [256, 512]


def test_a_folder_with_only_a_file_managers_litter_counts_as_empty(tmp_path):
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    assert train(tmp_path, network="cards", steps=256).steps == 256


@pytest.mark.parametrize("network", ["features", "cards"])
def test_a_logger_gets_each_row_of_the_metrics_at_its_own_step(tmp_path, network):
    class Rows(KVWriter):
        def write(self, key_values, key_excluded, step=0):
            names = (key.replace("eval/", "eval_").rpartition("/")[2] for key in key_values)
            rows.append(dict(zip(names, key_values.values(), strict=True)) | {"step": step})

    rows, settings = [], {"steps": 1024, "checkpoint_every": 512, "imitation_steps": 0}
    run = train(tmp_path, network=network, logger=Logger(None, [Rows()]), **settings)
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

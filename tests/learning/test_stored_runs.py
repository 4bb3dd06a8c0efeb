"""The run folders of earlier releases, and of this one."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from short_runs import contents, resume
from stable_baselines3.common.callbacks import BaseCallback

import rummy_agents
from rummy_training import Run

pytestmark = pytest.mark.usefixtures("no_pictures")
SAMPLES = Path(__file__).parents[1] / "samples"
SAMPLE = SAMPLES / "run-v1"


@pytest.fixture(params=["run-v1", "run-v1-oracle", "run-v1-cards", "run-v1-hooks", "run-v2"])
def sample(request, tmp_path):
    return Run(shutil.copytree(SAMPLES / request.param, tmp_path / "run"))


class Frozen(BaseCallback):
    def _on_step(self):
        self.model.learning_rate = 0
        return True


def test_a_stored_run_plays_and_resumes_with_its_settings_weights_and_optimizer(sample):
    config, before = sample.config, load_file(sample.folder / "resume.safetensors")
    assert rummy_agents.make(sample.best, "robbers").variant == "robbers"
    resume(sample.folder, steps=512, callback=Frozen())
    assert sample.config == config.replace(steps=512)
    np.testing.assert_equal(*map(load_file, sample.snapshots))
    after = load_file(sample.folder / "resume.safetensors")
    assert after["adam.0.step"] == 2 * before["adam.0.step"]
    longer = resume(sample.folder, steps=768, callback=Frozen())
    assert longer.metrics()["steps"].tolist() == [256, 512, 768]


def test_a_config_of_the_first_release_means_features_without_a_kl_penalty():
    config = Run(SAMPLE).config
    assert (config.network, config.kl_coef, config.late_share) == ("features", 0, 0)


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


def test_a_cut_config_of_the_first_release_is_refused_too(tmp_path):
    whole = (SAMPLE / "config.toml").read_text()
    for size in range(len(whole)):
        (tmp_path / "config.toml").write_text(whole[:size])
        with pytest.raises(ValueError, match="cut short"):
            Run(tmp_path).config  # noqa: B018

"""The scripts in examples/, on a few steps."""

import runpy
from pathlib import Path

import pytest
import torch

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_maskable_ppo_trains_and_evaluates(capsys):
    model = runpy.run_path(str(EXAMPLES / "maskable_ppo.py"))["main"](steps=512, games=3)
    assert model.num_timesteps == 512 and model.ep_info_buffer
    assert "over 3 games" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore:PettingZoo")
def test_torchrl_updates_its_policy_from_wins_and_losses():
    example = runpy.run_path(str(EXAMPLES / "torchrl_self_play.py"))
    fresh, trained = (example["main"](rounds=rounds, games=2) for rounds in (0, 1))
    for before, after in zip(fresh.parameters(), trained.parameters(), strict=True):
        assert after.isfinite().all() and not torch.equal(before, after)

    env = example["make_env"]()
    rows = example["play"](env, trained)
    moves = [(env.game.rewards[seat], action) for seat, action in env.game.history]
    assert moves == list(zip(rows["value_target"][:, 0], rows["action"], strict=True))
    assert {reward for reward, _ in moves} == {-1, 1}


@pytest.mark.slow
def test_the_self_play_loop_is_short_and_learns():
    path = EXAMPLES / "self_play.py"
    assert len(path.read_text("utf-8").splitlines()) < 200
    before, after = runpy.run_path(str(path))["main"](rounds=8)
    # Over ten seeds: 0.25 to 0.39 before, 0.49 to 0.56 after. Par is 0.5.
    assert after > max(before + 0.1, 0.45)


@pytest.mark.slow
def test_tianshou_learns_from_legal_moves_and_sees_wins_and_losses(capsys):
    main = runpy.run_path(str(EXAMPLES / "tianshou_dqn.py"))["main"]
    (early, _), (trained, buffer) = (main(steps=steps, games=2) for steps in (80, 800))
    for before, after in zip(early.model.parameters(), trained.model.parameters(), strict=True):
        assert after.isfinite().all() and not torch.equal(before, after)
    rows, _ = buffer.sample(0)
    assert len(rows) >= 800 and rows.obs.mask[range(len(rows)), rows.act].all()
    assert rows.obs.mask.mean() < 0.5 and set(rows.rew[rows.done]) == {-1, 1}
    assert "over 2 games" in capsys.readouterr().out

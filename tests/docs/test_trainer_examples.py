"""The scripts in examples/, on a few steps."""

import ast
import re
import runpy
from pathlib import Path

import pytest
import torch

from rummy_training import exploitability

EXAMPLES = Path(__file__).parents[2] / "examples"
ALGORITHMS = ["ppo", "mirror_descent", "deep_monte_carlo", "nfsp"]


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


def learned(name, variant, steps, **settings):
    """The measures of an algorithm's network before and after."""
    harness, path = runpy.run_path(str(EXAMPLES / "harness.py")), EXAMPLES / f"{name}.py"
    assert len(path.read_text("utf-8").splitlines()) <= 120
    train, network = runpy.run_path(str(path))["train"], harness["new_network"](variant, 0)
    return harness["run"](train, network, variant, steps, points=1, **settings)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_reference_algorithm_lowers_its_exploitability(name):
    before, after = learned(name, "tiny", 98_304)
    assert before["nash_conv_likeliest"] > 2 and after["nash_conv_likeliest"] < 1.0


@pytest.mark.slow
@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_reference_algorithm_learns_double_rummy(name):
    before, after = learned(name, "american", 250_000)
    floor = 0.3 if name in ("ppo", "mirror_descent") else 0.15  # Par is 0.25.
    assert before["win_rate"] < 0.03 and after["win_rate"] > floor


def test_the_hooks_that_were_measured_are_those_of_the_manual():
    def definitions(code):
        tree = ast.parse(code)
        for node in ast.walk(tree):
            node.annotation = node.returns = None
        named = (ast.ClassDef, ast.FunctionDef)
        return {node.name: ast.unparse(node) for node in tree.body if isinstance(node, named)}

    page = (EXAMPLES.parent / "docs" / "algorithms.md").read_text("utf-8")
    shown = definitions("".join(re.findall(r"(?s)```python\n(.*?)```", page)))
    measured = definitions((EXAMPLES / "hooks.py").read_text("utf-8"))
    assert len(measured) == 6 and measured.items() <= shown.items()


@pytest.mark.slow
def test_tianshou_learns_from_legal_moves_and_sees_wins_and_losses(capsys):
    main = runpy.run_path(str(EXAMPLES / "tianshou_dqn.py"))["main"]
    (early, _), (trained, buffer) = (main(steps=steps, games=2) for steps in (80, 2400))
    for before, after in zip(early.model.parameters(), trained.model.parameters(), strict=True):
        assert after.isfinite().all() and not torch.equal(before, after)
    rows, _ = buffer.sample(0)
    assert len(rows) >= 2400 and rows.obs.mask[range(len(rows)), rows.act].all()
    assert rows.obs.mask.mean() < 0.5 and set(rows.rew[rows.done]) == {-1, 1}
    assert "over 2 games" in capsys.readouterr().out


@pytest.mark.slow
def test_psro_grows_a_round_robin_and_plays_its_nash_mixture(tmp_path):
    psro = runpy.run_path(str(EXAMPLES / "psro.py"))["psro"]
    *_, (results, mixture) = psro("tiny", tmp_path, rounds=2, steps=16_384, games=400)
    assert set(results.ranking) == {"random", "response-1", "response-2"}
    assert "random" not in mixture and sum(mixture.values()) == pytest.approx(1, abs=0.01)
    assert exploitability(mixture, "tiny").nash_conv < exploitability("random", "tiny").nash_conv

from pathlib import Path

import pytest

from rummy_training.learning import league
from rummy_training.learning.config import TrainConfig, resolve_config

ROOT = Path(__file__).parents[2]


def test_later_sources_win_and_rule_options_may_stand_anywhere(tmp_path):
    path = tmp_path / "run.toml"
    path.write_bytes(
        b'\xef\xbb\xbfvariant = "Robbers"\r\nsteps = 2e6\r\nseed = 1\r\njokers = 4\r\n'
        b"[rules]\r\nplayers = 3\r\n[opponents]\r\ngreedy = 2\r\n"
    )
    config = resolve_config(path, seed=5, players=2)
    assert (config.variant, config.steps, config.seed) == ("robbers", 2_000_000, 5)
    assert type(config.steps) is int
    assert (config.rules["players"], config.rules["jokers"]) == (2, 4)
    assert config.opponents == {"greedy": 2.0}
    assert resolve_config(config.to_dict()) == config


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learning_rat": 1}, "unknown setting 'learning_rat': did you mean 'learning_rate'"),
        ({"player": 4}, "did you mean 'players'"),
        ({"rules": {"player": 4}}, "players"),
        ({"players": 30}, "players"),
        ({"steps": 0}, "steps must be a whole number from 1 to"),
        ({"steps": 1.5}, "steps must be a whole number"),
        ({"steps": True}, "steps must be a whole number"),
        ({"gamma": float("nan")}, "gamma must be a number from 0 to 1"),
        ({"gamma": "high"}, "gamma must be a number"),
        ({"oracle_critic": 1}, "oracle_critic must be true or false"),
        ({"opponents": {"self": 0}}, "a share above 0"),
        ({"opponents": {"self": -1}}, "the share of self"),
        ({"opponents": 3}, "opponents must be a table"),
        ({"device": "gpu"}, "device must be auto, cpu"),
        ({"num_envs": 65_536, "n_steps": 4096}, "num_envs x n_steps"),
        ({"num_envs": 3, "n_steps": 3, "batch_size": 4}, "minibatch of one step"),
        ({"steps": 10**11, "checkpoint_every": 1}, "raise checkpoint_every"),
        ({"eval_games": 10, "players": 8}, "at least 16 games"),
        ({"config_version": 2}, "config_version is 2"),
        ({"config_version": "1"}, "config_version is '1'"),
    ],
)
def test_a_bad_setting_is_refused_by_name(settings, message):
    with pytest.raises(ValueError, match=message):
        resolve_config(variant="american", **settings)


def test_the_game_must_be_named():
    with pytest.raises(ValueError, match="name the game"):
        resolve_config(steps=10)


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_the_shipped_recipes_are_valid(variant):
    assert resolve_config(ROOT / "training" / "configs" / f"{variant}.toml").variant == variant


def test_stages_end_at_checkpoints_and_at_each_change_of_phase():
    config = TrainConfig(
        variant="american",
        opponents={"self": 1},
        num_envs=5,
        n_steps=2,
        steps=115,
        checkpoint_every=50,
        imitation_steps=15,
        curriculum_steps=40,
    )
    stages = [(s.end, s.imitating, *s.opponents) for s in league.plan(config)]
    assert stages == [
        (20, True, "self"),
        (40, False, "random"),
        (50, False, "greedy"),
        (60, False, "greedy"),
        (100, False, "self"),
        (120, False, "self"),
    ]
    assert league.plan(config, done=50) == league.plan(config)[3:]

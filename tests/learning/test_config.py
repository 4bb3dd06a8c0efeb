"""The settings of a run: their defaults, their sources, and what is refused."""

import pytest
from own_networks import Small, doubled

from rummy_training import TrainConfig, cli
from rummy_training.learning import stages
from rummy_training.learning.config import MAX_STEPS
from rummy_training.learning.sources import recipes, resolve_config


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
        ({"opponents": 3}, "opponents: 3 is not an agent"),
        ({"device": "gpu"}, "device must be auto, cpu"),
        ({"num_envs": 65_536, "n_steps": 4096}, "num_envs x n_steps"),
        ({"steps": 10**11, "checkpoint_every": 1}, "raise checkpoint_every"),
        ({"eval_games": 10, "players": 8}, "at least 16 games"),
        ({"config_version": 3}, "config_version is 3"),
        ({"pipeline": True}, "unknown setting 'pipeline'"),
        ({"network": "card"}, "did you mean 'cards'"),
        ({"network": 3}, "network must be a name, a torch module or its class"),
        ({"network_options": {"depth": print}}, "network_options: it may hold only"),
        ({"loss": "entropy"}, "loss: a hook is a function"),
        ({"reward": doubled, "reward_function": doubled}, "give only one"),
        ({"tables": [{"players": 20}]}, "players must be"),
        ({"network": Small, "width": 5}, "width would have no effect"),
        ({"width": 5, "network_options": {"width": 6}}, "width would have no effect"),
        ({"late_stock": 5}, "late_stock would have no effect"),
        ({"imitation_smoothing": 0.5}, "imitation_smoothing would have no effect"),
        ({"opponents": "greedy", "tables": [{"opponents": "self"}]}, "opponents would have no"),
        ({"config_version": "1"}, "config_version is '1'"),
    ],
)
def test_a_bad_setting_is_refused_by_name(settings, message):
    with pytest.raises(ValueError, match=message):
        resolve_config(variant="american", **settings)


def test_the_game_must_be_named():
    with pytest.raises(ValueError, match="name the game"):
        resolve_config(steps=10)


@pytest.mark.parametrize(
    ("variant", "default"), [("american", "cards"), ("robbers", "cards"), ("tiny", "planes")]
)
def test_a_game_has_one_set_of_defaults_for_every_network(variant, default):
    usual = TrainConfig(variant=variant)
    assert (usual.network, usual.imitation_steps) == (default, 0)
    for network in ("features", "cards", "planes", Small):
        other = TrainConfig(variant=variant, network=network)
        assert {name for name, value in other if value != getattr(usual, name)} <= {"network"}


@pytest.mark.parametrize(
    ("settings", "teacher", "steps"),
    [
        ({"teacher": "greedy", "steps": 900}, "greedy", MAX_STEPS),
        ({"teacher": "greedy", "imitation_steps": 7}, "greedy", 7),
        ({"imitation_steps": 7}, "heuristic", 7),
    ],
)
def test_a_teacher_or_imitation_steps_alone_is_enough(settings, teacher, steps):
    for earlier in (None, TrainConfig(variant="robbers")):
        config = resolve_config(earlier, variant="robbers", **settings)
        assert (config.teacher.text, config.imitation_steps) == (teacher, steps)


@pytest.mark.parametrize("variant", ["american", "robbers", "tiny"])
def test_every_recipe_is_valid_and_goes_by_name(variant):
    assert recipes(variant)
    for name in recipes(variant):
        recipe = resolve_config(name, variant=variant)
        assert recipe.variant == variant and resolve_config(recipe.to_dict()) == recipe
    with pytest.raises(ValueError, match=f"quik is no file, and no recipe of {variant}"):
        resolve_config("quik", variant=variant)


@pytest.mark.parametrize(("init", "network"), [("selfplay", "cards"), ("ppo", "features")])
def test_init_brings_its_network_and_its_width(init, network):
    for given in ({}, {"network": network}):
        config = resolve_config(variant="robbers", init=init, **given)
        assert (config.network, config.width) == (network, 48)


def test_a_file_of_version_1_means_what_it_meant(tmp_path):
    path = tmp_path / "old.toml"
    path.write_text('config_version = 1\nvariant = "robbers"\npipeline = true\n')
    old, cards = resolve_config(path), resolve_config(path, network="cards")
    assert (old.network, old.imitation_steps, old.kl_coef) == ("features", 65_536, 0)
    assert (cards.opponents, cards.n_steps, cards.late_share) == ({"self": 1}, 32, 0)
    path.write_text('variant = "robbers"\npipeline = true\n')
    assert resolve_config(path) == TrainConfig(variant="robbers")


def test_every_setting_has_a_description_and_a_flag(capsys):
    with pytest.raises(SystemExit):
        cli.main(["train", "--help"])
    shown = " ".join(capsys.readouterr().out.split())
    for name, field in TrainConfig.model_fields.items():
        assert field.description
        assert name in ("variant", "rules", "scheduled") or f"--{name.replace('_', '-')}" in shown
    assert "0.97 in robbers" in shown


def test_stages_end_at_checkpoints_and_at_each_change_of_phase():
    config = TrainConfig(
        variant="american",
        num_envs=5,
        n_steps=2,
        steps=115,
        checkpoint_every=50,
        imitation_steps=15,
        curriculum_steps=40,
    )
    assert [(x.end, x.imitating, x.lesson) for x in stages.plan(config)] == [
        (20, True, None),
        (40, False, "random"),
        (50, False, "greedy"),
        (60, False, "greedy"),
        (100, False, None),
        (120, False, None),
    ]
    assert stages.plan(config, done=50) == stages.plan(config)[3:]

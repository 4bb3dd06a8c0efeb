"""What import-linter cannot see: private names, games' names, and the released import paths."""

import ast
import pkgutil
from pathlib import Path

import numpy as np
import pytest

import rummy_agents
import rummy_env
import rummy_training
from rummy_env.rules import VARIANTS

RELEASED = """
    rummy_env:BatchEnv,Card,Game,IllegalAction,Meld,Record,best_play,env,find_melds,spec,render
    rummy_env.aec:RummyEnv,env rummy_env.batch:BatchEnv,BatchStep,Outcomes rummy_env.gym:SeatEnv
    rummy_env.cards:Card,parse_cards rummy_env.game:Game,IllegalAction rummy_env.records:Record
    rummy_env.melds:FoundMelds,Meld,find_melds rummy_env.rules:VARIANTS,resolve_options
    rummy_env.spaces:Section,Spec,spec rummy_env.render:to_gif,to_html,to_rgb,to_svg,to_text
    rummy_agents:NAMES,Agent,make rummy_agents.agent:Agent rummy_agents.sb3:SB3Agent
    rummy_agents.networks.features:encode,sizes rummy_training.vec_env:SeatVecEnv
    rummy_training:AgentError,Evaluation,Results,Run,TrainConfig,demo,evaluate,exploit,sweep
    rummy_training:tournament,train rummy_training.learning:Run,TrainConfig,demo,exploit,train
"""


def sources():
    for package in (rummy_env, rummy_agents, rummy_training):
        root = Path(package.__file__).parent
        for path in root.rglob("[!.]*.py"):
            yield root.name, path.relative_to(root), ast.walk(ast.parse(path.read_text("utf-8")))


def test_no_package_imports_anothers_private_module_or_name():
    """The helpers in `rummy_env._util` are hidden from users, and shared by all three."""
    found = []
    for package, path, nodes in sources():
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    name = f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".")
                    if name.startswith("rummy_") and not name.startswith(package) and "._" in name:
                        found.append((path, name))
    assert [(p, name) for p, name in found if "._" in name.removeprefix("rummy_env._util")] == []


def test_no_shared_file_branches_on_a_game():
    found = [
        (path, node.lineno)
        for _, path, nodes in sources()
        if path.parts[0] not in VARIANTS
        for node in nodes
        if isinstance(node, ast.Compare | ast.MatchValue)
        and any(getattr(part, "value", None) in VARIANTS for part in ast.walk(node))
    ]
    assert found == []


@pytest.mark.parametrize("group", RELEASED.split())
def test_released_names_are_where_they_were(group):
    module, names = group.split(":")
    for name in names.split(","):
        assert pkgutil.resolve_name(f"{module}:{name}") is not None


@pytest.mark.parametrize(
    "names", [("_choose", "_probabilities"), ("choose_actions", "action_probabilities")]
)
@pytest.mark.parametrize("parent", ["base", "random"])
def test_a_subclass_may_use_the_old_or_the_new_method_names(names, parent):
    base = rummy_agents.Agent if parent == "base" else type(rummy_agents.make("random", "american"))
    methods = {names[0]: lambda _, o, m: np.ones(len(m), int), names[1]: lambda _, o, m: m * 0.25}
    agent, game = type("Mine", (base,), methods)("american"), rummy_env.Game("american", seed=0)
    seen = game.observation(), game.action_mask()
    assert [agent.act(*seen) for _ in range(9)] == [1] * 9
    assert agent.probabilities(*seen)[:3].tolist() == [0.25, 0.25, 0]

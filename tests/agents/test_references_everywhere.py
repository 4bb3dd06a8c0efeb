"""Every kind of reference, in every place that takes an agent."""

import io
import json
import sys
from dataclasses import dataclass, field
from pathlib import Path

import gymnasium
import pytest

import rummy_agents
from arena_kit.agents import Dice
from rummy_env import Game, Record
from rummy_env.gym import SeatEnv
from rummy_training import SelfPlay, Sweep, evaluate, exploit, gauntlet, sweep, tournament, train
from rummy_training.cli import main

pytest.importorskip("sb3_contrib")
from rummy_training.learning import curves
from rummy_training.vec_env import SeatVecEnv

RULES = {"players": 2, "max_rounds": 4}
TINY = {"steps": 16, "num_envs": 4, "n_steps": 4, "batch_size": 16, "eval_games": 4}
TINY |= {"progress": False, "device": "cpu", **RULES}
FLAGS = "--players 2 --max-rounds 4"
TINY_FLAGS = f"{FLAGS} --steps 16 --num-envs 4 --n-steps 4 --eval-games 4 --quiet"


@dataclass
class Plain:
    """No subclass of `Agent`, not hashable, and written for batches only."""

    moves: list = field(default_factory=list)

    def act(self, observation, action_mask):
        return action_mask.argmax(axis=1)


class Subclass(rummy_agents.Agent):
    def choose_actions(self, observation, action_mask):
        return action_mask.argmax(axis=1)


def folder():
    Path("ann").mkdir()
    Path("ann/agent.py").write_text("from helper import Submitted")
    Path("ann/helper.py").write_text(
        "class Submitted:\n    def act(self, seen, mask):\n        return mask.argmax(axis=1)"
    )
    return "ann"


HOT = {"agent": "ppo", "temperature": 1.5}
# For each kind: a reference, and how to know its agent.
KINDS = {
    "options": lambda: (HOT, lambda agent: getattr(agent, "temperature", 0) == 1.5),
    "JSON": lambda: (json.dumps(HOT, separators=",:"), KINDS["options"]()[1]),
    "folder": lambda: (folder(), lambda agent: "Submitted" in repr(agent)),
    "object": lambda: (Plain(), lambda agent: "Plain" in repr(agent)),
}


def first_legal(turn):
    return turn.action_mask.argmax(axis=1)


def in_make(agent, **rules):
    game = Game("robbers", seed=0, **rules)
    seen = game.observation(), game.action_mask()
    made = rummy_agents.make(agent, "robbers")
    assert made.probabilities(*seen).sum() == pytest.approx(1)
    game.step(made.act(*seen))


def in_vec_env(agent):
    SeatVecEnv("robbers", 4, agent, seed=0).reset()


def in_config(agent):
    Path("run.toml").write_text(f'variant = "robbers"\nopponents = {{ {json.dumps(agent)} = 1 }}')
    train(config="run.toml", eval_opponent="greedy", **TINY)


def in_tournament_file(agent):
    Path("cup.toml").write_text(f'variant = "robbers"\nentrants = [{json.dumps(agent)}, "greedy"]')
    command(f"tournament cup.toml --games 4 {FLAGS}")(agent)


def in_replay(agent):
    game = Game("robbers", seed=0)
    game.step("draw")
    Record.of(game).save("game.json")
    command("replay game.json --html game.html --agent {}")(agent)


def command(line):
    def run(agent):
        assert main(line.format(agent).split()) == 0

    return run


def learn(key):
    others = {"eval_opponent": "greedy"} | ({"imitation_steps": 16} if key == "teacher" else {})
    return lambda agent: train("robbers", **TINY, **others | {key: agent})


FUNCTIONS = {
    "make": in_make,
    "SeatEnv": lambda x: SeatEnv("robbers", opponents=x, seat=3).reset(seed=0),
    "SeatVecEnv": in_vec_env,
    "make_vec": lambda x: gymnasium.make_vec("rummy/robbers-v0", 4, opponents=x).reset(seed=0),
    "SelfPlay": lambda x: SelfPlay("robbers", 4, 0, opponents=x).collect(first_legal, 8),
    "Search": lambda x: in_make(
        rummy_agents.Search("robbers", policy=x, budget=2, belief="uniform"), max_rounds=1
    ),
    "evaluate": lambda x: evaluate(x, "robbers", "greedy", games=4, **RULES),
    "evaluate opponents": lambda x: evaluate("greedy", "robbers", x, games=4, **RULES),
    "tournament": lambda x: tournament([x, "greedy"], "robbers", games=4, **RULES),
    "gauntlet": lambda x: gauntlet(x, "robbers", deals=3, workers=1),
    "train opponents": learn("opponents"),
    "train teacher": learn("teacher"),
    "train eval_opponent": learn("eval_opponent"),
    "exploit": lambda x: exploit(x, "robbers", games=4e0, **TINY),
    "sweep": lambda x: sweep("robbers", seeds=[0], games=4, workers=1, opponents=x, **TINY),
}
COMMANDS = {
    "config file": in_config,
    "tournament file": in_tournament_file,
    "rummy evaluate": command(f"evaluate robbers {{}} --games 4 {FLAGS}"),
    "rummy tournament": command(f"tournament robbers greedy {{}} --games 4 {FLAGS}"),
    "rummy gauntlet": command("gauntlet robbers {} --deals 3 --workers 1"),
    "rummy train": command(f"train robbers --opponents {{}} {TINY_FLAGS}"),
    "rummy exploit": command(f"exploit robbers {{}} --games 4 {TINY_FLAGS}"),
    "rummy sweep": command(f"sweep robbers --opponents {{}} --seeds 0 --games 4 {TINY_FLAGS}"),
    "rummy play": command("play robbers --seat 3 --seed 0 --opponents {}"),
    "rummy play --hints": command("play robbers --seed 0 --hints {}"),
    "rummy replay": in_replay,
}
CASES = [(place, kind) for place in FUNCTIONS for kind in ("options", "folder", "object")]
CASES += [(place, kind) for place in COMMANDS for kind in ("JSON", "folder")]


@pytest.fixture(autouse=True)
def quick(tmp_path, monkeypatch):
    """An empty working folder, no pictures, and a gauntlet of one row."""
    from rummy_agents.robbers import gauntlet as robbers

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "stdin", io.StringIO("hint\nquit\n"))
    monkeypatch.setattr(curves, "draw", lambda table, config: b"")
    monkeypatch.setattr(Sweep, "save", lambda self: None)
    one_row = robbers.GAUNTLET.rows[1]._replace(options=RULES)
    monkeypatch.setattr(robbers, "GAUNTLET", robbers.GAUNTLET._replace(rows=(one_row,)))


@pytest.mark.parametrize(("place", "kind"), CASES)
def test_every_place_takes_every_kind_of_reference(place, kind, monkeypatch):
    (reference, is_its_agent), asked = KINDS[kind](), []
    as_batch = rummy_agents.Agent.as_batch

    def spy(agent, *arguments, **keywords):
        asked.append(is_its_agent(agent))
        return as_batch(agent, *arguments, **keywords)

    monkeypatch.setattr(rummy_agents.Agent, "as_batch", spy)
    (FUNCTIONS | COMMANDS)[place](reference)
    assert any(asked)


def test_a_class_gets_what_it_names_and_an_agent_is_not_copied():
    class Deep(Plain):
        def __init__(self, seed, players, jokers, depth):
            self.got = seed, players, jokers, depth

    assert rummy_agents.make(Deep, "robbers", 7, players=3, depth=2).player.got == (7, 3, 2, 2)
    agent = Subclass("robbers")
    assert rummy_agents.make(agent, "robbers", players=3) is agent


class Quitter:
    def __init__(self):
        sys.exit()


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (Quitter, "building Quitter raised SystemExit"),
        ("leaves:Mine", "cannot load leaves:Mine: SystemExit"),
        ("nowhere:Mine", "No module named 'nowhere'"),
        ("math:pi", "has no act"),
        (lambda: 7, "int has no act"),
        (7, "7 is not an agent"),
        (Subclass("american"), "plays american, not robbers"),
    ],
)
@pytest.mark.parametrize("place", ["make", "SeatEnv", "tournament", "exploit"])
def test_a_wrong_reference_is_refused_with_its_cause(place, reference, message):
    Path("leaves.py").write_text("raise SystemExit")
    with pytest.raises(ValueError, match=message):
        FUNCTIONS[place](reference)
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    "line", ["tournament robbers random", "evaluate robbers", "exploit robbers"]
)
def test_a_constructor_that_exits_fails_the_command_by_name(line, capsys):
    assert main([*line.split(), f"{__name__}:Quitter"]) == 2
    assert "Quitter raised SystemExit" in capsys.readouterr().err


def test_a_run_resumes_with_its_class_and_asks_for_its_objects_again():
    run = train("robbers", opponents=Plain, **TINY)
    assert run.config.opponents == {f"{__name__}:Plain": 1}
    assert train(out=run.folder, resume=True, steps=32, progress=False).steps == 32

    pool = {Dice(0): 1, Dice(1): 2}
    run = train("robbers", opponents=pool, **TINY)
    assert run.config.opponents == {"<Dice in Python>": 1, "<Dice in Python #2>": 2}
    with pytest.raises(ValueError, match="pass it from Python again"):
        train(out=run.folder, resume=True, steps=32)
    assert train(out=run.folder, resume=True, steps=32, opponents=pool, progress=False).steps == 32

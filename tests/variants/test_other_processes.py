"""What a user has registered reaches worker processes and the command line."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("loky")
EXAMPLE = Path(__file__).parents[2] / "examples" / "third_game.py"

SCRIPT = """
import pytest, rummy_agents, rummy_env
from rummy_env.tiny import TinyRummy
from rummy_training import tournament

class First(rummy_agents.Agent):
    def choose_actions(self, observation, action_mask):
        return action_mask.argmax(axis=1)

class TinyV1(TinyRummy):
    version = 1

def play(game, workers):
    settings = {"games": 16, "block": 8, "workers": workers, "progress": False}
    return tournament(["first", "greedy"], game, **settings).games

rummy_agents.register("tiny", agents={"first": First})
assert play("tiny", 2).equals(play("tiny", 1))

rummy_env.register(TinyV1())
assert len(play("tiny_v1", None)) == 32
with pytest.raises(ValueError, match="cannot import the game tiny_v1: define it .* module"):
    play("tiny_v1", 2)
"""


def run(folder, *words):
    return subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)


@pytest.mark.slow
def test_the_command_and_its_workers_play_a_game_from_a_module(tmp_path):
    shutil.copy(EXAMPLE, tmp_path / "my_game.py")
    words = "--import my_game tournament lowball greedy random --games 64 --block 32 --workers 2"
    done = run(tmp_path, "-m", "rummy_training", *words.split(), "--json")
    assert done.returncode == 0, done.stderr
    standings = json.loads(done.stdout)["standings"]
    assert standings["greedy"]["win_rate"] > 0.6


def test_a_scripts_agent_goes_to_the_workers_and_its_game_stays(tmp_path):
    done = run(tmp_path, "-c", SCRIPT)
    assert done.returncode == 0, done.stderr

"""Runs of a second, and positions at which to compare their agents."""

import rummy_agents
import rummy_training
from rummy_env import BatchEnv

SHORT = {
    "variant": "robbers",
    "num_envs": 16,
    "n_steps": 16,
    "batch_size": 128,
    "steps": 512,
    "checkpoint_every": 256,
    "eval_games": 8,
    "eval_opponent": "random",
    "opponents": "self",
    "late_share": 0,
    "device": "cpu",
    "max_rounds": 4,
}


def train(out, **settings):
    return rummy_training.train(config=SHORT, out=out, **{"progress": False, **settings})


def resume(out, **settings):
    return rummy_training.train(out=out, resume=True, progress=False, **settings)


def positions(variant="robbers"):
    batch, agent = BatchEnv(variant, 32, seed=0), rummy_agents.make("random", variant)
    out = batch.reset()
    for _ in range(9):
        out = batch.step(agent.act(out.observation, out.action_mask))
    return out.observation, out.action_mask


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder): path.read_bytes() for path in files}

"""Agents as users write them, some of them broken."""

import ctypes
import os
import random
import signal
from pathlib import Path

import numpy as np

from rummy_agents.networks import checkpoint
from rummy_agents.networks.features import network


class Dice:
    """Any legal move, from a generator of its own."""

    def __init__(self, seed=0):
        self.parts = {"dice": np.random.default_rng(seed)}

    def act(self, observation, action_mask):
        return (self.parts["dice"].random(action_mask.shape) + action_mask).argmax(axis=1)


class GlobalDice:
    """Any legal move, from the global generators."""

    def act(self, observation, action_mask):
        noise = np.random.random(action_mask.shape) + random.random()
        return (noise % 1 + action_mask).argmax(axis=1)


class Failing(Dice):
    """Plays `patience` batches, and then answers with `failure`."""

    def __init__(self, failure, patience=0):
        super().__init__()
        self.failure, self.patience = failure, patience

    def act(self, observation, action_mask):
        self.patience -= 1
        if self.patience < 0:
            return self.failure(observation, action_mask)
        return super().act(observation, action_mask)


class Saboteur(Dice):
    """Plays as `Dice`. In the middle of a block it takes one token, if any is left, and obeys it.

    Tokens are files in the folder `tokens`, taken in the order of their names.
    """

    calls = 0

    def __init__(self, seed=0, tokens=None):
        super().__init__(seed)
        self.tokens = Path(tokens)

    def act(self, observation, action_mask):
        self.calls += 1
        if self.calls == 5:
            self.obey(self.take())
        return super().act(observation, action_mask)

    def take(self):
        for token in sorted(self.tokens.glob("*.token")):
            try:
                token.rename(token.with_suffix(".taken"))
            except FileNotFoundError:
                continue
            return token.stem.partition("-")[2]
        return "pass"

    def obey(self, order):
        if order == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if order == "interrupt":
            raise KeyboardInterrupt
        if order == "hang":  # in native code that holds the interpreter
            ctypes.PyDLL(None).sleep(600)
        if order == "raise":
            raise RuntimeError("sabotage")


def leave_tokens(folder, *orders):
    folder.mkdir(exist_ok=True)
    for number, order in enumerate(orders):
        (folder / f"{number:02}-{order}.token").touch()


def write_checkpoint(path, seed=0):
    """An untrained policy for Robbers'."""
    normal = np.random.default_rng(seed).normal
    shapes = network.shapes("robbers", 8)
    weights = {name: normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    checkpoint.write(path, "robbers", weights, {})
    return path

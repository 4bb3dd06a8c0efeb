"""The moves of `expert` in the positions of the other pins, and its results against passers.

Rounding on another processor may break a tie, so positions with a near tie are not pinned: those
in which the move changes when the networks' policies are tilted a little towards the first or the
last actions. Run this file to add the pins of a new table: it keeps those that exist.
"""

import contextlib
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from test_pins import PINS, TABLES

import rummy_agents
from rummy_agents.networks.scoring import ScoringAgent
from rummy_env import BatchEnv, Game

EXPERT_PINS = Path(__file__).with_name("expert.npz")
NEAR_TIE = -1


def positions(table):
    (variant, options), rows, seed = TABLES[table], [], 0
    game = Game(variant, seed=seed, **options)
    for move in np.load(PINS)[f"{table}.move"][:350]:
        rows.append((game.observation(), game.action_mask()))
        game.step(move)
        if game.is_over:
            seed += 1
            game = Game(variant, seed=seed, **options)
    return [np.stack(column) for column in zip(*rows, strict=True)]


def moves(table, tilt=0.0):
    def tilted(*arguments):
        chances = untilted(*arguments)
        chances = chances * np.exp(tilt * np.arange(chances.shape[1]))
        return chances / chances.sum(axis=1, keepdims=True)

    untilted = ScoringAgent.action_probabilities
    with patch.object(ScoringAgent, "action_probabilities", tilted):
        return rummy_agents.make("expert", TABLES[table][0]).act(*positions(table))


@pytest.mark.parametrize("table", range(len(TABLES)), ids=lambda n: str(TABLES[n]))
def test_every_clear_move_is_as_released(table):
    pinned = np.load(EXPERT_PINS)[str(table)]
    assert (pinned != NEAR_TIE).mean() > 0.8
    assert np.flatnonzero((moves(table) != pinned) & (pinned != NEAR_TIE)).tolist() == []


@pytest.mark.parametrize("players", [2, 4, 7])
def test_it_does_not_let_passers_block_the_game(players):
    batch, seats = (
        BatchEnv("robbers", 14, range(14), auto_reset=False, players=players),
        np.arange(14),
    )
    batch.reset()
    expert, passer = (
        rummy_agents.make(name, "robbers")
        for name in ("expert", "rummy_agents.robbers.gauntlet:Passer")
    )
    rewards = rummy_agents.rollout(batch, expert, seats=seats % players, opponents=passer)
    # A hand without a meld can only share the win, and of two who tie, the first waits.
    assert (rewards >= 0).all() and (rewards == 1).mean() >= (0.9 if players > 2 else 0.5)


if __name__ == "__main__":
    columns = {}
    for index in range(len(TABLES)):
        plain, *others = (moves(index, tilt) for tilt in (0, -1e-3, 1e-3))
        columns[str(index)] = np.where((plain == others).all(axis=0), plain, NEAR_TIE).astype("i2")
    with contextlib.suppress(FileNotFoundError):
        columns |= np.load(EXPERT_PINS)
    np.savez_compressed(EXPERT_PINS, **columns)

"""The gauntlet of Robbers' Rummy, and its styles of opponent. Their play is frozen."""

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.gauntlet import Row, Suite
from rummy_agents.robbers.agents import GreedyAgent, HeuristicAgent
from rummy_agents.robbers.play import DISCARDS, DRAWING, ENDING, PLAYS
from rummy_env.kernels.jit import Array

_NATURALS = 52


class LastDumper(HeuristicAgent):
    """Hoards as `heuristic` does, and plays as `greedy` once the stock is down to `dump_at`."""

    dump_at = 0

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        late = self.spec.view(observation)["stock_size"] <= self.dump_at
        actions = np.empty(len(late), np.int64)
        actions[late] = GreedyAgent(self.variant).act(observation[late], action_mask[late])
        actions[~late] = super().choose_actions(observation[~late], action_mask[~late])
        return actions


class LateDumper(LastDumper):
    dump_at = 8


class EarlyDumper(LastDumper):
    dump_at = 28


class Passer(Agent):
    """Draws and passes, and never lays. It does not play the discard rule."""

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        return np.where(action_mask[:, DRAWING], DRAWING, ENDING)


class Defensive(HeuristicAgent):
    """Of its loosest cards, discards the one that the fewest unseen cards could meld with."""

    sign = -1

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        actions = super().choose_actions(observation, action_mask)
        seen = self.spec.view(observation)
        unseen = 2 - seen["hand"] - seen["discards"] - seen["table"]
        fits = action_mask[:, PLAYS : PLAYS + _NATURALS] != 0
        worth = _partners(seen["hand"] > 0) + 2 * fits
        wish = self.sign * _partners(unseen) - 100 * worth
        legal = action_mask[:, DISCARDS : DISCARDS + _NATURALS] != 0
        discard = DISCARDS + np.where(legal, wish, -np.inf).argmax(axis=1)
        return np.where((actions >= DISCARDS) & legal.any(axis=1), discard, actions)


class Reckless(Defensive):
    """Of its loosest cards, discards the one that the most unseen cards could meld with."""

    sign = 1


def _partners(counts: Array) -> Array:
    """For each natural card, how many of the counted ones could share a meld of three with it."""
    cards = counts[:, :_NATURALS].reshape(-1, 4, 13).astype(np.int64)
    in_runs = sum(np.roll(cards, step, axis=2) for step in (-2, -1, 1, 2))
    return np.reshape(cards.sum(axis=1, keepdims=True) - cards + in_runs, (-1, _NATURALS))


_MIXED = "greedy", "heuristic", LateDumper
_DISCARDS = {"discard_pile": True}
_ABOUT_HEURISTIC = "The built-in heuristic."
_ABOUT_MIXED = "Greedy, heuristic and a hoarder that dumps at 8."
_ABOUT_HOARDERS = "They play like heuristic until the stock has {} cards, and then like greedy."

GAUNTLET = Suite(
    version=1,
    measure="win",
    deals=600,
    rows=(
        Row("heuristic", ("heuristic",), about=_ABOUT_HEURISTIC),
        Row("early layers", ("greedy",), about="The built-in greedy, which lays whatever it can."),
        Row("hoarders, dump at 28", (EarlyDumper,), about=_ABOUT_HOARDERS.format(28)),
        Row("hoarders, dump at 8", (LateDumper,), about=_ABOUT_HOARDERS.format(8)),
        Row("hoarders, dump at 0", (LastDumper,), about=_ABOUT_HOARDERS.format(0)),
        Row("passers", (Passer,), about="They draw or pass, and never lay."),
        Row("mixed", _MIXED, about=_ABOUT_MIXED),
        Row("2 players, heuristic", ("heuristic",), {"players": 2}, about=_ABOUT_HEURISTIC),
        Row("6 players, mixed", _MIXED, {"players": 6}, about=_ABOUT_MIXED),
        Row("opening points, mixed", _MIXED, {"opening_points": 40}, about=_ABOUT_MIXED),
        Row(
            "6 jokers, 11 cards, mixed", _MIXED, {"jokers": 6, "hand_size": 11}, about=_ABOUT_MIXED
        ),
        Row("discard rule, heuristic", ("heuristic",), _DISCARDS, about=_ABOUT_HEURISTIC),
        Row(
            "discard rule, defensive",
            (Defensive,),
            _DISCARDS,
            about="They discard the loose card that melds with the fewest unseen cards.",
        ),
        Row(
            "discard rule, reckless",
            (Reckless,),
            _DISCARDS,
            about="They discard the loose card that melds with the most unseen cards.",
        ),
    ),
)

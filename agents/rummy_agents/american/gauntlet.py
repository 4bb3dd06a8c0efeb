"""The gauntlet of Double Rummy, and its styles of opponent. Their play is frozen."""

from typing import Any

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.american.greedy import GreedyAgent
from rummy_agents.american.heuristic import HeuristicAgent
from rummy_agents.american.params import PARAMS, Params
from rummy_agents.gauntlet import Row, Suite
from rummy_env.american.actions import DISCARD, DRAW, FIRST_ACTION
from rummy_env.kernels.jit import Array

_GIFTS = "gift_add", "gift_swap", "gift_meld", "gift_partner", "gift_pairs"
_CARDS = 53


def _params(gifts: float = 1, **changes: float) -> Any:
    """The heuristic's constants with changes, and with its fear of gifts multiplied."""
    scaled = {name: gifts * getattr(Params(), name) for name in _GIFTS}
    return np.array([Params(**scaled, **changes)], PARAMS)


class EarlyLayer(HeuristicAgent):
    """Builds its hand as `heuristic` does, but lays whatever it can at once."""

    params = _params(hold=-1000)


class Hoarder(HeuristicAgent):
    """Lays only to go out."""

    params = _params(hold=1000, open_to_swap=0)


class EarlyDumper(Hoarder):
    """Hoards, and plays as `greedy` once the stock is down to `dump_at` cards."""

    dump_at = 50

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        actions = super().choose_actions(observation, action_mask)
        late = self.spec.view(observation)["stock_size"] <= self.dump_at
        actions[late] = GreedyAgent(self.variant).act(observation[late], action_mask[late])
        return actions


class LateDumper(EarlyDumper):
    dump_at = 42


class Defensive(HeuristicAgent):
    """Spoils its own hand to give the next player nothing."""

    params = _params(gifts=10)


class Reckless(HeuristicAgent):
    """Minds neither its penalty nor its gifts, and prefers a discard that the next player wants."""

    params = _params(gifts=-1, penalty=0, penalty_in_danger=0)


class Passer(Agent):
    """Never takes or lays. It discards its highest card, and sits on any joker."""

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        cards = np.arange(_CARDS)
        height = np.where(cards < _CARDS - 1, (cards - 1) % 13 + 2, 1)  # the ace is highest
        legal = action_mask[:, FIRST_ACTION[DISCARD] + cards] != 0
        discard = FIRST_ACTION[DISCARD] + (legal * height).argmax(axis=1)
        return np.where(action_mask[:, DRAW], DRAW, discard)


_MIXED = "greedy", "heuristic", LateDumper
_ABOUT_HEURISTIC = "The built-in heuristic."
_ABOUT_MIXED = "Greedy, heuristic and a hoarder that dumps at 42."
_ABOUT_HOARDERS = "They lay only to go out until the stock has {} cards, and then play like greedy."

GAUNTLET = Suite(
    version=1,
    measure="score",
    deals=2000,
    rows=(
        Row("heuristic", ("heuristic",), about=_ABOUT_HEURISTIC),
        Row("greedy", ("greedy",), about="The built-in greedy."),
        Row(
            "early layers", (EarlyLayer,), about="Like heuristic, but they lay every meld at once."
        ),
        Row("hoarders, dump at 50", (EarlyDumper,), about=_ABOUT_HOARDERS.format(50)),
        Row("hoarders, dump at 42", (LateDumper,), about=_ABOUT_HOARDERS.format(42)),
        Row("passers", (Passer,), about="They never take or lay, and discard their highest card."),
        Row(
            "defensive discarders",
            (Defensive,),
            about="Like heuristic, with ten times the cost for helping the next player.",
        ),
        Row(
            "reckless discarders",
            (Reckless,),
            about="Like heuristic, but they ignore their penalty and help the next player.",
        ),
        Row("mixed", _MIXED, about=_ABOUT_MIXED),
        Row(
            "2 players, heuristic",
            ("heuristic",),
            {"players": 2, "short_table": True},
            about=_ABOUT_HEURISTIC,
        ),
        Row("7 players, mixed", _MIXED, {"players": 7}, about=_ABOUT_MIXED),
        Row("no opening points, mixed", _MIXED, {"opening_points": 0}, about=_ABOUT_MIXED),
        Row(
            "single meld opening, mixed", _MIXED, {"single_meld_opening": True}, about=_ABOUT_MIXED
        ),
    ),
)

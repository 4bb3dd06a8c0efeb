"""What the other seats probably hold and want, as one seat may guess it."""

from typing import Any

import numpy as np

from rummy_agents.search.beliefs.fitting import HISTORY
from rummy_agents.search.beliefs.model import default_belief, hands_in
from rummy_env import Card, Game, spec
from rummy_env.kernels.bitboards import NATURALS, completers
from rummy_env.kernels.jit import Array
from rummy_env.variant import find_variant
from rummy_training.table.clicks import rearranges

_SAMPLES, _LISTED = 1000, 6
_BITS = np.arange(NATURALS)


def guesses(game: Game, seat: int) -> list[dict[str, Any]]:
    """For each other seat, the likeliest cards that are not known anyway, with their chances.

    A seat wants a card if that would give a meld to one of its cards that has none.
    """
    belief = default_belief(game.variant)
    seen, history = game.observation(seat)[None], game.public_history(seat, length=HISTORY)[None]
    held = hands_in(belief.games(seen, 0, history, samples=_SAMPLES), np.full(_SAMPLES, seat)) > 0
    hands, shared = _board(held), 0
    if rearranges(game):
        shared = _board(spec(game.variant).view(seen)["table"] > 0)
    usable = hands | shared
    loose = hands & ~completers(usable)
    wanted: Any = (
        completers(usable) & ~completers(usable & ~loose) & find_variant(game.variant).deck.once
    )
    holds, wants = held.mean(axis=0), (wanted[..., None] >> _BITS & 1).mean(axis=0)
    return [
        {
            "seat": (seat + offset) % game.players,
            "holds": _likeliest(holds[offset] * (holds[offset] < 1)),
            "wants": _likeliest(wants[offset]),
        }
        for offset in range(1, game.players)
    ]


def _board(flags: Array) -> Any:
    return flags[..., :NATURALS] @ (1 << _BITS)


def _likeliest(chances: Array) -> list[tuple[str, float]]:
    cards = np.argsort(-chances, kind="stable")[:_LISTED]
    return [(str(Card(card)), round(float(chances[card]), 2)) for card in cards if chances[card]]

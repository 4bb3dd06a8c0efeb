"""What the other seats probably hold and want, as one seat may guess it."""

from collections.abc import Collection
from typing import Any

import numpy as np

from rummy_agents.search.beliefs.fitting import HISTORY
from rummy_agents.search.beliefs.model import belief, hands_in
from rummy_env import Card, Game
from rummy_env.kernels.bitboards import NATURALS, completers
from rummy_env.kernels.jit import Array
from rummy_training.coach.fitting import fits_table
from rummy_training.coach.moves import has_begun_laying
from rummy_training.coach.opening import points_needed
from rummy_training.coach.sight import known_cards, unseen

_SAMPLES, _LISTED = 1000, 6
_BITS = np.arange(NATURALS)


def can_guess(game: Game, seat: int) -> bool:
    """Not while another seat is laying cards: few sampled hands could finish what it began."""
    return game.current_player == seat or not has_begun_laying(game)


def guesses(game: Game, seat: int) -> list[dict[str, Any]]:
    """For each other seat, the likeliest cards that are not known anyway, with their chances.

    A seat wants a card that would give a meld to one of its cards that has none, and, once it has
    opened, a card that fits the table. Only cards that it may still get are listed.
    """
    seen, history = game.observation(seat)[None], game.public_history(seat, length=HISTORY)[None]
    sampled = belief(game.variant).games(seen, 0, history, samples=_SAMPLES)
    held = hands_in(sampled, np.full(_SAMPLES, seat)) > 0
    hands: Any = held[..., :NATURALS] @ (1 << _BITS)
    loose = hands & ~completers(hands)
    wanted: Any = completers(hands) & ~completers(hands & ~loose)
    holds, wants = held.mean(axis=0), (wanted[..., None] >> _BITS & 1).mean(axis=0)

    own = {card for card in game.hand(seat) if not card.is_joker}
    to_come = [c for c in {*own, *unseen(game, seat), *game.discards[:1]} if not c.is_joker]
    wants[:, np.setdiff1d(_BITS, to_come)] = 0
    fitting = [card for card in to_come if fits_table(card, game)]
    found = []
    for offset in range(1, game.players):
        other = (seat + offset) % game.players
        if not points_needed(game, other):
            wants[offset, fitting] = 1
        holds[offset, known_cards(game, other)] = 0
        listed = {"holds": _likeliest(holds[offset]), "wants": _likeliest(wants[offset], own)}
        found.append({"seat": other} | listed)
    return found


def _likeliest(chances: Array, own: Collection[Card] = ()) -> list[tuple[str, float]]:
    """Among equal chances the seat's `own` cards come first, and no certain one is left out."""
    cards = sorted(
        map(Card, chances.nonzero()[0].tolist()), key=lambda c: (-chances[c], c not in own)
    )
    certain = sum(chances[card] == 1 for card in own)
    return [(str(card), round(float(chances[card]), 2)) for card in cards[: max(certain, _LISTED)]]

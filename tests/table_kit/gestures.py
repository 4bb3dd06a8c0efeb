"""An agent's moves as the clicks that a person would make for them."""

from collections import Counter
from typing import NamedTuple

from rummy_training.coach.plans import choice


class Gesture(NamedTuple):
    cards: list[str]
    """What to pick first."""
    do: str
    what: str | int
    """A button's verb, or a meld's place."""
    choice: str
    """What to answer if the table asks."""


def next_gesture(game, agent):
    """Make the agent's next move in `game`, and return the clicks for it."""
    table, names = game.table, []
    while not names or game.loose:
        action = choice(agent, game)
        names.append(game.action_name(action))
        game.step(action)
        if names == ["take"]:
            break
    verb = names[0].split()[0]
    cards = [word[:2] for name in names if name.startswith(verb) for word in name.split()[1:]]
    made = " ".join(map(str, Counter(game.table) - Counter(table)))
    if verb not in ("add", "swap"):
        return Gesture(cards, "verb", verb, made)
    (place,) = (n for n, meld in enumerate(table) if game.table[n] != meld)
    return Gesture(cards, "meld", place, made + ", and you get the joker" * (verb == "swap"))

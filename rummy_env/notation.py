"""Reading the name of an action, however it is typed."""

import functools

from rummy_env._files import printable
from rummy_env.cards import card_named, words
from rummy_env.melds import Meld
from rummy_env.spaces import Spec

_EXAMPLES = {
    "american": "draw, take, meld 5S 6S 7S, add 8S, add JK=8S, swap 9C or discard 9C",
    "robbers": "play 9C, draw, end, take or discard 9C",
}


@functools.cache
def _indices(spaces: Spec) -> dict[str, int]:
    return {" ".join(words(name)): index for index, name in enumerate(spaces.action_names)}


def action_index(spaces: Spec, name: str) -> int:
    """The action of that name. A name that means nothing in this game is a ValueError."""
    indices = _indices(spaces)
    verb, *rest = words(name) or [""]
    if verb == "MELD" and spaces.variant == "american":
        meld = Meld.parse(" ".join(rest))
        if len(meld) > 3 or all(card.is_joker for card in meld.cards):
            raise ValueError(
                f"'meld {meld}' is not one action: lay three cards, two of them jokers at most, "
                "then add the others"
            )
        rest = str(meld).split()
    index = indices.get(" ".join([verb, *rest]))
    if index is not None:
        return index
    if verb in ("PLAY", "DISCARD", "ADD", "SWAP") and len(rest) == 1:
        card = card_named(rest[0])
        if verb in ("PLAY", "DISCARD") and f"{verb} {card}" in indices:
            return indices[f"{verb} {card}"]
        if verb == "ADD" and spaces.variant == "american":
            raise ValueError("say what the joker stands for: add JK=8S to a run, add JK=9 to a set")
    raise ValueError(
        f"'{printable(name, 60)}' is not an action of {spaces.variant}: "
        f"write, for example, {_EXAMPLES[spaces.variant]}"
    )

"""From an observation back to a game's cards."""

from typing import Any

import numpy as np

from rummy_env.cards import bag_of
from rummy_env.kernels.jit import Array
from rummy_env.robbers.state import GAME
from rummy_env.variant.restoring import Seen, expect, fields_of, listed, place_cards


def place(game: Any, seen: Seen) -> None:
    """Fill a numpy record that has its options. The hidden cards are yet to be shuffled."""
    place_cards(game, seen, bool(seen["discard_pile"]))
    expect((seen["laid"] <= seen["table"]).all(), "a laid card is not on the table")
    game["table"], game["laid"] = bag_of(listed(seen["table"])), bag_of(listed(seen["laid"]))
    game["has_laid"], game["passes"], game["last_table_size"] = seen["has_laid"], seen["passes"], -1


def rebuild(view: Array) -> Array:
    """The game as `search` takes it: seat 0 sees this, and nothing is known of a refilled stock."""
    games = np.zeros(1, GAME)
    game, seen = games[0], {**fields_of(view), "seat": 0, "to_move": 0}
    for name in ("players", "jokers", "opening_points", "discard_pile"):
        game[name] = seen[name]
    game["max_rounds"] = seen["rounds_left"]
    expect(seen["players"] >= 2, "its cards do not add up to those of two players or more")
    place(game, {**seen, "recycled": 0 * seen["recycled"]})
    return games

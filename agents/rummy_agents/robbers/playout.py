"""Playing a Robbers' position out with the heuristic, for the `search` agent."""

import numpy as np

from rummy_agents.robbers.play import heuristic
from rummy_agents.robbers.reading import READING, read
from rummy_env._core.boards import CARDS
from rummy_env._core.hidden import DEALING, redeal
from rummy_env._core.jit import Array, Struct, count, entry, kernel
from rummy_env._core.scratch import scratch
from rummy_env._core.table import LIVE, seed_chance
from rummy_env.cards import bag_of
from rummy_env.robbers.actions import DISCARD, PLAY, TURN
from rummy_env.robbers.mask import find_legal
from rummy_env.robbers.moves import apply, score
from rummy_env.robbers.observation import OBSERVATION, as_observation, observe
from rummy_env.robbers.state import GAME, SEATS
from rummy_env.robbers.work import WORK

_PLAYOUT = np.dtype(
    [("game", GAME, 1), ("seen", "i1", OBSERVATION.itemsize), ("scores", "f8", SEATS)]
)
_SAME_NAME = (
    "players jokers opening_points discard_pile has_drawn has_laid passes stock_size opened"
)


def _cards(counts: Array) -> list[int]:
    return list(np.repeat(np.arange(CARDS), counts).tolist())


def _rebuild(seen: Array) -> Array:
    """A game in which seat 0 sees this. The hidden cards lie anywhere; `redeal` shuffles them."""
    games = np.zeros(1, GAME)
    game = games[0]
    for name in _SAME_NAME.split():
        game[name] = seen[name]
    game["max_rounds"], game["last_table_size"] = seen["rounds_left"], -1
    game["table"], game["laid"] = bag_of(_cards(seen["table"])), bag_of(_cards(seen["laid"]))
    pile = _cards(seen["discards"] - seen["top_discard"]) + _cards(seen["top_discard"])
    game["discards"][: len(pile)], game["discards_size"] = pile, len(pile)

    deck = np.array([2] * (CARDS - 1) + [seen["jokers"]])
    unseen = deck - seen["hand"] - seen["table"] - seen["discards"]
    sizes = seen["hand_sizes"][1 : seen["players"]]
    if unseen.min() < 0 or unseen.sum() != sizes.sum() + seen["stock_size"] or not sizes.size:
        raise ValueError("the observation's cards do not add up to those of a game")
    if seen["discard_pile"] and seen["stock_size"] + len(pile) + seen["has_drawn"] < 2:
        raise ValueError("the observation leaves no card to draw")
    stock, *others = np.split(
        np.array(_cards(unseen)), np.cumsum([seen["stock_size"], *sizes[:-1]])
    )
    game["stock"][: len(stock)] = stock
    for seat, hand in enumerate([_cards(seen["hand"]), *(hand.tolist() for hand in others)]):
        game["hands"][seat] = bag_of(hand)
    return games


@kernel
def _finish(playout: Struct, reading: Struct, work: Struct) -> float:
    """Let the heuristic play all seats to the end; return seat 0's share of the win."""
    game, seen = playout.game[0], as_observation(playout.seen)
    while game.status == LIVE:
        find_legal(game, work)
        for index in range(len(playout.seen)):
            playout.seen[index] = 0
        observe(game, game.player, playout.seen)
        read(reading, seen, work)
        reading.playable, reading.turn_moves = game.legal[PLAY], game.legal[TURN]
        reading.discardable = game.legal[DISCARD]
        if reading.playable | reading.turn_moves | reading.discardable == 0:
            return 0.0  # Only an observation that no game can give leads here.
        apply(game, heuristic(reading, seen, work), work)
    winners = score(game, playout.scores)
    return (winners & 1) / max(count(winners), 1)


@entry
def _play_out(
    games: Array,
    actions: Array,
    seeds: Array,
    results: Array,
    playouts: Array,
    dealings: Array,
    readings: Array,
    works: Array,
) -> None:
    playout = playouts[0]
    for row in range(len(seeds)):
        seed_chance(games[0], seeds[row])
        redeal(games[0], 0, dealings[0])
        for column in range(len(actions)):
            playout.game[0] = games[0]
            apply(playout.game[0], actions[column], works[0])
            results[row, column] = _finish(playout, readings[0], works[0])


def play_out(observation: Array, actions: Array, seeds: Array) -> Array:
    """The observer's share of the win for each seed (rows) and first action (columns)."""
    games = _rebuild(observation.view(OBSERVATION)[0])
    results = np.empty((len(seeds), len(actions)))
    spaces = scratch(_PLAYOUT), np.zeros(1, DEALING), scratch(READING), scratch(WORK)
    _play_out(games, actions, seeds, results, *spaces)
    return results

"""The kernels that Python calls. `Game` and `BatchEnv` both play through these."""

import types
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import from_dtype
from numba.extending import overload

from rummy_env._core.hidden import redeal, reveal
from rummy_env._core.jit import Array, Struct, count, entry, inlined, lowest
from rummy_env._core.table import LIVE, following_seed, seed_chance, shuffle
from rummy_env.american import actions as american_actions
from rummy_env.american import mask as american_mask
from rummy_env.american import moves as american_moves
from rummy_env.american import observation as american_observation
from rummy_env.american import state as american_state
from rummy_env.robbers import actions as robbers_actions
from rummy_env.robbers import mask as robbers_mask
from rummy_env.robbers import moves as robbers_moves
from rummy_env.robbers import observation as robbers_observation
from rummy_env.robbers import state as robbers_state

# numba numbers types as it meets them, and its helpers' names hold those numbers. Meeting both
# games here keeps them apart, whichever is compiled first.
_GAME_TYPES = from_dtype(american_state.GAME), from_dtype(robbers_state.GAME)

DEAL, REFRESH = -1, -2
"""In place of an action: deal the game of `game.seed`; only find the legal actions again."""


def _by_variant(american: Any, robbers: Any) -> Callable[..., Any]:
    """One kernel, number or table or the other, by the type of the game that is passed first."""

    def either(game: Struct, *arguments: Any) -> Any:
        raise TypeError("only kernels can call this")

    def choose(game, *arguments):  # type: ignore[no-untyped-def]
        chosen = american if "melds" in game.fields else robbers
        if callable(chosen):
            return lambda game, *arguments: chosen(game, *arguments)
        if np.isscalar(chosen):
            return lambda game, *arguments: chosen
        return lambda game, *arguments: chosen[arguments[0]]

    overload(either, jit_options={"_nrt": False, "forceinline": True})(choose)
    return either


def _entry_of_each_game(function: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    """A copy of the function for each game, so that each has cache files of its own.

    numba does not lock its cache, and processes that compile different games could mix them up.
    """
    entries: dict[str, Callable[..., Any]] = {}
    for variant in ("american", "robbers"):
        copy = types.FunctionType(function.__code__, function.__globals__)
        copy.__qualname__ += f"_{variant}"
        entries[variant] = entry(copy)
    return entries


_start = _by_variant(american_moves.start, robbers_moves.start)
_apply = _by_variant(american_moves.apply, robbers_moves.apply)
_score = _by_variant(american_moves.score, robbers_moves.score)
_score_scale = _by_variant(american_moves.SCORE_SCALE, robbers_moves.SCORE_SCALE)
_find_legal = _by_variant(american_mask.find_legal, robbers_mask.find_legal)
_observe = _by_variant(american_observation.observe, robbers_observation.observe)
_first_action = _by_variant(american_actions.FIRST_ACTION, robbers_actions.FIRST_ACTION)
_group_of = _by_variant(american_actions.GROUP_OF, robbers_actions.GROUP_OF)
_num_actions = _by_variant(len(american_actions.GROUP_OF), len(robbers_actions.GROUP_OF))


@inlined
def _clear(row: Array) -> None:
    for index in range(len(row)):
        row[index] = 0


@inlined
def _is_legal(game: Struct, action: int) -> bool:
    if not 0 <= action < _num_actions(game):
        return False
    group = _group_of(game, action)
    return bool(game.legal[group] >> action - _first_action(game, group) & 1)


@inlined
def _write_mask(game: Struct, row: Array) -> None:
    _clear(row)
    for group in range(len(game.legal)):
        legal = game.legal[group]
        while legal:
            row[_first_action(game, group) + lowest(legal)] = 1
            legal &= legal - 1


@inlined
def _write_rewards(game: Struct, row: Array) -> None:
    """The score on a scale near 1; or +1 shared by the winners and -1 by the others."""
    _clear(row)
    winners = _score(game, row) if game.status != LIVE else 0
    for seat in range(game.players if winners else 0):
        if game.reward_is_score:
            row[seat] /= _score_scale(game)
        elif count(winners) < game.players:
            won = winners >> seat & 1
            row[seat] = 1 / count(winners) if won else -1 / (game.players - count(winners))


@_entry_of_each_game
def first_illegal(games: Array, envs: Array, actions: Array) -> int:
    """The first row whose action its game does not allow, or -1."""
    for row in range(len(envs)):
        if not _is_legal(games[envs[row]], actions[row]):
            return row
    return -1


@inlined
def _show(game: Struct, work: Struct, observation: Array, mask: Array) -> None:
    _find_legal(game, work)
    _clear(observation)
    _observe(game, game.player, observation)
    _write_mask(game, mask)


@_entry_of_each_game
def advance_one(
    games: Array, action: int, works: Array, observation: Array, mask: Array
) -> tuple[int, bool]:
    """Take a legal action in the only game; return the seat to move and whether it is over."""
    game = games[0]
    if action == DEAL:
        _start(game)
    elif action != REFRESH:
        _apply(game, action, works[0])
    _show(game, works[0], observation, mask)
    return game.player, game.status != LIVE


@_entry_of_each_game
def advance(
    games: Array,
    start: int,
    stop: int,
    restart: bool,
    works: Array,
    envs: Array,
    actions: Array,
    observations: Array,
    masks: Array,
    players: Array,
    rewards: Array,
    statuses: Array,
) -> None:
    """For the rows from `start` to `stop`, take a legal action and write what follows."""
    for row in range(start, stop):
        game, action = games[envs[row]], actions[row]
        if action == DEAL:
            _start(game)
        elif action != REFRESH:
            _apply(game, action, works[0])
        statuses[row] = game.status
        _write_rewards(game, rewards[row])
        if restart and game.status != LIVE:
            game.seed = following_seed(game.seed)
            _start(game)
        _show(game, works[0], observations[row], masks[row])
        players[row] = game.player


@_entry_of_each_game
def observe_seats(games: Array, envs: Array, seats: Array, rows: Array) -> None:
    """Write observations into rows of zeros."""
    for row in range(len(envs)):
        _observe(games[envs[row]], seats[row], rows[row])


@_entry_of_each_game
def reveal_games(games: Array, envs: Array, start: int, rows: Array) -> None:
    """Write the mover's observation and, from `start` on, the hidden cards into rows of zeros."""
    for row in range(len(envs)):
        game = games[envs[row]]
        _observe(game, game.player, rows[row])
        reveal(game, rows[row, start:])


@_entry_of_each_game
def score_games(games: Array, envs: Array, scores: Array, rewards: Array, winners: Array) -> None:
    """Write scores, rewards and winners into rows of zeros."""
    for row in range(len(envs)):
        won = _score(games[envs[row]], scores[row])
        _write_rewards(games[envs[row]], rewards[row])
        for seat in range(winners.shape[1]):
            winners[row, seat] = won >> seat & 1


@_entry_of_each_game
def redeal_game(games: Array, seat: int, seed: int, dealings: Array) -> None:
    seed_chance(games[0], seed)
    redeal(games[0], seat, dealings[0])


@_entry_of_each_game
def shuffle_cards(games: Array, cards: Array) -> None:
    seed_chance(games[0], games[0].seed)
    shuffle(games[0], cards, len(cards))

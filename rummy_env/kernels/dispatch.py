"""The kernels that Python calls, written once for all games. `Game` and `BatchEnv` play by these.
The functions here are templates. `bind` compiles a copy of each with one game in place of `RULES`.
"""

from collections.abc import Callable, Sequence
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from rummy_env.kernels.events import event_of
from rummy_env.kernels.jit import Array, Struct, each, entry, inlined
from rummy_env.kernels.layout import Group, action_tables
from rummy_env.kernels.piles import LIVE, reward_of
from rummy_env.kernels.resample import redeal, reveal
from rummy_env.kernels.rng import following_seed, seed_rng, shuffle

DEAL, REFRESH = -1, -2
"""In place of an action: deal the game of `game.seed`; only find the legal actions again."""


@inlined
def _nothing(game: Struct, seat: int) -> None:
    pass


class Kernels(NamedTuple):
    """The rules of a game, as kernels over its record and its scratch space."""

    start: Callable[[Struct], None]
    """Deal from `game.seed`."""
    find_legal: Callable[[Struct, Struct], None]
    """Fill `game.legal`, with zeros once the game is over."""
    apply: Callable[[Struct, int, Struct], None]
    """Take a legal action."""
    observe: Callable[[Struct, int, Array], None]
    """Write a seat's observation into a row of zeros."""
    score: Callable[[Struct, Array], int]
    """Write the scores, and return a bit for each winner."""
    score_scale: float
    """The score that makes a reward of 1."""
    redealt: Callable[[Struct, int], None] = _nothing
    """Update the record after the cards that a seat cannot see have been dealt anew.

    Only a game that records the seats' private histories needs it.
    """


RULES: Any = None


def bind(env_id: str, kernels: Kernels, groups: Sequence[Group]) -> Any:
    """This module for one game. The helpers, named with an underscore, become its kernels."""
    bound, rules = ModuleType(__name__), ModuleType(env_id)  # numba sees through modules.
    first_action, group_of = action_tables(groups)
    vars(rules).update(kernels._asdict(), first_action=first_action, group_of=group_of)
    vars(bound).update(globals(), RULES=rules)
    for name, template in globals().items():
        is_ours = isinstance(template, FunctionType) and template.__module__ == __name__
        if is_ours and template is not bind:
            copy = FunctionType(template.__code__, vars(bound))
            copy.__qualname__ += f"_{env_id}"
            vars(bound)[name] = inlined(copy) if name.startswith("_") else entry(copy)
    return bound


def _clear(row: Array) -> None:
    for index in range(len(row)):
        row[index] = 0


def _is_legal(game: Struct, action: int) -> bool:
    if not 0 <= action < len(RULES.group_of):
        return False
    group = RULES.group_of[action]
    return bool(game.legal[group] >> action - RULES.first_action[group] & 1)


def _write_mask(game: Struct, row: Array) -> None:
    _clear(row)
    for group in range(len(game.legal)):
        for place in each(game.legal[group]):
            row[RULES.first_action[group] + place] = 1


def _write_rewards(game: Struct, row: Array) -> None:
    _clear(row)
    winners = RULES.score(game, row) if game.status != LIVE else 0
    for seat in range(game.players if winners else 0):
        row[seat] = reward_of(game, row[seat] / RULES.score_scale, winners, seat)


def _take(game: Struct, action: int, work: Struct) -> None:
    if action == DEAL:
        RULES.start(game)
    elif action != REFRESH:
        RULES.apply(game, action, work)


def first_illegal(games: Array, envs: Array, actions: Array) -> int:
    """The first row whose action its game does not allow, or -1."""
    for row in range(len(envs)):
        if not _is_legal(games[envs[row]], actions[row]):
            return row
    return -1


def _show(game: Struct, work: Struct, observation: Array, mask: Array) -> None:
    RULES.find_legal(game, work)
    _clear(observation)
    RULES.observe(game, game.player, observation)
    _write_mask(game, mask)


def advance_one(
    games: Array, action: int, works: Array, observation: Array, mask: Array
) -> tuple[int, bool]:
    """Take a legal action in the only game; return the seat to move and whether it is over."""
    game = games[0]
    _take(game, action, works[0])
    _show(game, works[0], observation, mask)
    return game.player, game.status != LIVE


def advance(games: Array, start: int, stop: int, restart: bool, works: Array, rows: Any) -> None:
    """For the rows from `start` to `stop`, take a legal action and write what follows."""
    envs, actions, observations, masks, players, rewards, statuses = rows
    for row in range(start, stop):
        game = games[envs[row]]
        _take(game, actions[row], works[0])
        statuses[row] = game.status
        _write_rewards(game, rewards[row])
        if restart and game.status != LIVE:
            game.seed = following_seed(game.seed)
            RULES.start(game)
        _show(game, works[0], observations[row], masks[row])
        players[row] = game.player


def observe_seats(games: Array, envs: Array, seats: Array, rows: Array) -> None:
    """Write observations into rows of zeros."""
    for row in range(len(envs)):
        RULES.observe(games[envs[row]], seats[row], rows[row])


def reveal_games(games: Array, envs: Array, start: int, rows: Array) -> None:
    """Write the mover's observation and, from `start` on, the hidden cards into rows of zeros."""
    for row in range(len(envs)):
        game = games[envs[row]]
        RULES.observe(game, game.player, rows[row])
        reveal(game, rows[row, start:])


def score_games(games: Array, envs: Array, scores: Array, rewards: Array, winners: Array) -> None:
    """Write scores, rewards and winners into rows of zeros."""
    for row in range(len(envs)):
        won = RULES.score(games[envs[row]], scores[row])
        _write_rewards(games[envs[row]], rewards[row])
        for seat in range(winners.shape[1]):
            winners[row, seat] = won >> seat & 1


def redeal_game(games: Array, seat: int, seed: int, dealings: Array) -> None:
    seed_rng(games[0], seed)
    redeal(games[0], seat, dealings[0])
    RULES.redealt(games[0], seat)


def shuffle_cards(games: Array, cards: Array) -> None:
    seed_rng(games[0], games[0].seed)
    shuffle(games[0], cards, len(cards))


def log_events(
    games: Array, envs: Array, actions: Array, templates: Array, rings: Array, counts: Array
) -> None:
    """Add the events of legal actions, which are yet to be taken, to their games' rings."""
    for row in range(len(envs)):
        env = envs[row]
        rings[env, counts[env] % rings.shape[1]] = event_of(games[env], templates[actions[row]])
        counts[env] += 1

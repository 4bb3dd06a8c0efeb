"""Finding puzzles in games between the built-in agents."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rummy_agents.lineup import choose
from rummy_agents.reference import make
from rummy_agents.text.puzzle import Puzzle, melds_text
from rummy_env import BatchEnv, Card, best_play, spec
from rummy_env._util.checks import resolve_seed, whole_number
from rummy_env._util.files import printable
from rummy_env.kernels.jit import Array
from rummy_env.robbers.arrange import arrange
from rummy_env.variant.restoring import listed

MOST_PUZZLES = 10_000_000

_GAME = "robbers"
_GAMES_AT_ONCE = 128
# Some lay their cards early and build the table. Others keep them, and so have much to lay.
_PLAYERS = "greedy", "heuristic", "greedy", "random"


class _Level(NamedTuple):
    cards: range
    """On the table and in the hand together."""
    least_laid: int
    needs_table: bool
    """Whether the best laying must lay more than the hand could on an empty table."""


_LEVELS = {
    "easy": _Level(range(1, 25), least_laid=1, needs_table=False),
    "medium": _Level(range(25, 46), least_laid=2, needs_table=True),
    "hard": _Level(range(46, 107), least_laid=4, needs_table=True),
}


def puzzles(n: int, seed: int | None = 0, difficulty: str = "medium") -> Iterator[Puzzle]:
    """Yield `n` different puzzles: the starts of turns in four-player games of Robbers' Rummy.

    With the same seed, a larger `n` gives the same puzzles first. `difficulty` is "easy" for at
    most 24 cards on the table and in the hand together, "medium" for 25 to 45, or "hard" for more.
    Medium and hard puzzles cannot be solved without the cards on the table.
    """
    n = whole_number("n", n, 0, MOST_PUZZLES)
    if not isinstance(difficulty, str) or (level := _LEVELS.get(difficulty.lower())) is None:
        raise ValueError(f"difficulty is one of {', '.join(_LEVELS)}, not {printable(difficulty)}")
    rng = np.random.default_rng([resolve_seed(seed), level.cards.start])
    return itertools.islice(_endless(level, rng), n)


def _endless(level: _Level, rng: np.random.Generator) -> Iterator[Puzzle]:
    """A seat's turns in one game are much alike, so only one of them becomes a puzzle."""
    known = set()
    while True:
        for turns in _turns_of_each_seat(level, rng):
            found = (_as_puzzle(observation, level) for observation in rng.permutation(turns))
            puzzle = next(filter(None, found), None)
            if puzzle and (position := (puzzle.table, puzzle.hand)) not in known:
                known.add(position)
                yield puzzle


def _turns_of_each_seat(level: _Level, rng: np.random.Generator) -> list[list[Array]]:
    """The observations at the starts of turns that have the level's size and something to lay."""
    spaces = spec(_GAME)
    agents = [make(player, _GAME, int(rng.integers(2**31))) for player in _PLAYERS]
    lays = np.array([name.startswith("play") for name in spaces.action_names])
    batch = BatchEnv(_GAME, _GAMES_AT_ONCE, auto_reset=False)
    step = batch.reset(rng.integers(2**62, size=_GAMES_AT_ONCE))
    games, rows = np.arange(_GAMES_AT_ONCE), np.arange(_GAMES_AT_ONCE)
    turns = defaultdict(list)
    while len(games):
        observations, masks, seats = (
            step.observation[rows],
            step.action_mask[rows],
            step.player[rows],
        )
        seen = spaces.view(observations)
        on_table = seen["table"].sum(axis=1)
        size = on_table + seen["hand"].sum(axis=1)
        is_start = (seen["has_drawn"] == 0) & (seen["has_laid"] == 0) & ~seen["laid"].any(axis=1)
        fits = (size >= level.cards.start) & (size < level.cards.stop)
        for row in np.flatnonzero(is_start & fits & masks[:, lays].any(axis=1)):
            turns[games[row], seats[row]].append(observations[row])

        actions = choose(agents, seats, observations, masks, batch.context)
        step = batch.step(actions, envs=games)
        rows = np.flatnonzero(~(step.terminated | step.truncated) & (on_table < level.cards.stop))
        games = games[rows]
    seats_turns = list(turns.values())
    return [seats_turns[index] for index in rng.permutation(len(seats_turns))]


def _as_puzzle(observation: Array, level: _Level) -> Puzzle | None:
    seen = spec(_GAME).view(observation)
    hand = listed(seen["hand"])
    table = [Card(card) for card in listed(seen["table"])]
    puzzle = Puzzle(melds_text(arrange(table) or []), hand)
    if puzzle.optimum < level.least_laid:
        return None
    if level.needs_table and len(best_play([], hand).cards) == puzzle.optimum:
        return None
    return puzzle

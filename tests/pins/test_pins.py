"""All that users see of a game, the yardsticks' moves, and the inputs of stored networks.

Each pin was recorded with the release that brought it, and never changes.
Run this file to add those of a new table or agent: it keeps the columns that exist.
"""

import contextlib
import zlib
from pathlib import Path

import numpy as np
import pytest

import rummy_agents
from rummy_agents.networks.cards.encoder import Encoder
from rummy_agents.networks.features import encode
from rummy_env import Game, IllegalAction, render

PINS = Path(__file__).with_name("pins.npz")
ROWS = 700
AGENTS = ("random", "greedy", "heuristic")
TABLES = [
    ("american", {}),
    ("american", {"players": 8, "reward": "win"}),
    ("american", {"players": 2, "short_table": True, "opening_points": 0}),
    ("american", {"players": 5, "single_meld_opening": True}),
    ("american", {"players": 6, "opening_points": 75, "max_rounds": 12}),
    ("robbers", {}),
    ("robbers", {"players": 9, "hand_size": 11, "jokers": 6, "reward": "score"}),
    ("robbers", {"players": 2, "opening_points": 40}),
    ("robbers", {"discard_pile": True, "max_rounds": 20}),
    ("robbers", {"players": 5, "discard_pile": True, "opening_points": 40, "jokers": 4}),
]


def digest(*things):
    data = b"".join(x.encode() if isinstance(x, str) else x.tobytes() for x in things)
    return np.uint16(zlib.crc32(data) & 0xFFFF)


def check_refusals(game, rng):
    """Illegal actions are refused with a reason, whose wording is free to change."""
    illegal = np.flatnonzero(game.action_mask() == 0)
    for action in [illegal[0], *rng.choice(illegal, 12)]:
        with pytest.raises(IllegalAction, match=r"\w"):
            game.step(action)


def feature_sum(features):
    """One number that any change of a feature moves, and another processor's rounding does not."""
    values = np.concatenate([part.ravel() for part in features[:2]])
    return np.float32(values @ np.cos(np.arange(len(values))))


def walk(variant, options, moves=None):
    """Yield each game and its row of pins. The moves are given, or else a mix of the agents'."""
    rng, seed = np.random.default_rng(0), 0
    agents = {name: rummy_agents.make(name, variant) for name in AGENTS}
    game, encoder = Game(variant, seed=seed, **options), Encoder(variant)
    for number in range(ROWS):
        seen, other = (game.observation(), game.action_mask()), number % game.players
        check_refusals(game, rng)
        row = {
            "observation": digest(seen[0], game.observation(other), game.state()),
            "mask": digest(seen[1]),
            "features": feature_sum(encode(variant, *seen)),
            "cards": feature_sum(encoder(seen[0][None], seen[1][None])),
            "text": digest(render.to_text(game, other)),
            "resampled": digest(game.resample_hidden(other, seed=number).state()),
            **{name: np.int16(agent.act(*seen)) for name, agent in agents.items()},
        }
        leader = ("heuristic", "greedy", "random")[seed % 3]
        mover = "random" if rng.random() < 0.05 else leader
        before = game.clone()
        row["move"] = row[mover] if moves is None else moves[number]
        game.step(row["move"])
        row["result"] = digest(game.scores, game.rewards, str((game.winners, game.rummy)))
        yield before, row
        if game.is_over:
            seed += 1
            game = Game(variant, seed=seed, **options)


def agrees(column, row, pinned_row):
    found, pinned = row[column], pinned_row[column]
    if column in ("features", "cards"):
        return abs(found - pinned) < 1e-3
    return found == pinned


@pytest.mark.parametrize("table", range(len(TABLES)), ids=lambda n: str(TABLES[n]))
def test_every_row_is_as_released(table):
    pins = {key.split(".")[1]: x for key, x in np.load(PINS).items() if key.startswith(f"{table}.")}
    for number, (game, row) in enumerate(walk(*TABLES[table], pins["move"])):
        pinned = {column: pins[column][number] for column in row}
        for column, found in row.items():
            assert agrees(column, row, pinned), (
                f"row {number} is the first to differ: "
                f"{column} is {found}, not {pinned[column]}\n{game}"
            )


if __name__ == "__main__":
    columns = {}
    for index, arguments in enumerate(TABLES):
        rows = [row for _, row in walk(*arguments)]
        columns |= {f"{index}.{key}": np.array([row[key] for row in rows]) for key in rows[0]}
    with contextlib.suppress(FileNotFoundError):
        columns |= np.load(PINS)
    np.savez_compressed(PINS, **columns)

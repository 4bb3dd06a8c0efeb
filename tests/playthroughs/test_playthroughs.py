"""Recorded games that fail when a deal, a mask, an observation or a score changes.

After a change that is meant, run this file to record them anew, and read the difference.
"""

import random
import zlib
from pathlib import Path

import pytest

from rummy_env import Game

GAMES = {
    "american": ("american", 0, {}),
    "american_short_table": (
        "american",
        0,
        {"players": 2, "short_table": True, "opening_points": 20},
    ),
    "robbers": ("robbers", 0, {"players": 3, "jokers": 4, "hand_size": 11}),
    "robbers_danyliuk": ("robbers", 0, {"players": 2, "opening_points": 40, "discard_pile": True}),
}


def cards(pile):
    return " ".join(map(str, sorted(pile)))


def choose(game, rng):
    """Lay whenever possible. Only `random()` gives the same numbers in every Python version."""
    moves = sorted(map(game.action_name, game.legal_actions()))
    laying = [m for m in moves if m.split()[0] not in ("draw", "take", "discard", "end")]
    moves = laying or moves
    return moves[int(rng.random() * len(moves))]


def playthrough(variant, seed, options):
    game, rng = Game(variant, seed=seed, **options), random.Random(seed)
    lines = [f"{variant}, seed {seed}, {options}"]
    lines += [f"seat {seat} holds {cards(game.hand(seat))}" for seat in range(game.players)]
    lines += ["", "seat, checksum of all observations and masks, moves (of how many legal ones)"]
    while not game.is_over:
        seat, turn, moves, checksum = game.current_player, game.turn, [], 0
        while game.turn == turn and not game.is_over:
            for viewer in range(game.players):
                seen = game.observation(viewer).tobytes() + game.action_mask(viewer).tobytes()
                checksum = zlib.crc32(seen, checksum)
            move = choose(game, rng)
            moves.append(f"{move} ({len(game.legal_actions())})")
            game.step(move)
        lines.append(f"{seat} {checksum:08x} {', '.join(moves)}")
    lines += ["", f"on the table: {cards(card for meld in game.table for card in meld.cards)}"]
    lines += [
        f"seat {seat} scores {score:g}, reward {reward:.4f}, holding [{cards(game.hand(seat))}]"
        for seat, (score, reward) in enumerate(zip(game.scores, game.rewards, strict=True))
    ]
    return "\n".join(lines) + "\n"


def path_of(name):
    return Path(__file__).with_name(f"{name}.txt")


@pytest.mark.parametrize("name", GAMES)
def test_the_game_is_played_as_recorded(name):
    assert playthrough(*GAMES[name]) == path_of(name).read_text()


if __name__ == "__main__":
    for name, setup in GAMES.items():
        path_of(name).write_text(playthrough(*setup))

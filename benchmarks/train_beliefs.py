"""The recipe of the shipped beliefs: `python -m benchmarks.train_beliefs GAME FILE`."""

import sys

from rummy_agents import train_belief

_AMERICAN, _ROBBERS = "rummy_agents.american.gauntlet:", "rummy_agents.robbers.gauntlet:"
_SHORT, _DISCARDS = {"short_table": True}, {"discard_pile": True}

RECIPES = {
    "american": {
        "agents": [
            *["heuristic"] * 8,
            *["selfplay"] * 4,
            *["greedy"] * 3,
            *[f"{_AMERICAN}EarlyLayer", f"{_AMERICAN}LateDumper", "random"],
        ],
        "tables": [
            *[{}] * 7,
            *[{"players": 2, **_SHORT}, {"players": 3, "opening_points": 20, **_SHORT}],
            *[{"players": 5, "opening_points": 70}, {"players": 6}, {"players": 8}],
            *[{"opening_points": 0}, {"single_meld_opening": True}],
        ],
        "games": 28_000,
        "steps": 5600,
    },
    "robbers": {
        "agents": ["heuristic", "heuristic", "selfplay", "greedy", f"{_ROBBERS}LateDumper"],
        "tables": [
            *[{}, {}, {"players": 2}, {"players": 7}, {"opening_points": 40}],
            *[{"jokers": 6, "hand_size": 11, "players": 5}, _DISCARDS, _DISCARDS],
            {"players": 3, "opening_points": 40, **_DISCARDS},
        ],
        "games": 2700,
        "steps": 720,
    },
}

if __name__ == "__main__":
    game, path = sys.argv[1:]
    train_belief(game, **RECIPES[game]).save(path)  # type: ignore[arg-type]

"""The recipe of the shipped beliefs: `python -m benchmarks.train_beliefs GAME FILE`."""

import sys

from rummy_agents import train_belief

_AMERICAN, _ROBBERS = "rummy_agents.american.gauntlet:", "rummy_agents.robbers.gauntlet:"
_SHORT, _DISCARDS = {"short_table": True}, {"discard_pile": True}

RECIPES = {
    "american": {
        "agents": [
            *["heuristic"] * 3,
            *["selfplay"] * 2,
            *["greedy", f"{_AMERICAN}EarlyLayer", f"{_AMERICAN}LateDumper"],
        ],
        "tables": [
            *[{}] * 7,
            *[{"players": 2, **_SHORT}, {"players": 3, "opening_points": 20, **_SHORT}],
            *[{"players": 5, "opening_points": 70}, {"players": 6}, {"players": 8}],
            *[{"opening_points": 0}, {"single_meld_opening": True}],
        ],
        "games": 14_000,
        "steps": 2100,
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

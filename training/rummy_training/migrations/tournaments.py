"""Tournament folders of versions 1 and 2 as version 3, and tournament files of 0.3.0.

Those versions cut their blocks from the numbered games, across pairings, so no folder could grow.
Version 2 added the round robin.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

VERSIONS = 1, 2
BLOCK_FILES = "[0-9]" * 6 + ".npz"
COLUMNS = (
    *("game", "seed", "turns", "decisions", "rummy", "blocked", "truncated"),
    *("entrant", "score", "won", "opening_turn"),
)


def settings(file: Mapping[str, Any]) -> dict[str, Any]:
    """A limit on each call was also one on each decision."""
    if "decision_time" in file:
        return dict(file)
    return {"decision_time" if key == "time_limit" else key: value for key, value in file.items()}


def manifest(old: Mapping[str, Any]) -> dict[str, Any]:
    """Every key that version 3 has added has a default that says what the older ones did."""
    return {**old, "version": 3}


def check_block(old: Mapping[str, Any], number: int, arrays: Arrays) -> None:
    games, size = arrays["game"], _block_games(old)
    total = old["deals"] * old["options"]["players"] * len(_pairings(old))
    allowed = np.arange(number * size, min((number + 1) * size, total))
    if not np.array_equal(games, np.intersect1d(games, allowed)):
        raise ValueError("it holds games of another block")
    if "cost" in arrays and arrays["cost"].shape != (len(old["labels"]), 3):
        raise ValueError("cost has the wrong shape")


def blocks(old: Mapping[str, Any], stored: Mapping[int, Arrays]) -> dict[tuple[int, int], Arrays]:
    """The same games, by their pairing and the number of their block within it."""
    players, size, pairings = old["options"]["players"], _block_games(old), _pairings(old)
    total = old["deals"] * players * len(pairings)
    parts: dict[tuple[int, int], list[Arrays]] = defaultdict(list)
    for number, arrays in sorted(stored.items()):
        table, rotation = np.divmod(arrays["game"], players)
        if old.get("round_robin"):
            deal, pairing = np.divmod(table, len(pairings))
        else:
            pairing, deal = np.divmod(table, old["deals"])
        place = deal * players + rotation
        is_whole = len(place) == min(size, total - number * size)
        cost = arrays.get("cost", np.zeros((len(old["labels"]), 3))).astype(float)  # not in 0.1.0
        for key in sorted(set(zip(pairing.tolist(), (place // size).tolist(), strict=True))):
            own, members = (pairing == key[0]) & (place // size == key[1]), list(pairings[key[0]])
            part = {name: arrays[name][own] for name in COLUMNS}
            part["game"] = place[own]
            part["entrant"] = (part["entrant"][..., None] == members).argmax(-1).astype(np.int16)
            part["counted"] = np.full(own.sum(), is_whole)
            part["forfeit"] = np.zeros_like(part["won"])
            part["actions"] = arrays["actions"][np.repeat(own, arrays["decisions"])]
            part["cost"] = cost[members][None]
            cost[members] = 0  # It was measured for the whole block, and must count once.
            parts[key].append(part)
    return {key: _joined(pieces) for key, pieces in parts.items()}


def _joined(parts: list[Arrays]) -> Arrays:
    arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    cost, nothing = arrays["cost"].sum(axis=0), np.frombuffer(b"[]", np.uint8)
    added = {"replies": np.zeros(cost.shape, np.int64), "incidents": nothing, "exchanges": nothing}
    return {**arrays, **added, "cost": cost, "drew": np.array(False)}


def _block_games(old: Mapping[str, Any]) -> int:
    players = old["options"]["players"]
    return int(-(-old["block"] // players) * players)


def _pairings(old: Mapping[str, Any]) -> list[tuple[int, ...]]:
    everybody = range(len(old["labels"]))
    if old.get("round_robin"):
        return list(permutations(everybody, 2))
    if field := old["field"]:
        return [(entrant, *everybody[-field:]) for entrant in everybody[:-field]]
    return [tuple(everybody)]

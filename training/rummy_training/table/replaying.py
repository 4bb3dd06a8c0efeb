"""The Python side of a replay: one position of a record at a time, with what agents make of it."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from rummy_env import Record
from rummy_env.render.changes import rearrangement
from rummy_env.render.view import turn_start
from rummy_training.coach.players import labels, seat_labels
from rummy_training.table.names import named
from rummy_training.table.opinions import compare, widest
from rummy_training.table.scene import Scene, cards_scene, inside_scene


class Replay:
    """With a `seat`, only what that seat saw."""

    def __init__(self, record: Record, agents: Any, seat: int | None) -> None:
        self._record, self._seat, self._step = record, seat, 0
        self._decisions = {one.step: one for one in compare(record, agents, seat=seat)}
        self._agents = labels([name for name, _ in named(agents)])
        movers = [game.current_player for game in record.steps()]
        self._turns = [n for n, mover in enumerate(movers) if n == 0 or mover != movers[n - 1]]
        self._labels = seat_labels(record)

    def receive(self, message: Mapping[str, Any]) -> None:
        if message.get("do") == "go":
            self._step = min(max(int(message["step"]), 0), len(self._record.actions))

    def scene(self) -> Scene:
        game = next(islice(self._record.steps(), self._step, None))
        before, changes = turn_start(game), []
        if before and game.history:
            changes = [(game.history[-1][0], rearrangement(before.table, game.table))]
        scene = cards_scene(game, self._seat, before, changes, self._labels)
        now, decisions = self._decisions.get(self._step), list(self._decisions.values())
        followed = game.current_player if self._seat is None else self._seat
        scene["inside"] = inside_scene(self._record.variant, now) if now and now.values else None
        scene["replay"] = {
            "steps": len(self._record.actions),
            "turns": self._turns,
            "agents": self._agents,
            "seat": self._seat,
            "followed": self._labels[followed],
            "values": [[d.step, *d.values.values()] for d in decisions if d.seat == followed],
            "widest": [
                {
                    "step": one.step,
                    "turn": one.turn_number,
                    "name": self._labels[one.seat],
                    "moves": list(one.favourites.values()),
                    "difference": one.difference,
                }
                for one in widest(decisions)
            ],
        }
        return scene

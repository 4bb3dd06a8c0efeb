"""Playing games as one batch."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from rummy_env import BatchEnv
from rummy_env.variant import find_variant
from rummy_training.arena.failures import AgentError, Fault, record_of
from rummy_training.arena.players import Question
from rummy_training.arena.rows import COLUMNS, OUTCOMES, Array, Exchange, Games, Incident
from rummy_training.arena.schedule import Block, Schedule
from rummy_training.arena.umpire import Ruling, Umpire


def worst_score(variant: str) -> float:
    """What a forfeit scores, so that playing on is never worse."""
    if most := getattr(find_variant(variant), "most_loss", None):
        return -float(most)
    raise ValueError(f"a forfeit in {variant} has no score: its Variant must state most_loss")


class Runner:
    """The games of a block, without its first `skip`. The stand-in's role is after the members'."""

    def __init__(self, schedule: Schedule, block: Block, skip: int = 0) -> None:
        self._schedule, self._block, self._labels = schedule, block, schedule.members(block)
        self._places = np.array(schedule.places(block))[skip:]
        self._seeds, self.roles = (part[skip:] for part in schedule.roles(block))
        self.stand_in = len(self._labels)
        self._sitters = self.roles.copy()
        size = len(self._places)
        self._batch = BatchEnv(schedule.variant, size, 0, auto_reset=False, **schedule.options)
        start = self._batch.reset(seed=self._seeds)
        self._observations, self._masks = start.observation, start.action_mask
        self._seats = start.player
        self._is_over = np.zeros(size, bool)
        self._moves, self._counts = np.zeros((size, 256), np.int16), np.zeros(size, np.int32)
        self._incidents: list[Incident] = []
        self._exchanges: list[Exchange] = []

    def play(self, umpires: Mapping[int, Umpire], enough: Callable[[], bool]) -> None:
        """Play until all games are over, or `enough`. Without a stand-in, a fault is raised."""
        self._batch.keep_history(max(x.built.history_length for x in umpires.values()))
        talkers = [role for role, umpire in umpires.items() if umpire.built.talks]
        while len(live := np.flatnonzero(~self._is_over)) and not enough():
            movers = self._sitters[live, self._seats[live]]
            # Serving the longest queue lets the others grow, which keeps the batches large.
            queues = np.bincount(movers, minlength=self.stand_in)
            if talkers and queues[talkers].sum() < len(live):
                queues[talkers] = 0  # A language model waits until all games wait for it.
            role = int(queues.argmax())
            slots, umpire = live[movers == role], umpires[role]
            stop = self.stand_in not in umpires or role == self.stand_in
            question = partial(self._question, slots, umpire.built.history_length)
            ruling = umpire.decide(question, len(slots), stop)
            if stop and ruling.faults:
                row = min(ruling.faults)
                raise self.error(slots[row], ruling.faults[row], self._seats[slots[row]])
            self._follow(ruling, role, slots)

    def error(self, slot: int, fault: Fault, seat: int) -> AgentError:
        names = [self._labels[role] for role in self.roles[slot]]
        game = int(self._schedule.game_at(self._block.pairing, self._places[slot]))
        what = f"could not be built: {fault.what}" if fault.kind == "load" else fault.what
        error = AgentError(f"{names[seat]}, in seat {seat} of game {game}, {what}")
        error.entrant, error.game, error.fault = names[seat], game, fault
        moves = self._moves[slot, : self._counts[slot]].tolist()
        error.record = record_of(self._schedule, int(self._seeds[slot]), moves, names)
        error.__notes__ = list(fault.trace)
        return error

    def games(self, umpires: Mapping[int, Umpire], drew: bool) -> Games:
        """Those that are over."""
        over, outcomes = self._is_over, self._batch.outcomes()
        forfeit, scores = self._sitters == self.stand_in, outcomes.scores
        if forfeit.any():
            scores[forfeit] = worst_score(self._schedule.variant)
        columns = {
            "game": self._places,
            "seed": self._seeds,
            "turns": outcomes.turns,
            "decisions": self._counts,
            "rummy": outcomes.rummy,
            "blocked": outcomes.blocked,
            "truncated": outcomes.truncated,
            "counted": np.full(len(over), over.all()),
            "entrant": self.roles,
            "score": scores,
            "won": outcomes.winners,
            "opening_turn": outcomes.opening_turn,
            "forfeit": forfeit,
        }
        rows = {name: values[over].astype(COLUMNS[name]) for name, values in columns.items()}
        actions = self._moves[over][np.arange(self._moves.shape[1]) < self._counts[over, None]]
        finished = set(self._places[over].tolist())
        incidents = [x for x in self._incidents if x.place in finished]
        exchanges = [x for x in self._exchanges if x.place in finished]
        cost, replies = np.zeros((self.stand_in, 3)), np.zeros((self.stand_in, 3), np.int64)
        for role in umpires.keys() - {self.stand_in}:
            cost[role] = umpires[role].cost
        for exchange in exchanges:
            replies[exchange.role, OUTCOMES.index(exchange.outcome)] += 1
        return Games(rows, actions, cost, replies, drew, incidents, exchanges)

    def _question(self, slots: Array, history: int, rows: slice) -> Question:
        """The agent gets copies, so it cannot spoil anything here."""
        asked = slots[rows]
        context = self._batch.context(envs=asked, length=history) if history else None
        return Question(self._observations[asked], self._masks[asked], context)

    def _follow(self, ruling: Ruling, role: int, slots: Array) -> None:
        for x in ruling.exchanges:
            place, seat = int(self._places[slots[x.row]]), int(self._seats[slots[x.row]])
            said = x.prompt, x.reply, int(x.action), x.outcome, x.problem
            self._exchanges.append(Exchange(place, role, seat, *said))
        actions = ruling.actions
        if ruling.faults:
            for row, fault in ruling.faults.items():
                self._forfeit(slots[row], role, fault)
            slots, actions = (np.delete(x, list(ruling.faults)) for x in (slots, actions))
        step = self._batch.step(actions, envs=slots)
        if self._counts.max() == self._moves.shape[1]:
            self._moves = np.hstack([self._moves, self._moves])
        self._moves[slots, self._counts[slots]] = actions
        self._counts[slots] += 1
        self._observations[slots], self._masks[slots] = step.observation, step.action_mask
        self._seats[slots], self._is_over[slots] = step.player, step.terminated | step.truncated

    def _forfeit(self, slot: int, role: int, fault: Fault) -> None:
        self._sitters[slot, self.roles[slot] == role] = self.stand_in
        place, moves = int(self._places[slot]), int(self._counts[slot])
        self._incidents.append(Incident(place, role, moves, fault.kind, fault.message))

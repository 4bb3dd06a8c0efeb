"""Many games that are stepped together."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from rummy_env._util.checks import check_range, integers, whole_number
from rummy_env._util.dtypes import checked_dtype
from rummy_env.context import Context
from rummy_env.game import Game, IllegalAction
from rummy_env.game.from_observation import checked_observations, sample_games
from rummy_env.history import EventLog, checked_length
from rummy_env.kernels.dispatch import DEAL, REFRESH
from rummy_env.kernels.jit import Array
from rummy_env.kernels.piles import BLOCKED, LIVE, TRUNCATED
from rummy_env.kernels.rng import next_seeds
from rummy_env.kernels.slices import QUICK, share, slices
from rummy_env.seeds import slot_seeds
from rummy_env.spaces import blank_games, spec
from rummy_env.step import INT8, BatchStep, layout_of
from rummy_env.variant import resolve_options

__all__ = ["BatchEnv", "BatchStep", "Outcomes"]

MAX_ENVS, MAX_THREADS = 10_000_000, 256


class Outcomes(NamedTuple):
    """The results of finished games, one row per game. The first three have a column per seat."""

    scores: Array
    winners: Array
    opening_turn: Array
    """The seat's own turn in which it opened, counted from 1. It is 0 if the seat never opened."""
    turns: Array
    rummy: Array
    blocked: Array
    truncated: Array


class BatchEnv:
    """A batch of `num_envs` games with the same options.

    `seed` is one number for the whole batch, or a list that names each slot's first game. Batches
    with different seeds share no games, and without a seed a random one is used.

    A finished game restarts automatically, with a seed derived from its own. With
    `auto_reset=False` it stays finished until `reset`. Methods that take `envs` work only on those
    slots, and return their rows in that order. `history` is the number of public events to keep per
    game, and `observation_dtype` is "int8" or "float32".

    If Ctrl-C interrupts a `step` or `reset`, its games raise an error until they are reset.
    """

    def __init__(
        self,
        variant: str,
        num_envs: int,
        seed: ArrayLike | None = None,
        *,
        threads: int = 1,
        auto_reset: bool = True,
        history: int = 0,
        observation_dtype: Any = "int8",
        **options: Any,
    ) -> None:
        self._spec = spec(variant)
        self._options = resolve_options(variant, options)
        self.variant = self._spec.variant
        self.players: int = self._options["players"]
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        self.threads = whole_number("threads", threads, 1, MAX_THREADS)
        self.auto_reset = bool(auto_reset)
        self._dtype = checked_dtype(observation_dtype)
        self._all = np.arange(self.num_envs, dtype=np.int64)
        self._games = blank_games(self._spec, self._options, self.num_envs)
        self._games["seed"] = slot_seeds(seed, self._all)
        self._dealt = np.zeros(self.num_envs, bool)
        self._log: EventLog | None = None
        self.keep_history(history)

    @classmethod
    def from_games(cls, games: Iterable[Game], *, threads: int = 1, history: int = 0) -> Self:
        """Copies of games with the same options, as a batch with `auto_reset=False`."""
        given = [] if isinstance(games, Game) else list(games)
        if not given or not all(isinstance(game, Game) for game in given):
            raise ValueError("games must be a non-empty list of Game objects")
        first = given[0]
        for row, game in enumerate(given):
            if (game.variant, game._options) != (first.variant, first._options):
                raise ValueError(f"game {row} has other rules or options than game 0")
        states = np.frombuffer(b"".join(g._games.tobytes() for g in given), first._games.dtype)
        batch = cls._of_states(first.variant, first.options, states, threads, history)
        if batch._log:
            for slot, game in enumerate(given):
                batch._log.put(slot, game._events())
            batch._log.parents[:] = [game._lineage() for game in given]
        return batch

    @classmethod
    def from_observations(
        cls,
        variant: str,
        observations: ArrayLike,
        seed: ArrayLike | None = None,
        *,
        threads: int = 1,
        history: int = 0,
    ) -> Self:
        """`Game.from_observation` for each row, as a batch with `auto_reset=False`.

        `seed` is one number for the whole batch, or one per row. The hidden cards are dealt
        uniformly. For a search, use `rummy_agents.belief`, which deals realistic hands.
        """
        rows = checked_observations(spec(variant), observations, 2)
        slots = np.arange(whole_number("the number of observations", len(rows), 1, MAX_ENVS))
        options, states = sample_games(spec(variant), rows, slot_seeds(seed, slots))
        return cls._of_states(variant, options, states, threads, history)

    @classmethod
    def _of_states(
        cls, variant: str, options: dict[str, Any], states: Array, threads: int, history: int
    ) -> Self:
        batch = cls(
            variant, len(states), 0, threads=threads, auto_reset=False, history=history, **options
        )
        for part in slices(len(states), QUICK):
            batch._games[part], batch._dealt[part] = states[part], True
        if batch._log:
            batch._log.begin(batch._all)
        return batch

    def copies(self, envs: ArrayLike) -> Self:
        """A new batch of these slots' games, with `auto_reset=False`. A slot may come often."""
        slots = integers("envs", envs, np.size(envs))
        check_range("envs", slots, self.num_envs)
        rows = self.kernel_states().view(np.uint8).reshape(self.num_envs, -1)[slots]
        states = rows.view(self._games.dtype)[:, 0]
        batch = self._of_states(self.variant, self._options, states, self.threads, self.history)
        if batch._log and self._log:
            for name in ("rings", "counts", "late"):
                setattr(batch._log, name, getattr(self._log, name)[slots])
            batch._log.parents = self._log.lineage(slots)
        return batch

    def descend_from(self, keys: ArrayLike) -> None:
        """Set each `Context.parent`, from keys of shape (games, players) with 0 for none.

        An agent with memory then plays sampled games as it would play the real one.
        """
        parents = self._kept().parents
        parents[..., 0], parents[..., 1] = keys, np.iinfo(np.int64).max

    @property
    def options(self) -> dict[str, Any]:
        """Every rule option, defaults included."""
        return dict(self._options)

    @property
    def seeds(self) -> Array:
        """The seed of each slot's current game. `Game` deals the same cards from that seed."""
        return self._games["seed"].copy()

    def reset(
        self,
        seed: ArrayLike | None = None,
        *,
        envs: ArrayLike | None = None,
        out: BatchStep | None = None,
    ) -> BatchStep:
        """Deal new games.

        `seed` is one number for the whole batch, or one number per game. Without it, each slot's
        previous seed determines the next. `out` is as in `step`.
        """
        slots = self._slots(envs, dealt=False)
        out = self._output(len(slots), out)
        seeds = self._next_seeds(slots) if seed is None else slot_seeds(seed, slots)
        self._dealt[slots] = False
        self._games["seed"][slots] = seeds
        if self._log:
            self._log.begin(slots)
        self._advance(slots, np.full(len(slots), DEAL, np.int64), out)
        self._dealt[slots] = True
        return out

    def _next_seeds(self, slots: Array) -> Array:
        seeds = self._games["seed"][slots]
        following = seeds.copy()
        next_seeds(following)
        return np.where(self._dealt[slots], following, seeds)

    def _place(self, slot: int, game: Game) -> BatchStep:
        """Put a copy of `game` in place of a slot's new deal. The slot keeps its chain of seeds."""
        seed, self._dealt[slot] = self._games["seed"][slot], False
        self._games[slot] = game._games[0]
        self._games["seed"][slot] = seed
        if self._log:
            self._log.put(slot, game._events())
            self._log.parents[slot] = game._lineage()
        self._dealt[slot] = True
        return self.current(envs=[slot])

    def step(
        self, actions: ArrayLike, *, envs: ArrayLike | None = None, out: BatchStep | None = None
    ) -> BatchStep:
        """Take one action per game. If any is illegal, raise `IllegalAction` and change no game.

        The result is written into new arrays, or into those of `out`. That is an earlier step, or a
        `BatchStep` of your own contiguous arrays with the same shapes and dtypes. Its mask may
        also be boolean.
        """
        slots = self._slots(envs)
        return self._step(slots, integers("actions", actions, len(slots)), out)

    def _step(self, slots: Array, chosen: Array, out: BatchStep | None = None) -> BatchStep:
        """As `step`, for int64 actions and slots that are known to be distinct and dealt."""
        out = self._output(len(slots), out)
        row = self._spec._entries.first_illegal(self._games, slots, chosen)
        if row >= 0:
            reason = self.game(slots[row])._why_illegal(int(chosen[row]))
            raise IllegalAction(f"game {slots[row]}: {reason}")
        try:
            if self._log:
                self._log.add(self._games, slots, chosen)
            self._advance(slots, chosen, out)
            if self._log and self.auto_reset:
                self._log.begin(slots[out.terminated | out.truncated])
        except BaseException:
            self._dealt[slots] = False
            raise
        return out

    def current(self, *, envs: ArrayLike | None = None) -> BatchStep:
        """The current observations and masks, in the form that `step` returns."""
        slots = self._slots(envs)
        out = self._output(len(slots), None)
        self._advance(slots, np.full(len(slots), REFRESH, np.int64), out, restart=False)
        return out

    def _output(self, size: int, out: BatchStep | None) -> BatchStep:
        layout = layout_of(size, self._spec, self.players, self._dtype)
        return layout.new() if out is None else layout.checked(out)

    def _advance(self, slots: Array, actions: Array, out: BatchStep, restart: bool = True) -> None:
        restart = restart and self.auto_reset
        seen, masks, players, rewards, terminated, truncated = out
        observations = seen if seen.itemsize == 1 else np.empty(seen.shape, INT8)
        masks = masks if masks.dtype is INT8 else masks.view(INT8)
        statuses = np.empty(len(slots), INT8)
        rows = slots, actions, observations, masks, players, rewards, statuses

        def advance(part: slice) -> None:
            work = self._spec._thread.work
            self._spec._entries.advance(self._games, part.start, part.stop, restart, work, rows)
            if seen is not observations:
                seen[part] = observations[part]

        share(advance, len(slots), self._spec._rules.rows_at_once, self.threads)
        np.equal(statuses, TRUNCATED, truncated)
        np.not_equal(statuses, LIVE, terminated)
        terminated ^= truncated

    def observe(self, players: ArrayLike, *, envs: ArrayLike | None = None) -> Array:
        """The observations of the given seats. Give one seat for all games, or one per game."""
        slots = self._slots(envs)
        seats = self._seats(players, slots)
        observe, size = self._spec._entries.observe_seats, self._spec.observation_size
        return self._written(
            slots, size, lambda at, to: observe(self._games, slots[at], seats[at], to)
        )

    def _written(self, slots: Array, size: int, write: Callable[[slice, Array], None]) -> Array:
        """A row for each slot, in the batch's dtype. `write` fills a slice's int8 zeros."""
        rows = np.empty((len(slots), size), self._dtype)
        for part in slices(len(slots), QUICK):
            write(part, zeros := np.zeros(rows[part].shape, np.int8))
            rows[part] = zeros
        return rows

    @property
    def history(self) -> int:
        """The number of public events that are kept per game."""
        return self._log.length if self._log else 0

    def keep_history(self, length: int) -> None:
        """Keep at least `length` events from now on. Events that were dropped stay unknown."""
        if (length := checked_length(length, self.num_envs)) > self.history:
            log = EventLog(self._spec, self.num_envs, self.players, length)
            log.take_over(self._log)
            self._log = log

    def public_history(
        self,
        players: ArrayLike | None = None,
        *,
        envs: ArrayLike | None = None,
        length: int | None = None,
    ) -> Array:
        """Each game's latest events, as int8 of shape (games, history, 8), zero-padded in front.

        Seats are relative to `players`, which defaults to the seat to move. `length` selects fewer
        events.
        """
        slots, log = self._slots(envs), self._kept()
        size = log.length if length is None else whole_number("length", length, 0, log.length)
        return log.read(slots, self._seats(players, slots), size)

    def context(
        self,
        players: ArrayLike | None = None,
        *,
        envs: ArrayLike | None = None,
        length: int | None = None,
    ) -> Context:
        """The `Context` for agents with memory: the given seats' public histories and keys."""
        slots, log = self._slots(envs), self._kept()
        seats = slots, self._seats(players, slots)
        log.shown[seats] = True
        history = self.public_history(players, envs=envs, length=length)
        parent, parent_time = log.parents[seats].T
        return Context(history, log.keys[seats], parent, log.counts[slots], parent_time)

    def seat_keys(self, *, envs: ArrayLike | None = None) -> Array:
        """The key of every seat, of shape (games, players). Each new game gets new ones."""
        slots, log = self._slots(envs), self._kept()
        log.shown[slots] = True
        return log.keys[slots]

    def _kept(self) -> EventLog:
        if self._log is None:
            raise ValueError("this batch keeps no history: make it with history=256, for example")
        return self._log

    def _seats(self, players: Any, slots: Array) -> Array:
        if players is None:
            return self._games["player"][slots].astype(np.int64)
        given = np.full(len(slots), players) if np.ndim(players) == 0 else players
        seats = integers("players", given, len(slots))
        check_range("players", seats, self.players)
        return seats

    def state(self, *, envs: ArrayLike | None = None) -> Array:
        """Each game's `Game.state()`, which shows the hidden cards."""
        slots = self._slots(envs)
        reveal, start = self._spec._entries.reveal_games, self._spec.observation_size
        return self._written(
            slots, self._spec.state_size, lambda at, to: reveal(self._games, slots[at], start, to)
        )

    def kernel_states(self) -> Array:
        """The records that the kernels work on, not a copy. Call `current` after changing them."""
        self._slots(None)
        return self._games

    def outcomes(self, *, envs: ArrayLike | None = None) -> Outcomes:
        """The results of finished games. This needs `auto_reset=False`."""
        slots = self._slots(envs)
        scores, rewards = np.zeros((2, len(slots), self.players))
        winners, rummy = np.zeros(scores.shape, bool), np.empty(len(slots), bool)
        for part in slices(len(slots), QUICK):
            results = scores[part], rewards[part], winners[part]
            self._spec._entries.score_games(self._games, slots[part], *results)
            rummy[part] = self._spec._rules.rummies(self._games[slots[part]])
        status = self._games["status"][slots]
        opening_turn = self._games["opening_turn"][slots, : self.players]
        turns = self._games["turn"][slots]
        return Outcomes(
            scores, winners, opening_turn, turns, rummy, status == BLOCKED, status == TRUNCATED
        )

    def game(self, env: int) -> Game:
        """A copy of one slot's game. It has a history only if the batch has kept all of it."""
        slots = self._slots([whole_number("env", env, 0, self.num_envs - 1)])
        events = self._log.whole(env) if self._log else None
        game = Game._of_state(self._spec, self._options, self._games[slots], events)
        if self._log:
            game._parents = [(key, time) for key, time in self._log.lineage(env).tolist()]
        return game

    def _slots(self, envs: ArrayLike | None, dealt: bool = True) -> Array:
        slots = self._all
        if envs is not None:
            slots = integers("envs", envs, np.size(envs))
            check_range("envs", slots, self.num_envs)
            if not (slots[1:] > slots[:-1]).all() and len(np.unique(slots)) < len(slots):
                raise ValueError("envs names a game twice")
        are_dealt = self._dealt if envs is None else self._dealt[slots]
        if dealt and np.count_nonzero(are_dealt) < len(slots):
            raise RuntimeError(
                "call reset() first: a game has not been dealt, or was interrupted within a step"
            )
        return slots

    def __repr__(self) -> str:
        return f"<BatchEnv {self.variant}, {self.num_envs} games of {self.players} players>"

"""Determinization: sampling games that are consistent with an observation."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rummy_env.cards import bag_of
from rummy_env.kernels.dispatch import REFRESH
from rummy_env.kernels.interpreted import Fields
from rummy_env.kernels.jit import Array, Struct
from rummy_env.kernels.resample import DEALING
from rummy_env.spaces import Spec, blank_games
from rummy_env.variant import MAX_ROUNDS, Variant, resolve_options
from rummy_env.variant.restoring import Seen, counted, expect, fields_of, listed, unseen_cards

FAIR_DEALS, _PROPOSALS, _DEALS_A_PROPOSAL = 2000, 400, 25
_ONLY = np.zeros(1, np.int64)


def checked_observations(spaces: Spec, observations: ArrayLike, dimensions: int) -> Array:
    """int8 rows within the observation space. Floats that hold whole numbers will do."""
    given, size = np.asarray(observations), spaces.observation_size
    if given.ndim != dimensions or given.shape[-1] != size or given.dtype.kind not in "iuf":
        wanted = f"(games, {size})" if dimensions == 2 else f"({size},)"
        raise ValueError(
            f"expected numbers of shape {wanted}, as {spaces.env_id} observes, "
            f"not {given.dtype} of shape {given.shape}"
        )
    rows = given.reshape(-1, size)
    inside = (rows >= 0) & (rows <= spaces.observation_high)
    if given.dtype.kind == "f":
        inside &= rows == np.floor(rows)
    if not inside.all():
        field = _field_at(spaces, inside.all(axis=0).argmin())
        expect(False, f"{field} holds a value out of range")
    return np.array(rows, np.int8, order="C")


def sample_games(spaces: Spec, rows: Array, seeds: Array) -> tuple[dict[str, Any], Array]:
    """The options, and a record for each checked row. Equal rows and seeds give equal games."""
    rows_of: dict[bytes, list[int]] = {}
    for index, row in enumerate(rows):
        rows_of.setdefault(row.tobytes(), []).append(index)
    rounds = spaces._rules.options.get("max_rounds", MAX_ROUNDS).default
    rounds = max(rounds, int(spaces.view(rows)["rounds_left"].max()))
    games, options = np.zeros(len(rows), spaces._rules.record), None
    for indices in rows_of.values():
        try:
            sampler = _Sampler(spaces, rows[indices[0]], rounds)
            if options not in (None, sampler.options):
                raise ValueError(
                    "the games of a batch need the same options, but this one's differ"
                )
            options = sampler.options
            sampler.fill(games, indices, seeds)
        except ValueError as error:
            raise ValueError(f"row {indices[0]}: " * (len(rows) > 1) + str(error)) from None
    assert options is not None
    return options, games


def by_options(spaces: Spec, rows: Array) -> list[Array]:
    """The numbers of the rows, in groups that show the same options and so can form a batch."""
    seen = spaces.view(rows)
    names = [
        name for name in (*spaces._rules.options, "reward_is_score") if name in seen.dtype.names
    ]
    shown, groups = np.unique(
        np.column_stack([seen[n] for n in names]), return_inverse=True, axis=0
    )
    return [np.flatnonzero(groups.ravel() == group) for group in range(len(shown))]


def note_known(rules: Variant, game: Struct, known: Array) -> None:
    """Count, for each seat, the cards that a new deal must leave in its hand."""
    known[:] = 0
    for seat in range(game.players):
        np.add.at(known[seat], rules.known_cards(game, seat), 1)
    for card in rules.in_transit(game):
        known[game.player, card] = max(known[game.player, card], 1)


class Dealer:
    """Deals anew the cards that one seat of a position cannot see. Where they were has no effect.

    Its methods take a copy of that position, as an array of one record, and change it.
    """

    def __init__(self, spaces: Spec, position: Array, seat: int) -> None:
        self.spec, self.rules, self.seat = spaces, spaces._rules, seat
        self.dealing = np.zeros(1, DEALING)
        note_known(self.rules, Fields(position[0]), self.dealing["known"][0])
        self._row = np.empty(spaces.observation_size, np.int8)
        self._mask = np.empty(spaces.num_actions, np.int8)

    def deal(self, game: Array, rng: np.random.Generator) -> None:
        """Deal until the seat on turn can finish its turn. If few hands can, propose some."""
        dealing = self.dealing
        for attempt in range(FAIR_DEALS + _PROPOSALS * _DEALS_A_PROPOSAL):
            if attempt >= FAIR_DEALS and attempt % _DEALS_A_PROPOSAL == 0:
                dealing = self._with_proposal(game, rng)
            self.spec._entries.redeal_game(game, self.seat, int(rng.integers(2**63)), dealing)
            if self.can_go_on(game):
                return
        raise ValueError("no hand was found with which the seat on turn could finish its turn")

    def can_go_on(self, game: Array) -> bool:
        """Find the legal actions anew."""
        self.rules.forget_hands(Fields(game[0]))
        work = self.spec._thread.work
        _, over = self.spec._entries.advance_one(game, REFRESH, work, self._row, self._mask)
        return bool(over or self._mask.any())

    def _with_proposal(self, game: Array, rng: np.random.Generator) -> Array:
        """The dealing, with cards that may help the seat on turn counted as known."""
        dealing, trial = self.dealing.copy(), game.copy()
        seen = fields_of(self.spec.view(_observed(self.spec, game, self.seat)))
        known, mover = dealing["known"][0], int(trial["player"][0])
        unseen = unseen_cards(seen, int(trial["jokers"][0]), self.rules.deck)
        unseen -= np.delete(known, self.seat, axis=0).sum(axis=0)
        spare = unseen.copy()
        if seen["recycled"].any():  # The stock needs its share of those.
            former = listed(np.minimum(unseen, seen["recycled"]))
            spare -= counted(rng.permutation(former)[: seen["stock_size"]].tolist())
        held = listed(known[mover])

        def finishes(cards: list[int]) -> bool:
            trial["hands"][0, mover] = bag_of(held + cards)
            return self.can_go_on(trial)

        room = int(seen["hand_sizes"][seen["to_move"]]) - len(held)
        pool = rng.permutation(listed(spare)).tolist()
        cards = self.rules.propose_cards(Fields(game[0]), held, pool, room, finishes)
        known[mover] += counted(cards[:room]).astype(np.int8)
        return dealing


def _observed(spaces: Spec, game: Array, seat: int) -> Array:
    rows = np.zeros((1, spaces.observation_size), np.int8)
    spaces._entries.observe_seats(game, _ONLY, np.array([seat], np.int64), rows)
    return rows[0]


class _Sampler:
    """Checks one observation, and then deals its hidden cards as often as is wanted."""

    def __init__(self, spaces: Spec, row: Array, max_rounds: int) -> None:
        self.spec, self.seen = spaces, fields_of(spaces.view(row))
        self.options = observed_options(spaces._rules, self.seen, max_rounds)
        self.seat, self.first = int(self.seen["seat"]), blank_games(spaces, self.options, 1)
        spaces._rules.restore(Fields(self.first[0]), self.seen)
        wrong = _observed(spaces, self.first, self.seat) != row
        expect(not wrong.any(), f"{_field_at(spaces, wrong.argmax())} disagrees with the rest")
        self.dealer = Dealer(spaces, self.first, self.seat)

    def fill(self, games: Array, indices: list[int], seeds: Array) -> None:
        dealer, own_turn = self.dealer, self.seen["to_move"] == 0
        if own_turn:  # Then no hidden card bears on the legal actions.
            expect(dealer.can_go_on(self.first), "its turn cannot be finished")
        games[indices] = self.first
        games["seed"][indices] = seeds[indices]
        for index in indices:
            game, seed = games[index : index + 1], int(seeds[index])
            self.spec._entries.redeal_game(game, self.seat, seed, dealer.dealing)
            if not (own_turn or dealer.can_go_on(game)):
                dealer.deal(game, np.random.default_rng(seed))


def observed_options(
    rules: Variant, seen: Seen, max_rounds: int = MAX_ROUNDS.default
) -> dict[str, Any]:
    """The options of a game that gives this observation."""
    options = {
        name: type(option.default)(seen[name])
        for name, option in rules.options.items()
        if name in seen
    }
    options |= {"reward": "score" if seen["reward_is_score"] else "win"}
    if "max_rounds" in rules.options:
        options["max_rounds"] = max_rounds
    try:
        return resolve_options(rules.key, options | rules.unobserved_options(options))
    except ValueError as error:
        raise ValueError(f"no game gives this observation: {error}") from None


def _field_at(spaces: Spec, place: Any) -> str:
    return next(field.name for field in reversed(spaces.fields) if field.start <= place)

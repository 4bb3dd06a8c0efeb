"""Games played out by the heuristic in compiled code, and the `search` agent that uses them."""

from typing import Any

import numpy as np

from rummy_agents.american.card_counting import look
from rummy_agents.american.hand_eval import NO_DISCARD, NO_SPLIT, SCRATCH, best_discard, weigh_hand
from rummy_agents.american.heuristic import choose, gain_of_opening, is_tempting
from rummy_agents.american.params import TUNED
from rummy_agents.american.partitions import next_step
from rummy_agents.search.staged import SearchAgent
from rummy_env.american.actions import DISCARD, DRAW, FIRST_ACTION, TAKE
from rummy_env.american.inverse import allowed, is_legal, rebuild
from rummy_env.american.mask import find_legal
from rummy_env.american.melding import is_opening
from rummy_env.american.moves import SCALE, apply, score, start
from rummy_env.american.observation import as_observation
from rummy_env.american.state import DECK_SIZE, GAME, HAND_SIZE, SEATS
from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Array, Struct, each, entry, kernel, lsb, thread_scratch
from rummy_env.kernels.piles import LIVE, reward_of
from rummy_env.kernels.resample import DEALING, redeal
from rummy_env.kernels.rng import seed_rng
from rummy_env.kernels.slices import slices

MOST_DISCARDS = 4
DOUBT = 40.0
"""A discard is tried if the heuristic values it within so many points of its best."""

EARLY_ROUNDS, NEARLY_OUT = 3, 3
"""In the first rounds playouts are long and tell little, unless the deadwood is this small."""

_PLAYOUT = np.dtype(
    [("games", GAME, 2), ("dealing", DEALING), ("pool", bits.BAG), ("scores", "f8", SEATS)],
    align=True,
)


@kernel
def _can_go_on(game: Struct) -> bool:
    """Whether the game is live and, as any real one does, has a card to draw and one to take."""
    piles = game.discards_size > 0 and game.stock_size + game.discards_size > 1
    return bool(game.status == LIVE and (game.has_drawn or piles))


@kernel
def _play(game: Struct, action: int, scratch: Struct) -> None:
    """Make a move. A take buries the top of the stock, so that later turns draw the same cards.

    The stock's order is random anyway, and playouts that part ways go on sharing their luck.
    """
    if action == TAKE:
        for place in range(game.stock_size - 1, 0, -1):
            game.stock[place], game.stock[place - 1] = game.stock[place - 1], game.stock[place]
    apply(game, action, scratch.work)


@kernel
def _holds_and_discards(game: Struct, scratch: Struct, params: Struct) -> bool:
    """Make the commonest move, which needs no costly list of the ways to open, if it is the one."""
    if not game.has_drawn or game.pending or game.opened[game.player] or is_opening(game):
        return False
    look(game, scratch.counting, params)
    card = best_discard(game, scratch, params)
    best = scratch.prospects[card]
    if best.deadwood == 0 or (
        best.split != NO_SPLIT and gain_of_opening(game, best, scratch, params) > 0
    ):
        return False
    apply(game, FIRST_ACTION[DISCARD] + card, scratch.work)
    return True


@kernel
def _finish(game: Struct, scratch: Struct, seat_params: Array) -> None:
    """Play to the end, each seat with its own parameters, or all with the only ones."""
    while _can_go_on(game):
        params = seat_params[game.player % len(seat_params)]
        if _holds_and_discards(game, scratch, params):
            continue
        find_legal(game, scratch.work)
        action = choose(game, scratch, params)
        if not is_legal(game, action):
            return
        _play(game, action, scratch)


@entry
def play_deals(games: Array, scratches: Array, seat_params: Array, scores: Array) -> None:
    """Deal each game from its seed and play it out with its row of parameters. For tuning."""
    for row in range(len(games)):
        start(games[row])
        _finish(games[row], scratches[0], seat_params[row])
        score(games[row], scores[row])


@kernel
def _adds_up(game: Struct, unseen: Struct) -> bool:
    """Whether the cards are one pack, the unseen ones filling the hidden places exactly."""
    places = game.stock_size
    cards = game.stock_size + game.discards_size + bits.size_of(game.hands[0])
    for seat in range(1, game.players):
        size, known = bits.size_of(game.hands[seat]), bits.size_of(game.known[seat])
        if not known <= size <= HAND_SIZE:
            return False
        places += size - known
        cards += size
    for index in range(game.meld_count):
        cards += game.melds[index].size
    return bool(cards == DECK_SIZE and places == bits.size_of(unseen))


@kernel
def _place_unseen(row: Array, scratch: Struct, playout: Struct) -> None:
    """Put the unseen cards somewhere, ready for `redeal`."""
    seen, game, pool = as_observation(row), scratch.game, playout.pool
    bits.copy_bag(pool, scratch.counting.unseen)

    # Former discards go to the stock first. Who drew the others is not observed.
    size = 0
    for card in range(bits.CARDS):
        for _ in range(seen.recycled[card]):
            if bits.kinds_in(pool) >> card & 1:
                game.stock[size], game.drawn_by[size] = card, 1 + size % (game.players - 1)
                size += 1
                bits.remove(pool, card)
    game.refill_size = size if size >= game.stock_size else 0
    for place in range(game.stock_size, size):
        bits.put(pool, game.stock[place])
    for place in range(size, game.stock_size):
        game.stock[place] = lsb(bits.kinds_in(pool))
        bits.remove(pool, game.stock[place])

    for seat in range(1, game.players):
        hand, known, size = game.hands[seat], game.known[seat], bits.size_of(game.hands[seat])
        bits.copy_bag(hand, known)
        for _ in range(size - bits.size_of(known)):
            card = lsb(bits.kinds_in(pool))
            bits.put(hand, card)
            bits.remove(pool, card)
        bits.write_counts(playout.dealing.known[seat], known)


@entry
def _play_out(row: Array, actions: Array, seeds: Array, results: Array, room: Any) -> None:
    scratches, playouts, seat_params = room
    scratch, playout = scratches[0], playouts[0]
    rebuild(row, scratch.game, scratch.work)
    look(scratch.game, scratch.counting, seat_params[0])
    if not (_can_go_on(scratch.game) and _adds_up(scratch.game, scratch.counting.unseen)):
        return
    _place_unseen(row, scratch, playout)
    sample, game = playout.games[0], playout.games[1]
    for index in range(len(seeds)):
        playout.games[0] = scratch.game
        seed_rng(sample, seeds[index])
        redeal(sample, 0, playout.dealing)
        for column in range(len(actions)):
            playout.games[1] = sample
            _play(game, actions[column], scratch)
            _finish(game, scratch, seat_params)
            winners = score(game, playout.scores)
            if winners:
                results[index, column] = reward_of(game, playout.scores[0] / SCALE, winners, 0)


@kernel
def _is_early(card: int, scratch: Struct) -> bool:
    return bool(
        scratch.counting.rounds < EARLY_ROUNDS and scratch.prospects[card].deadwood > NEARLY_OUT
    )


@kernel
def _list_rivals(game: Struct, scratch: Struct, params: Struct, rivals: Array) -> None:
    """Write the moves that the heuristic nearly made, and the other side of laying or holding."""
    if not game.has_drawn:
        weigh_hand(game, scratch, params)
        if is_tempting(game, scratch) and not _is_early(NO_DISCARD, scratch):
            rivals[0], rivals[1] = DRAW, TAKE
        return
    card = best_discard(game, scratch, params)
    if game.pending or card == NO_DISCARD or _is_early(card, scratch):
        return
    best, cards = scratch.prospects[card], game.legal[DISCARD]
    if best.split != NO_SPLIT:
        rivals[0] = next_step(game, scratch.work, scratch.survey.partitions[best.split])
    for place in range(1, 1 + MOST_DISCARDS):
        pick = NO_DISCARD
        for card in each(cards):
            if pick == NO_DISCARD or scratch.prospects[card].value > scratch.prospects[pick].value:
                pick = card
        if pick != NO_DISCARD and scratch.prospects[pick].value > best.value - DOUBT:
            rivals[place] = FIRST_ACTION[DISCARD] + pick
            cards &= ~(1 << pick)


@entry
def _list_candidates(
    row: Array, mask: Array, scratches: Array, tuned: Array, actions: Array
) -> None:
    scratch, params = scratches[0], tuned[0]
    rebuild(row, scratch.game, scratch.work)
    chosen = choose(scratch.game, scratch, params)
    actions[0] = allowed(chosen, mask)
    for place in range(1, len(actions)):
        actions[place] = actions[0]
    _list_rivals(scratch.game, scratch, params, actions[1:])
    for place in range(1, len(actions)):
        sound = is_legal(scratch.game, actions[0]) and is_legal(scratch.game, actions[place])
        if not (sound and mask[actions[place]]):
            actions[place] = actions[0]


class AmericanSearch(SearchAgent):
    """Weighs the heuristic's close calls by the reward in force: the score, or the win."""

    evidence = 1.0

    def _candidates(self, observation: Array, action_mask: Array) -> Array:
        actions = np.zeros(2 + MOST_DISCARDS, np.int64)
        _list_candidates(observation, action_mask, thread_scratch(SCRATCH), TUNED, actions)
        return np.array(list(dict.fromkeys(actions)))

    def _play_out(self, observation: Array, actions: Array, seeds: Array) -> Array:
        results = np.zeros((len(seeds), len(actions)))
        for part in slices(len(seeds)):
            room = thread_scratch(SCRATCH), np.zeros(1, _PLAYOUT), TUNED
            _play_out(observation, actions, seeds[part], results[part], room)
        return results

"""Games played out by the heuristic in compiled code, and the `search` agent that uses them."""

import numpy as np

from rummy_agents.american.heuristic import choose, gain_of_opening, is_tempting
from rummy_agents.american.plans import is_opening, next_step
from rummy_agents.american.prospects import MIND, NO_DISCARD, NO_PLAN, best_discard, weigh_hand
from rummy_agents.american.rebuild import allowed, is_legal, rebuild
from rummy_agents.american.sight import look
from rummy_agents.american.style import TUNED
from rummy_agents.search import SearchAgent
from rummy_env._core.boards import BAG, CARDS, kinds_in, put, remove, size_of, write_counts
from rummy_env._core.hidden import DEALING, redeal
from rummy_env._core.jit import Array, Struct, entry, kernel, lowest
from rummy_env._core.scratch import scratch
from rummy_env._core.table import LIVE, WENT_OUT, seed_chance
from rummy_env.american.actions import DISCARD, DRAW, FIRST_ACTION, TAKE
from rummy_env.american.mask import find_legal
from rummy_env.american.moves import SCORE_SCALE, apply, score, start
from rummy_env.american.observation import as_observation
from rummy_env.american.state import DECK_SIZE, GAME, HAND_SIZE, SEATS

MOST_DISCARDS = 4
DOUBT = 40.0
"""A discard is tried if the heuristic values it within so many points of its best."""

EARLY_ROUNDS, NEARLY_OUT = 3, 3
"""In the first rounds playouts are long and tell little, unless the rest is as small as this."""

_TABLE = np.dtype(
    [("games", GAME, 2), ("dealing", DEALING), ("pool", BAG), ("scores", "f8", SEATS)], align=True
)


@kernel
def _can_go_on(game: Struct) -> bool:
    """Whether the game is live and, as any real one does, has a card to draw and one to take."""
    piles = game.discards_size > 0 and game.stock_size + game.discards_size > 1
    return bool(game.status == LIVE and (game.has_drawn or piles))


@kernel
def _play(game: Struct, action: int, mind: Struct) -> None:
    """Make a move. A take buries the top of the stock, so that later turns draw the same cards.

    The stock's order is random anyway, and playouts that part ways go on sharing their luck.
    """
    if action == TAKE:
        for place in range(game.stock_size - 1, 0, -1):
            game.stock[place], game.stock[place - 1] = game.stock[place - 1], game.stock[place]
    apply(game, action, mind.work)


@kernel
def _holds_and_discards(game: Struct, mind: Struct, style: Struct) -> bool:
    """Make the commonest move, which needs no costly list of the ways to open, if it is the one."""
    if not game.has_drawn or game.pending or game.opened[game.player] or is_opening(game):
        return False
    look(game, mind.sight, style)
    card = best_discard(game, mind, style)
    best = mind.prospects[card]
    if best.rest == 0 or (best.plan != NO_PLAN and gain_of_opening(game, best, mind, style) > 0):
        return False
    apply(game, FIRST_ACTION[DISCARD] + card, mind.work)
    return True


@kernel
def _finish(game: Struct, mind: Struct, styles: Array) -> None:
    """Play to the end, each seat in its own style, or all in the only one."""
    while _can_go_on(game):
        style = styles[game.player % len(styles)]
        if _holds_and_discards(game, mind, style):
            continue
        find_legal(game, mind.work)
        action = choose(game, mind, style)
        if not is_legal(game, action):
            return
        _play(game, action, mind)


@entry
def play_deals(games: Array, minds: Array, styles: Array, scores: Array) -> None:
    """Deal each game from its seed and play it out in its row of styles. For tuning."""
    for row in range(len(games)):
        start(games[row])
        _finish(games[row], minds[0], styles[row])
        score(games[row], scores[row])


@kernel
def _adds_up(game: Struct, unseen: Struct) -> bool:
    """Whether the cards are one pack, the unseen ones filling the hidden places exactly."""
    places = game.stock_size
    cards = game.stock_size + game.discards_size + size_of(game.hands[0])
    for seat in range(1, game.players):
        size, known = size_of(game.hands[seat]), size_of(game.known[seat])
        if not known <= size <= HAND_SIZE:
            return False
        places += size - known
        cards += size
    for index in range(game.meld_count):
        cards += game.melds[index].size
    return bool(cards == DECK_SIZE and places == size_of(unseen))


@kernel
def _place_unseen(row: Array, mind: Struct, table: Struct) -> None:
    """Put the unseen cards somewhere, ready for `redeal`."""
    seen, game, pool = as_observation(row), mind.game, table.pool
    unseen = mind.sight.unseen
    pool.once, pool.twice, pool.jokers = unseen.once, unseen.twice, unseen.jokers

    # Former discards go to the stock first. Who drew the others is not observed.
    size = 0
    for card in range(CARDS):
        for _ in range(seen.recycled[card]):
            if kinds_in(pool) >> card & 1:
                game.stock[size], game.drawn_by[size] = card, 1 + size % (game.players - 1)
                size += 1
                remove(pool, card)
    game.refill_size = size if size >= game.stock_size else 0
    for place in range(game.stock_size, size):
        put(pool, game.stock[place])
    for place in range(size, game.stock_size):
        game.stock[place] = lowest(kinds_in(pool))
        remove(pool, game.stock[place])

    for seat in range(1, game.players):
        hand, known, size = game.hands[seat], game.known[seat], size_of(game.hands[seat])
        hand.once, hand.twice, hand.jokers = known.once, known.twice, known.jokers
        for _ in range(size - size_of(known)):
            card = lowest(kinds_in(pool))
            put(hand, card)
            remove(pool, card)
        write_counts(table.dealing.known[seat], known)


@entry
def _play_out(
    row: Array,
    actions: Array,
    seeds: Array,
    minds: Array,
    tables: Array,
    styles: Array,
    results: Array,
) -> None:
    mind, table = minds[0], tables[0]
    rebuild(row, mind.game, mind.work)
    look(mind.game, mind.sight, styles[0])
    if not (_can_go_on(mind.game) and _adds_up(mind.game, mind.sight.unseen)):
        return
    _place_unseen(row, mind, table)
    sample, game = table.games[0], table.games[1]
    for index in range(len(seeds)):
        table.games[0] = mind.game
        seed_chance(sample, seeds[index])
        redeal(sample, 0, table.dealing)
        for column in range(len(actions)):
            table.games[1] = sample
            _play(game, actions[column], mind)
            _finish(game, mind, styles)
            if game.status == WENT_OUT:
                score(game, table.scores)
                won = 1.0 if game.player == 0 else -1 / (game.players - 1)
                results[index, column] = (
                    table.scores[0] / SCORE_SCALE if game.reward_is_score else won
                )


@kernel
def _is_early(card: int, mind: Struct) -> bool:
    return bool(mind.sight.rounds < EARLY_ROUNDS and mind.prospects[card].rest > NEARLY_OUT)


@kernel
def _list_rivals(game: Struct, mind: Struct, style: Struct, rivals: Array) -> None:
    """Write the moves that the heuristic nearly made, and the other side of laying or holding."""
    if not game.has_drawn:
        weigh_hand(game, mind, style)
        if is_tempting(game, mind) and not _is_early(NO_DISCARD, mind):
            rivals[0], rivals[1] = DRAW, TAKE
        return
    card = best_discard(game, mind, style)
    if game.pending or card == NO_DISCARD or _is_early(card, mind):
        return
    best, cards = mind.prospects[card], game.legal[DISCARD]
    if best.plan != NO_PLAN:
        rivals[0] = next_step(game, mind.work, mind.survey.plans[best.plan])
    for place in range(1, 1 + MOST_DISCARDS):
        pick, untried = NO_DISCARD, cards
        while untried:
            card = lowest(untried)
            untried &= untried - 1
            if pick == NO_DISCARD or mind.prospects[card].value > mind.prospects[pick].value:
                pick = card
        if pick != NO_DISCARD and mind.prospects[pick].value > best.value - DOUBT:
            rivals[place] = FIRST_ACTION[DISCARD] + pick
            cards &= ~(1 << pick)


@entry
def _list_candidates(row: Array, mask: Array, minds: Array, styles: Array, actions: Array) -> None:
    mind, style = minds[0], styles[0]
    rebuild(row, mind.game, mind.work)
    chosen = choose(mind.game, mind, style)
    actions[0] = allowed(chosen, mask)
    for place in range(1, len(actions)):
        actions[place] = actions[0]
    _list_rivals(mind.game, mind, style, actions[1:])
    for place in range(1, len(actions)):
        sound = is_legal(mind.game, actions[0]) and is_legal(mind.game, actions[place])
        if not (sound and mask[actions[place]]):
            actions[place] = actions[0]


class AmericanSearch(SearchAgent):
    """Weighs the heuristic's close calls by the reward in force: the score, or the win."""

    evidence = 1.0

    def _candidates(self, observation: Array, action_mask: Array) -> Array:
        actions = np.zeros(2 + MOST_DISCARDS, np.int64)
        _list_candidates(observation, action_mask, scratch(MIND), TUNED, actions)
        return np.array(list(dict.fromkeys(actions)))

    def _play_out(self, observation: Array, actions: Array, seeds: Array) -> Array:
        results = np.zeros((len(seeds), len(actions)))
        _play_out(observation, actions, seeds, scratch(MIND), np.zeros(1, _TABLE), TUNED, results)
        return results

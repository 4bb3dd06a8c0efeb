"""The legal actions of Double Rummy, as one board for each group of actions."""

from rummy_env.american import actions
from rummy_env.american.lookahead import can_finish, is_hopeless
from rummy_env.american.melding import add_or_swap, choices_for, is_opening, lay_meld
from rummy_env.american.state import NO_CARD, room_in, wild_cards
from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Struct, each, inlined, kernel, popcount
from rummy_env.kernels.piles import LIVE


@kernel
def layoffs(game: Struct) -> tuple[int, int, int]:
    """The cards that could join a run, join a set, and be swapped for a joker."""
    runs = sets = swaps = 0
    for index in range(game.meld_count):
        meld = game.melds[index]
        above, below, in_set = room_in(meld)
        runs, sets, swaps = runs | above | below, sets | in_set, swaps | wild_cards(meld)
    return runs, sets, swaps


@kernel
def _offer_table_moves(game: Struct, runs: int, sets: int, swaps: int) -> None:
    """Rule 4: every new meld, addition and swap that the cards allow."""
    hand, legal = game.hands[game.player], game.legal
    held = hand.once
    legal[actions.ADD] = held & (runs | sets)
    legal[actions.SWAP] = held & swaps if game.opened[game.player] else 0

    middle = bits.down(held)
    high = bits.down(middle)
    for pattern in range(actions.RUN_PATTERNS if hand.jokers else 1):
        if popcount(pattern) <= hand.jokers:
            starts = bits.DECK if pattern & 1 else held
            starts &= bits.DECK if pattern & 2 else middle
            legal[actions.NEW_RUN + pattern] = starts & (bits.DECK if pattern & 4 else high)

    second = bits.across(held)
    third = bits.across(second)
    legal[actions.SET_OF_THREE] = second & third & bits.across(third)
    if hand.jokers:
        legal[actions.ADD_JOKER_TO_RUN] = runs
        legal[actions.ADD_JOKER_TO_SET] = bits.ranks_of(sets)
        legal[actions.SET_OF_NEIGHBOURS] = held & second
        legal[actions.SET_OF_OPPOSITES] = held & third & (1 << 2 * bits.RANKS) - 1
        legal[actions.SET_OF_ONE] = held if hand.jokers > 1 else 0


@kernel
def sound_choices(game: Struct, group: int, card: int, work: Struct) -> int:
    """The ways to make a table move after which the turn can still end well.

    For an add or swap, a bit for each choice of meld; for a new meld, 1 or 0.
    """
    choices = 1 if group >= actions.NEW_RUN else choices_for(game, group, card)
    for choice in each(0 if game.opened[game.player] else choices):
        work.trial[0] = game
        if group >= actions.NEW_RUN:
            lay_meld(work.trial[0], group, card)
        else:
            add_or_swap(work.trial[0], group, card, choice)
        if not can_finish(work.trial[0], work):
            choices ^= 1 << choice
    return choices


@kernel
def _keep_sound_moves(game: Struct, work: Struct) -> None:
    """Rules 3 and 6: before the opening, withdraw the table moves that lead nowhere."""
    any_move = 0
    for group in range(actions.ADD, len(game.legal)):
        any_move |= game.legal[group]
    hopeful = any_move != 0 and can_finish(game, work)
    for group in range(actions.ADD, len(game.legal)):
        untried = game.legal[group] if hopeful else 0
        game.legal[group] = 0
        for card in each(untried):
            if sound_choices(game, group, card, work):
                game.legal[group] |= 1 << card


@inlined
def may_discard(hand: Struct, taken: int) -> int:
    """Rule 2: any card but the one just taken, unless the hand holds nothing else."""
    kinds = bits.kinds_in(hand)
    return bits.prefer(kinds, -1 if taken == NO_CARD else ~(1 << taken))


@kernel
def find_legal(game: Struct, work: Struct) -> None:
    for group in range(len(game.legal)):
        game.legal[group] = 0
    if game.status != LIVE:
        return
    if not game.has_drawn:
        game.legal[actions.DRAW_OR_TAKE] = 1 << actions.DRAW | 1 << actions.TAKE
    elif game.pending:
        group = actions.GROUP_OF[game.pending]
        game.legal[actions.ONTO] = sound_choices(
            game, group, game.pending - actions.FIRST_ACTION[group], work
        )
    else:
        runs, sets, swaps = layoffs(game)
        if game.opened[game.player] or is_opening(game) or not is_hopeless(game, runs, sets):
            _offer_table_moves(game, runs, sets, swaps)
            if not game.opened[game.player]:
                _keep_sound_moves(game, work)
        hand = game.hands[game.player]
        if bits.size_of(hand) <= 1 or not is_opening(game):
            game.legal[actions.DISCARD] = may_discard(hand, game.taken)

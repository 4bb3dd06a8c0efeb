"""The legal actions of Double Rummy, as one board for each group of actions."""

from rummy_env._core.boards import (
    DECK,
    RANKS,
    SUITS,
    across,
    down,
    kinds_in,
    ranks_of,
    size_of,
    step_from,
)
from rummy_env._core.jit import Struct, count, kernel, lowest
from rummy_env._core.table import LIVE
from rummy_env.american.actions import (
    ADD,
    ADD_JOKER_TO_RUN,
    ADD_JOKER_TO_SET,
    DISCARD,
    DRAW,
    DRAW_OR_TAKE,
    FIRST_ACTION,
    GROUP_OF,
    NEW_RUN,
    ONTO,
    RUN_PATTERNS,
    SET_OF_NEIGHBOURS,
    SET_OF_ONE,
    SET_OF_OPPOSITES,
    SET_OF_THREE,
    SWAP,
    TAKE,
)
from rummy_env.american.melding import add_or_swap, choices_for, lay_meld
from rummy_env.american.outlook import can_finish
from rummy_env.american.state import NO_CARD, is_run, lacking, wild_cards


@kernel
def openings(game: Struct) -> tuple[int, int, int]:
    """The cards that could join a run, join a set, and be swapped for a joker."""
    runs = sets = swaps = 0
    for index in range(game.meld_count):
        meld = game.melds[index]
        swaps |= wild_cards(meld)
        if not is_run(meld):
            sets |= lacking(meld) if meld.size < SUITS else 0
        elif meld.size < RANKS:
            runs |= 1 << step_from(meld.first, -1) | 1 << step_from(meld.first, meld.size)
    return runs, sets, swaps


@kernel
def _offer_table_moves(game: Struct) -> None:
    """Rule 4: every new meld, addition and swap that the cards allow."""
    hand, legal = game.hands[game.player], game.legal
    held = hand.once
    runs, sets, swaps = openings(game)
    legal[ADD] = held & (runs | sets)
    legal[SWAP] = held & swaps if game.opened[game.player] else 0

    middle = down(held)
    high = down(middle)
    for pattern in range(RUN_PATTERNS if hand.jokers else 1):
        if count(pattern) <= hand.jokers:
            starts = DECK if pattern & 1 else held
            starts &= DECK if pattern & 2 else middle
            legal[NEW_RUN + pattern] = starts & (DECK if pattern & 4 else high)

    second = across(held)
    third = across(second)
    legal[SET_OF_THREE] = second & third & across(third)
    if hand.jokers:
        legal[ADD_JOKER_TO_RUN] = runs
        legal[ADD_JOKER_TO_SET] = ranks_of(sets)
        legal[SET_OF_NEIGHBOURS] = held & second
        legal[SET_OF_OPPOSITES] = held & third & (1 << 2 * RANKS) - 1
        legal[SET_OF_ONE] = held if hand.jokers > 1 else 0


@kernel
def sound_choices(game: Struct, group: int, card: int, work: Struct) -> int:
    """The ways to make a table move after which the turn can still end well.

    For an add or swap, a bit for each choice of meld; for a new meld, 1 or 0.
    """
    choices = 1 if group >= NEW_RUN else choices_for(game, group, card)
    untried = 0 if game.opened[game.player] else choices
    while untried:
        choice = lowest(untried)
        untried &= untried - 1
        work.trial[0] = game
        if group >= NEW_RUN:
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
    for group in range(ADD, len(game.legal)):
        any_move |= game.legal[group]
    hopeful = any_move != 0 and can_finish(game, work)
    for group in range(ADD, len(game.legal)):
        untried = game.legal[group] if hopeful else 0
        game.legal[group] = 0
        while untried:
            card = lowest(untried)
            untried &= untried - 1
            if sound_choices(game, group, card, work):
                game.legal[group] |= 1 << card


@kernel
def _discardable(game: Struct) -> int:
    """Rule 2: any card but the one just taken, unless the hand holds nothing else."""
    hand = game.hands[game.player]
    has_played = game.must_go_out or game.meld_count > game.old_melds
    if has_played and not game.opened[game.player] and size_of(hand) > 1:
        return 0  # Rule 3: an opening that has begun must be finished.
    kinds = kinds_in(hand)
    others = kinds if game.taken == NO_CARD else kinds & ~(1 << game.taken)
    return others if others else kinds


@kernel
def find_legal(game: Struct, work: Struct) -> None:
    for group in range(len(game.legal)):
        game.legal[group] = 0
    if game.status != LIVE:
        return
    if not game.has_drawn:
        game.legal[DRAW_OR_TAKE] = 1 << DRAW | 1 << TAKE
    elif game.pending:
        group = GROUP_OF[game.pending]
        game.legal[ONTO] = sound_choices(game, group, game.pending - FIRST_ACTION[group], work)
    else:
        _offer_table_moves(game)
        if not game.opened[game.player]:
            _keep_sound_moves(game, work)
        game.legal[DISCARD] = _discardable(game)

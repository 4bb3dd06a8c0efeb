"""The course of a game of Double Rummy: the deal, an action, the score."""

from rummy_env.american.actions import DISCARD, DRAW, FIRST_ACTION, GROUP_OF, NEW_RUN, ONTO, TAKE
from rummy_env.american.mask import sound_choices
from rummy_env.american.melding import add_or_swap, lay_meld, show
from rummy_env.american.state import HAND_SIZE, NO_CARD
from rummy_env.kernels import piles
from rummy_env.kernels.bitboards import empty, high_value, put, size_of
from rummy_env.kernels.jit import Array, Struct, inlined, kernel, lsb, popcount

JOKER_PENALTY = 20
SCALE = 100.0


@inlined
def begin_turn(game: Struct) -> None:
    game.old_melds = game.meld_count
    game.taken = NO_CARD
    game.was_opened = game.opened[game.player]
    game.must_go_out = False
    game.pending = 0


@kernel
def start(game: Struct) -> None:
    """Rule 1: ten cards each, and one to start the discard pile."""
    piles.deal(game, HAND_SIZE, True)
    game.meld_count = 0
    for seat in range(game.players):
        empty(game.known[seat])
    begin_turn(game)


@kernel
def apply(game: Struct, action: int, work: Struct) -> None:
    """Rule 2: draw or take, play to the table or not, discard. The action is a legal one."""
    group = GROUP_OF[action]
    card = action - FIRST_ACTION[group]
    if action == DRAW:
        piles.draw(game)
    elif action == TAKE:
        game.taken = piles.take_top_discard(game)
        put(game.hands[game.player], game.taken)
        put(game.known[game.player], game.taken)
    elif group == DISCARD:
        show(game, card)
        piles.discard(game, card)
    elif group >= NEW_RUN:
        lay_meld(game, group, card)
    elif group == ONTO:
        waiting = GROUP_OF[game.pending]
        add_or_swap(game, waiting, game.pending - FIRST_ACTION[waiting], card)
        game.pending = 0
    else:
        choices = sound_choices(game, group, card, work)
        if popcount(choices) == 1:
            add_or_swap(game, group, card, lsb(choices))
        else:
            game.pending = action

    if size_of(game.hands[game.player]) == 0:  # Rule 5.
        piles.mark_opened(game)
        piles.go_out(game)
    elif group == DISCARD:
        piles.pass_turn(game)
        begin_turn(game)


@inlined
def penalty_of(board: int, jokers: int) -> int:
    """Rule 7: an ace 11, J Q K 10, others at face value, a joker 20."""
    return high_value(board) + JOKER_PENALTY * jokers


@inlined
def penalty(hand: Struct) -> int:
    return penalty_of(hand.once, hand.jokers) + penalty_of(hand.twice, 0)


@kernel
def score(game: Struct, scores: Array) -> int:
    """Write the scores of rules 6 and 7, and return a bit for each winner."""
    if game.status != piles.WENT_OUT:
        return 0
    factor = 1 if game.was_opened else 2
    total = 0
    for seat in range(game.players):
        loss = factor * penalty(game.hands[seat])
        scores[seat] = -loss
        total += loss
    scores[game.player] = total
    return 1 << int(game.player)

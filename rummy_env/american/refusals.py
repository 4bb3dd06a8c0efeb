"""Saying which rule of Double Rummy forbids an action."""

from rummy_env.american.actions import ADD, DISCARD, FIRST_ACTION, GROUP_OF, GROUPS, ONTO, SWAP
from rummy_env.american.melding import NO_CHOICE, choice_for, choices_for, is_opening, points_laid
from rummy_env.cards import Card, missing_from
from rummy_env.kernels.jit import Struct


def why_illegal(game: Struct, action: int, loose: list[Card]) -> str:
    group = GROUP_OF[action]
    card = int(action - FIRST_ACTION[group])
    move = GROUPS[group].actions[card]
    named = move.name.removeprefix(f"{move.kind} ")
    if group < DISCARD:
        return "a turn has one draw or take, and it has been made"
    if not game.has_drawn:
        return "a turn begins with draw or take"
    if game.pending:
        legal = (a.name for n, a in enumerate(GROUPS[ONTO].actions) if game.legal[ONTO] >> n & 1)
        return f"first choose the meld that gets the card: {', '.join(legal)}"
    if group == ONTO:
        return "no card is waiting for a meld"
    if missing := missing_from(game.hands[game.player], move.cards):
        return missing

    melds = "one new meld" if game.single_meld_opening else "new melds"
    needed = f"{melds} worth {game.opening_points} points" if game.opening_points else "a new meld"
    opening = f"an opening takes {needed}"
    committed = "adding to an older meld before opening commits you to going out this turn"
    if group == DISCARD:
        if game.must_go_out:
            return committed
        if is_opening(game):
            return f"{opening}, and yours has {points_laid(game)} so far"
        return "a card identical to the one just taken from the discards may not be discarded"
    if group == SWAP:
        if game.opened[game.player]:
            return f"no joker on the table stands for {named}"
        return f"a joker may be swapped only after opening, and {opening}"
    if ADD <= group < ONTO and not choices_for(game, group, card):
        return f"no meld on the table has a place for {named}"
    if game.must_go_out:
        return f"{committed}, and after this move you could not"
    if ADD <= group < ONTO and not _fits_a_new_meld(game, group, card):
        return (
            f"cards may be added to older melds only after opening with {needed}, "
            "or in a turn that goes out"
        )
    return f"{opening}, and after this move the turn could neither reach that nor go out"


def _fits_a_new_meld(game: Struct, group: int, card: int) -> bool:
    new = range(game.old_melds, game.meld_count)
    return any(choice_for(game.melds[index], group, card) != NO_CHOICE for index in new)

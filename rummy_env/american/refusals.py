"""Saying which rule of Double Rummy forbids an action."""

from rummy_env.american.actions import ADD, DISCARD, FIRST_ACTION, GROUP_OF, GROUPS, ONTO, SWAP
from rummy_env.american.melding import choices_for, is_opening, points_laid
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
    opening = f"an opening takes {melds} worth {game.opening_points} points"
    if group == DISCARD:
        if game.must_go_out:
            return "adding to a meld before opening commits you to going out this turn"
        if is_opening(game):
            return f"{opening}, and yours has {points_laid(game)} so far"
        return "a card identical to the one just taken from the discards may not be discarded"
    if group == SWAP:
        if game.opened[game.player]:
            return f"no joker on the table stands for {named}"
        return f"a joker may be swapped only after opening, and {opening}"
    if ADD <= group < ONTO and not choices_for(game, group, card):
        return f"no meld on the table has a place for {named}"
    return f"{opening}, and after this move the turn could neither reach that nor go out"

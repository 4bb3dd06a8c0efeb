"""Rules 3 and 4: what laying, adding and swapping do to the hand and the table."""

from rummy_env.american import actions
from rummy_env.american.state import cards_of, is_run, room_in, wild_cards
from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Struct, inlined, kernel
from rummy_env.kernels.piles import mark_opened

NO_CHOICE = -1


@kernel
def points_laid(game: Struct) -> int:
    """Rule 3: what this turn's new melds count towards the opening."""
    points = 0
    for index in range(game.old_melds, game.meld_count):
        value = bits.meld_value(cards_of(game.melds[index]))
        points = max(points, value) if game.single_meld_opening else points + value
    return points


@inlined
def is_opening(game: Struct) -> bool:
    """Rules 3 and 6: whether the player has begun an opening or a rummy, and so must finish it."""
    begun = game.must_go_out or game.meld_count > game.old_melds
    return bool(begun and not game.opened[game.player])


@inlined
def points_to_open(game: Struct) -> int:
    """An opening is at least one meld, even where it need not be worth anything."""
    return int(max(game.opening_points, 1))


@inlined
def choice_for(meld: Struct, group: int, card: int) -> int:
    """The choice that sends the card of an add or swap to this meld, if the meld can take it."""
    if group == actions.SWAP:
        if not wild_cards(meld) >> card & 1:
            return NO_CHOICE
        return actions.ANY_RUN if is_run(meld) else int(actions.SET_CHOICE[meld.suits, meld.size])
    above, below, in_set = room_in(meld)
    if group != actions.ADD_JOKER_TO_SET and (above | below) >> card & 1:
        return int((actions.RUN_BELOW if above >> card & 1 else actions.RUN_ABOVE) + meld.size - 3)
    wanted = in_set if group == actions.ADD else bits.ranks_of(in_set)
    fits = group != actions.ADD_JOKER_TO_RUN and wanted >> card & 1 == 1
    return int(actions.SET_CHOICE[meld.suits, meld.size]) if fits else NO_CHOICE


@kernel
def choices_for(game: Struct, group: int, card: int) -> int:
    """A bit for each different meld that can take the card of an add or swap."""
    choices = 0
    for index in range(game.meld_count):
        choice = choice_for(game.melds[index], group, card)
        if choice != NO_CHOICE:
            choices |= 1 << choice
    return choices


@inlined
def show(game: Struct, card: int) -> None:
    """A card leaves the hand in sight of all, who can no longer count on its being there."""
    bits.remove(game.known[game.player], card)


@kernel
def _spend(game: Struct, card: int) -> None:
    bits.remove(game.hands[game.player], card)
    show(game, card)


@kernel
def _open_if_enough(game: Struct) -> None:
    if game.opened[game.player] or game.must_go_out:
        return
    if points_laid(game) >= points_to_open(game):
        mark_opened(game)


@kernel
def lay_meld(game: Struct, group: int, card: int) -> None:
    """Lay the three cards that an action of a `NEW_RUN` or `NEW_SET` group names."""
    meld = game.melds[game.meld_count]
    game.meld_count += 1
    meld.size = 3
    meld.suits = meld.wild = 0
    if group < actions.NEW_SET:
        meld.first = card
        for place in range(3):
            meant = bits.step_from(card, place)
            wild = (group - actions.NEW_RUN) >> place & 1
            meld.wild |= wild << meant % bits.RANKS
            _spend(game, bits.JOKER if wild else meant)
    else:
        meld.first = card % bits.RANKS
        meld.suits = actions.SET_SUITS[group - actions.NEW_SET, card // bits.RANKS]
        jokers = 3
        for suit in range(bits.SUITS):
            if meld.suits >> suit & 1:
                _spend(game, suit * bits.RANKS + meld.first)
                jokers -= 1
        for _ in range(jokers):
            _spend(game, bits.JOKER)
    _open_if_enough(game)


@kernel
def add_or_swap(game: Struct, group: int, card: int, choice: int) -> None:
    """Put a card into the chosen meld. Of equal melds the newest is best: it may count to open."""
    index = game.meld_count - 1
    while choice_for(game.melds[index], group, card) != choice:
        index -= 1
    meld = game.melds[index]
    natural = group in (actions.ADD, actions.SWAP)
    _spend(game, card if natural else bits.JOKER)
    if natural and not is_run(meld):
        meld.suits |= 1 << card // bits.RANKS

    if group == actions.SWAP:
        meld.wild &= ~(1 << card % bits.RANKS)
        bits.put(game.hands[game.player], bits.JOKER)
        bits.put(game.known[game.player], bits.JOKER)
        return
    meld.size += 1
    if group == actions.ADD_JOKER_TO_RUN:
        meld.wild |= 1 << card % bits.RANKS
    if actions.RUN_ABOVE <= choice < actions.ANY_RUN:
        meld.first = card
    if index < game.old_melds and not game.opened[game.player]:
        game.must_go_out = True  # Rule 6: before the opening, only a rummy may do this.
    _open_if_enough(game)

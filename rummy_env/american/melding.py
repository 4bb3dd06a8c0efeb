"""Rules 3 and 4: what laying, adding and swapping do to the hand and the table."""

from rummy_env._core.boards import JOKER, RANKS, SUITS, meld_value, put, remove, step_from
from rummy_env._core.jit import Struct, inlined, kernel
from rummy_env._core.table import mark_opened
from rummy_env.american.actions import (
    ADD,
    ADD_JOKER_TO_RUN,
    ADD_JOKER_TO_SET,
    ANY_RUN,
    NEW_RUN,
    NEW_SET,
    RUN_ABOVE,
    RUN_BELOW,
    SET_CHOICE,
    SET_SUITS,
    SWAP,
)
from rummy_env.american.state import cards_of, is_run, lacking, wild_cards

NO_CHOICE = -1


@kernel
def points_laid(game: Struct) -> int:
    """Rule 3: what this turn's new melds count towards the opening."""
    points = 0
    for index in range(game.old_melds, game.meld_count):
        value = meld_value(cards_of(game.melds[index]))
        points = max(points, value) if game.single_meld_opening else points + value
    return points


@inlined
def points_to_open(game: Struct) -> int:
    """An opening is at least one meld, even where it need not be worth anything."""
    return int(max(game.opening_points, 1))


@inlined
def choice_for(meld: Struct, group: int, card: int) -> int:
    """The choice that sends the card of an add or swap to this meld, if the meld can take it."""
    if group == SWAP:
        if not wild_cards(meld) >> card & 1:
            return NO_CHOICE
        return ANY_RUN if is_run(meld) else int(SET_CHOICE[meld.suits, meld.size])
    if is_run(meld):
        if group == ADD_JOKER_TO_SET or meld.size == RANKS:
            return NO_CHOICE
        if card == step_from(meld.first, meld.size):
            return int(RUN_BELOW + meld.size - 3)
        return int(RUN_ABOVE + meld.size - 3) if card == step_from(meld.first, -1) else NO_CHOICE
    if group == ADD_JOKER_TO_RUN or meld.size == SUITS:
        return NO_CHOICE
    fits = lacking(meld) >> card & 1 == 1 if group == ADD else card == meld.first
    return int(SET_CHOICE[meld.suits, meld.size]) if fits else NO_CHOICE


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
    remove(game.known[game.player], card)


@kernel
def _spend(game: Struct, card: int) -> None:
    remove(game.hands[game.player], card)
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
    if group < NEW_SET:
        meld.first = card
        for place in range(3):
            meant = step_from(card, place)
            wild = (group - NEW_RUN) >> place & 1
            meld.wild |= wild << meant % RANKS
            _spend(game, JOKER if wild else meant)
    else:
        meld.first = card % RANKS
        meld.suits = SET_SUITS[group - NEW_SET, card // RANKS]
        jokers = 3
        for suit in range(SUITS):
            if meld.suits >> suit & 1:
                _spend(game, suit * RANKS + meld.first)
                jokers -= 1
        for _ in range(jokers):
            _spend(game, JOKER)
    _open_if_enough(game)


@kernel
def add_or_swap(game: Struct, group: int, card: int, choice: int) -> None:
    """Put a card into the chosen meld. Of equal melds the newest is best: it may count to open."""
    index = game.meld_count - 1
    while choice_for(game.melds[index], group, card) != choice:
        index -= 1
    meld = game.melds[index]
    natural = group in (ADD, SWAP)
    _spend(game, card if natural else JOKER)
    if natural and not is_run(meld):
        meld.suits |= 1 << card // RANKS

    if group == SWAP:
        meld.wild &= ~(1 << card % RANKS)
        put(game.hands[game.player], JOKER)
        put(game.known[game.player], JOKER)
        return
    meld.size += 1
    if group == ADD_JOKER_TO_RUN:
        meld.wild |= 1 << card % RANKS
    if RUN_ABOVE <= choice < ANY_RUN:
        meld.first = card
    if index < game.old_melds and not game.opened[game.player]:
        game.must_go_out = True  # Rule 6: before the opening, only a rummy may do this.
    _open_if_enough(game)

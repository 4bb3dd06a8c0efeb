"""Setting up a position that somebody has written down."""

from collections import Counter
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from rummy_env._util.checks import whole_number
from rummy_env._util.files import printable
from rummy_env.cards import Card, bag_of, cards_text, check_copies, parse_cards
from rummy_env.kernels.bitboards import JOKER
from rummy_env.kernels.interpreted import Fields
from rummy_env.kernels.jit import Array, Struct
from rummy_env.melds import Meld, split_melds
from rummy_env.spaces import Spec
from rummy_env.variant import Past


def as_list(name: str, value: object, example: str) -> list[Any]:
    if not isinstance(value, list | tuple | np.ndarray) or len(value) > 110:
        raise ValueError(f"{name} must be a list such as {example}, not {printable(value, 40)}")
    return list(value)


def set_position(
    spaces: Spec, options: dict[str, Any], games: Array, given: Mapping[str, Any]
) -> tuple[dict[str, Any], list[Meld]]:
    """Check a position and write it into a blank game. Return it in plain text, and its melds."""
    game, rules, jokers = games[0], spaces._rules, int(games["jokers"][0])
    past = _read_past(given, options["players"])
    held, unseen = _read_hands(given["hands"], past)
    top, pile, table = parse_cards(given["stock"]), parse_cards(given["discards"]), given["table"]
    if isinstance(table, str):
        table = split_melds(table)
    melds = rules.read_table(as_list("table", table, '["5S 6S 7S", "9C 9D JK"]'), jokers)
    on_table = [card for meld in melds for card in meld.cards]
    named = [*(card for hand in held for card in hand), *on_table, *top, *pile]
    check_copies(named, jokers, rules.deck)
    sizes = [len(hand) + unseen.get(seat, 0) for seat, hand in enumerate(held)]
    if 0 in sizes:
        raise ValueError(f"seat {sizes.index(0)} has no cards, so the game would be over")
    has_opened = [bool(melds)] * len(held)
    if unseen:
        has_opened = rules.infer_opened([sizes[0] - past.has_drawn, *sizes[1:]], melds)
    has_opened = _read_opened(given["opened"], has_opened)
    position = {
        "hands": [sizes[seat] if seat in unseen else cards_text(x) for seat, x in enumerate(held)],
        "table": [str(meld) for meld in melds],
        "stock": cards_text(top),
        "discards": cards_text(pile),
        "opened": has_opened,
    }

    counts = rules.deck.counts(jokers) - np.bincount(named, minlength=JOKER + 1)
    shuffled = np.repeat(np.arange(JOKER + 1, dtype=np.int8), counts)
    spaces._entries.shuffle_cards(games, shuffled)
    unnamed: list[int] = shuffled.tolist()
    if (needed := sum(unseen.values())) > len(unnamed):
        raise ValueError(f"the unseen hands need {needed} cards, but only {len(unnamed)} are left")
    for seat, hand in enumerate(held):
        game["hands"][seat] = bag_of([*hand, *(unnamed.pop() for _ in range(unseen.get(seat, 0)))])
        game["opened"][seat] = has_opened[seat]
    if pile and not rules.has_discard_pile(options):
        raise ValueError(f"there are no discards in {rules.title} without discard_pile=True")
    _set_piles(game, rules.has_discard_pile(options), top, pile, unnamed, past)
    game["has_drawn"] = past.has_drawn
    rules.set_position(Fields(game), melds)
    if written := _written(past):
        rules.set_past(Fields(game), past)
    return position | written, melds


def _read_past(given: Mapping[str, Any], players: int) -> Past:
    known: list[list[Card]] = [[] for _ in range(players)]
    if given.get("known") is not None:
        known = [parse_cards(x) for x in as_list("known", given["known"], '["", "KS", "", ""]')]
    if len(known) != players:
        raise ValueError(f"known must list cards for each of {players} players, not {len(known)}")
    has_drawn, taken = given.get("has_drawn", False), parse_cards(given.get("taken", ""))
    if not isinstance(has_drawn, bool | np.bool_):
        raise ValueError(f"has_drawn must be True or False, not {printable(repr(has_drawn), 40)}")
    if len(taken) > 1:
        raise ValueError(f"taken is one card, not {len(taken)}")
    known[0] += [card for card in taken if card not in known[0]]
    passes = whole_number("passes", given.get("passes", 0), 0, players - 1)
    return Past(known, bool(has_drawn or taken), taken[0] if taken else None, passes)


def _written(past: Past) -> dict[str, Any]:
    """Only what differs from the defaults, so that other positions are written as they were."""
    known = [cards_text(cards) for cards in past.known] * any(past.known)
    parts = known, past.has_drawn, str(past.taken or ""), past.passes
    return {name: part for name, part in zip(Past._fields, parts, strict=True) if part}


def _read_hands(hands: list[Any], past: Past) -> tuple[list[list[Card]], dict[int, int]]:
    """Each hand's named cards, and for each unseen hand how many more it has."""
    held, unseen = [], {}
    for seat, (hand, known) in enumerate(zip(hands, past.known, strict=True)):
        if isinstance(hand, Integral):
            unseen[seat] = whole_number(f"the size of seat {seat}'s hand", hand, 0, 110) - len(
                known
            )
            if unseen[seat] < 0:
                raise ValueError(f"seat {seat} has {hand} cards, but {len(known)} known ones")
        held.append(known if seat in unseen else parse_cards(hand))
        if lacking := cards_text((Counter(known) - Counter(held[-1])).elements()):
            raise ValueError(f"seat {seat} is said to have taken {lacking}, which its hand lacks")
    return held, unseen


def _read_opened(opened: Any, default: list[bool]) -> list[bool]:
    if opened is None:
        return default
    flags, players = as_list("opened", opened, "[True, False]"), len(default)
    if len(flags) != players or not all(isinstance(flag, bool | np.bool_) for flag in flags):
        raise ValueError(f"opened must hold True or False for each of the {players} players")
    return [bool(flag) for flag in flags]


def _set_piles(
    game: Struct, has_pile: bool, top: list[Card], pile: list[Card], unnamed: list[int], past: Past
) -> None:
    discards: list[int] = list(pile)
    if has_pile and not discards and unnamed and past.taken is None:
        discards.append(unnamed.pop())
    stock = [*top, *unnamed]
    to_come = len(discards) + past.has_drawn
    if has_pile and (not to_come or len(stock) + to_come < 2):
        raise ValueError("the position must leave one card as the top discard and one to draw")
    for name, cards in (("stock", stock), ("discards", discards)):
        game[name][: len(cards)] = cards[::-1]
        game[f"{name}_size"] = len(cards)

"""How one table of melds became another: which cards changed their meld, and the same in words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product

from rummy_env.melds import Meld

_SMALLEST_MELD = 3


def newcomers(before: Sequence[Meld], after: Sequence[Meld]) -> list[Counter[str]]:
    """For each meld of `after`, the cards as it writes them that were not in it before.

    A meld continues an earlier one if it keeps three of its places, so it may have grown, shrunk
    or traded a joker for a card. Any other meld is new, with all its cards.
    """
    if before == after:
        return [Counter() for _ in after]
    old, new = ([Counter(str(meld).split()) for meld in table] for table in (before, after))
    was, now = ([_places(meld) for meld in table] for table in (before, after))
    pairs = [
        (after[i] != before[j], bool(was[j] - now[i]), -(new[i] & old[j]).total(), i, j)
        for i, j in product(range(len(after)), range(len(before)))
        if (now[i] & was[j]).total() >= _SMALLEST_MELD
    ]
    unmatched, unused = set(range(len(after))), set(range(len(before)))
    for *_, i, j in sorted(pairs):
        if i in unmatched and j in unused:
            unmatched.remove(i)
            unused.remove(j)
            new[i] -= old[j]
    return new


def difference(before: Sequence[Meld], after: Sequence[Meld]) -> tuple[list[Meld], list[Meld]]:
    """The melds that were broken up or lost a joker, and those that were made or have grown."""
    old = list((Counter(before) - Counter(after)).elements())
    new = list((Counter(after) - Counter(before)).elements())
    return [meld for meld in old if not any(_grew(meld, grown) for grown in new)], new


def rearrangement(before: Sequence[Meld], after: Sequence[Meld]) -> str:
    """What was broken up and made. It is empty if melds were only laid or added to."""
    broken, made = difference(before, after)
    if not broken:
        return ""
    freed = [meld for meld in broken if _jokers([meld]) - _jokers(made)]
    split = [meld for meld in broken if meld not in freed]
    parts = {"frees the joker of": freed, "breaks up": split, "makes": made}
    return "; ".join(f"{verb} {listed(melds)}" for verb, melds in parts.items() if melds)


def listed(melds: Iterable[Meld]) -> str:
    *others, last = (f"[{meld}]" for meld in melds)
    return f"{', '.join(others)} and {last}" if others else last


def _places(meld: Meld) -> Counter[int | str]:
    """The cards that a run stands for, or a set's rank once for each of its cards."""
    if meld.kind == "set":
        return Counter({str(meld.cards[0])[0]: len(meld)})
    return Counter(card for card in meld.stands_for if card is not None)


def _grew(meld: Meld, grown: Meld) -> bool:
    return not Counter(str(meld).split()) - Counter(str(grown).split())


def _jokers(melds: Iterable[Meld]) -> Counter[str]:
    """What the jokers stand for: a card in a run, a rank in a set."""
    return Counter(
        str(meld.cards[0])[0] if meant is None else str(meant)
        for meld in melds
        for card, meant in zip(meld.cards, meld.stands_for, strict=True)
        if card.is_joker
    )

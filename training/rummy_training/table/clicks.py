"""Turning picked cards and a click into moves. A game is known here only by its actions."""

import functools
from collections import Counter
from collections.abc import Sequence

from rummy_env import Card, Game, IllegalAction, Meld, spec
from rummy_env.cards import cards_text
from rummy_env.kernels.bitboards import RANKS, other_suits
from rummy_env.melds import make_run
from rummy_env.variant import Action, find_variant
from rummy_training.coach.fitting import place_for
from rummy_training.coach.moves import (
    after_actions,
    choices,
    extends_melds,
    legal_cards,
    legal_of_kind,
    rearranges,
)
from rummy_training.table.typed import after_typing, lay_meld

Ways = dict[str, Game]
"""The games that a click may lead to, by what tells them apart."""


def verbs(game: Game) -> list[str]:
    """What has a button: each verb that takes cards, and each other action."""
    has_pile = find_variant(game.variant).has_discard_pile(game.options)
    absent = ("onto",) if has_pile else ("onto", "take", "discard")
    return [
        verb for verb, actions in _actions(game.variant).items() if actions[0].kind not in absent
    ]


def legal_verbs(game: Game) -> list[str]:
    """The verbs for which some action is legal now."""
    legal = {_verb(spec(game.variant).actions[index]) for index in game.legal_actions()}
    return [verb for verb in verbs(game) if verb in legal]


def takes_cards(game: Game, verb: str) -> bool:
    return _actions(game.variant)[verb][0].is_named_by_cards


def ways(game: Game, verb: str, picked: Sequence[Card]) -> Ways:
    """What a verb's button can do with the picked cards; a ValueError names the rule if nothing."""
    if not takes_cards(game, verb):
        return {verb: after_actions(game, [verb])}
    if not picked:
        raise ValueError(f"first pick what to {verb} from your hand")
    if verb == "meld" and extends_melds(game):
        return _new_melds(game, picked)
    if verb in ("add", "swap"):
        found = _onto_melds(game, verb, picked)
        if not found:
            raise IllegalAction(_why_no_place(game, verb, picked))
        return {str(new): after for (_, new), after in found.items()}
    if len(picked) > 1 and verb not in ("play", "meld"):
        raise IllegalAction(f"cannot {verb} {cards_text(picked)}: pick only one card")
    return {verb: after_typing(game, f"{verb} {cards_text(picked)}")}


def possible_ways(game: Game, verb: str, picked: Sequence[Card]) -> Ways:
    """As `ways`, but empty in place of a refusal."""
    try:
        return ways(game, verb, picked)
    except ValueError:
        return {}


def targets(game: Game, picked: Sequence[Card]) -> dict[Meld, Ways]:
    """The melds to which the picked cards can be added, or in which they can replace jokers."""
    found: dict[Meld, Ways] = {}
    for verb, remark in (("add", ""), ("swap", ", and you get the joker")):
        for (old, new), after in _onto_melds(game, verb, picked).items():
            for meld in game.table:
                if meld == old or _is_equivalent(meld, old, verb, picked):
                    found.setdefault(meld, {})[f"{new}{remark}"] = after
    return found


def ways_onto(game: Game, meld: Meld, picked: Sequence[Card]) -> Ways:
    """What a click on a meld can do with the picked cards."""
    if rearranges(game):
        return ways(game, "play", picked)
    found = targets(game, picked)
    if found and meld not in found:
        places = " or ".join(f"[{other}]" for other in found)
        raise IllegalAction(f"cannot add {cards_text(picked)} to [{meld}]: its place is {places}")
    is_swap = picked and set(picked) <= _replaced_by_jokers(meld)
    return found.get(meld) or ways(game, "swap" if is_swap else "add", picked)


def _is_equivalent(meld: Meld, other: Meld, verb: str, picked: Sequence[Card]) -> bool:
    """Whether two runs would differ afterwards only in which of them holds a joker.

    The game offers no choice between such runs, and always takes the newer one.
    """
    if "set" in (meld.kind, other.kind):
        return False
    if verb == "swap":
        return set(picked) <= _replaced_by_jokers(meld)
    return meld.stands_for == other.stands_for


def _replaced_by_jokers(meld: Meld) -> set[Card]:
    """The cards that could be swapped for a joker of the meld."""
    meant = {card for card in meld.stands_for if card is not None}
    if None in meld.stands_for:
        meant = set(map(Card, other_suits(meld.cards[0])))
    return meant - set(meld.cards)


def _verb(action: Action) -> str:
    return action.kind if action.is_named_by_cards else action.name


@functools.cache
def _actions(variant: str) -> dict[str, list[Action]]:
    by_verb: dict[str, list[Action]] = {}
    for action in spec(variant).actions:
        by_verb.setdefault(_verb(action), []).append(action)
    return by_verb


def _new_melds(game: Game, picked: Sequence[Card]) -> Ways:
    """Jokers may give the same cards several readings."""
    naturals = [card for card in picked if not card.is_joker]
    ace, wild = min(picked) // RANKS * RANKS, ~sum(1 << card for card in set(naturals))
    runs = [make_run(ace + rank, len(picked), wild) for rank in range(RANKS)] if naturals else []
    readings = [run for run in runs if len(run) >= 3 and sorted(run.cards) == sorted(picked)]
    try:
        readings.append(Meld.parse(picked))
    except ValueError:
        if not readings:
            raise
    found = {}
    for meld in readings:
        try:
            found[str(meld)] = lay_meld(game, meld)
        except IllegalAction as error:
            refusal = error
    if not found:
        raise refusal
    return found


def _onto_melds(game: Game, verb: str, picked: Sequence[Card]) -> dict[tuple[Meld, Meld], Game]:
    """Each way to bring all the cards to one meld, by that meld before and after."""
    table, found = Counter(game.table), dict[tuple[Meld, Meld], Game]()
    kept = Counter(game.hand()) - Counter(picked)
    for laid in range(len(picked)):
        games, found = list(found.values()) if laid else [game], {}
        for now in games:
            spare = Counter(now.hand()) - kept
            for after in _steps(now, verb, set(spare) & set(picked)):
                changed = Counter(after.table)
                if (table - changed).total() == 1:
                    (old,), (new,) = table - changed, changed - table
                    found[old, new] = after
    return found


def _steps(game: Game, verb: str, cards: set[Card]) -> list[Game]:
    """The games after each legal action of a verb with one of these cards, its meld chosen."""
    games: list[Game] = []
    for action in legal_of_kind(game, verb):
        if cards.intersection(action.cards[:1]):
            after = after_actions(game, [action.name])
            games += choices(after).values() or [after]
    return games


def _why_no_place(game: Game, verb: str, picked: Sequence[Card]) -> str:
    refused = f"cannot {verb} {cards_text(picked)}"
    if legal_cards(game, verb) & set(picked):
        return f"{refused}: they cannot all go to one meld now"
    if verb == "swap" and picked[0].is_joker:
        return f"{refused}: a joker is swapped for the card that it stands for"
    card = next((card for card in picked if place_for(card, game)), picked[0])
    reasons = []
    for action in _actions(game.variant)[verb]:
        if action.cards[0] == card:
            try:
                after_actions(game, [action.name])
            except IllegalAction as error:
                reasons.append(str(error).split(": ", 1)[-1])
    # A joker has an action for each meaning, and a refusal that names the meaning says little.
    general = [reason for reason in reasons if "JK=" not in reason]
    return f"{refused}: {general[0] if general else 'no meld has a place for a joker'}"

"""Every sentence that a table can say, each with a check against the mask and the solver.

The checks share no code with the table. A sentence that has no check fails the test.
"""

import re
from collections import Counter
from itertools import combinations, permutations
from typing import NamedTuple

from rummy_env import Card, Game, Meld, best_play, spec
from rummy_env.cards import parse_cards
from rummy_env.history import KINDS

LAYING = ("meld", "add", "swap", "play")
C = r"(JK|[2-9ATJQK][CDHS])"
CARDS = r"((?:(?:JK|[2-9ATJQK][CDHS]) ?)+)"
MELDS = r"((?:\[[^\]]+\](?:, | and )?)+)"
PLACED = r"(JK(?:=\w+)?|[2-9ATJQK][CDHS])"


class Move(NamedTuple):
    """The positions around the actions that a reason is about."""

    before: Game
    after: Game


class Click(NamedTuple):
    """`works` tries a click with the picked cards, and returns the game after it, or None."""

    game: Game
    picked: list
    verb: str = ""
    works: object = None


def card(text):
    return parse_cards(text)[0]


def stepped(game, *actions):
    game = game.clone()
    for action in actions:
        game.step(action)
    return game


def legal(game, *kinds):
    actions = spec(game.variant).actions
    return [actions[n] for n in game.legal_actions() if actions[n].kind in kinds]


def layable(game):
    return {Card(c) for action in legal(game, *LAYING) for c in action.cards}


def seen(game):
    return spec(game.variant).view(game.observation())


def is_meld(cards):
    for order in set(permutations(cards)) if len(cards) == 3 else [cards, [cards[-1], *cards[:-1]]]:
        try:
            Meld.parse(list(order))
            return not all(c.is_joker for c in cards)
        except ValueError:
            pass
    return False


def in_a_meld(one, others):
    near = [c for c in others if c.is_joker or one.is_joker or _is_near(c, one)]
    return any(is_meld([one, *pair]) for pair in set(combinations(sorted(near), 2)))


def _is_near(first, second):
    same_suit = str(first)[1] == str(second)[1]
    return first.rank == second.rank or (same_suit and (first.rank - second.rank + 2) % 13 <= 4)


def takes(meld, one):
    """Whether a meld has a place for a natural card, or a joker for it."""
    if one in meld.cards:
        return False
    if meld.kind == "set":
        return meld.cards[0].rank == one.rank
    return one in meld.stands_for or is_meld([*meld.stands_for, one])


def comes_to_lay(game, one):
    """Whether some legal actions of this turn lay the card."""
    if one in layable(game):
        return True
    steps = legal(game, "add", "swap", "onto")
    return any(comes_to_lay(stepped(game, action.name), one) for action in steps)


def as_opened(game, hand):
    options = game.options | {"opening_points": 0}
    hands, opened = [hand, *[1] * (game.players - 1)], [True] * game.players
    return Game.from_position(
        game.variant, hands, table=game.table, opened=opened, has_drawn=True, **options
    )


def known(game, seat):
    """What a seat took and has not parted with, by the public history."""
    cards = Counter()
    for mover, kind, *moved in game.public_history(seat)[:, :5].tolist():
        if mover == 0 and game.variant != "robbers":
            named = Counter(Card(number - 1) for number in moved if number)
            cards = cards + named if KINDS[kind] == "take" else cards - named
            if KINDS[kind] == "swap":
                cards += Counter(parse_cards("JK"))
    return cards


def hidden(game):
    cards = Counter(game.stock)
    for seat in set(range(game.players)) - {game.current_player}:
        cards += Counter(game.hand(seat)) - known(game, seat)
    return cards


def holding(game, one):
    """The position in which the mover has the card, be it the top discard, and the other cards."""
    game = game if seen(game)["has_drawn"] else stepped(game, "take")
    others = game.hand()
    others.remove(one)
    return game, others


def melds_in(text):
    return Counter(Meld.parse(meld) for meld in re.findall(r"\[([^\]]+)\]", text))


def must_open(game):
    return game.options.get("opening_points", 0) > 0 and not game.opened[game.current_player]


def has_use(game, one, use):
    game, others = holding(game, one)
    if use == "stands for any card":
        return one.is_joker
    if found := re.fullmatch(f"melds with {CARDS}", use):
        pair = parse_cards(found[1])
        return not Counter(pair) - Counter(others) and is_meld([one, *pair])
    if found := re.fullmatch("is one card short of a meld with (.+)", use):
        near = parse_cards(found[1].replace(" or ", " "))
        completed = (any(is_meld([one, c, third]) for third in hidden(game)) for c in near)
        return is_idle(game, one) and set(near) <= set(others) and all(completed)
    pattern = rf"(?:fits {MELDS}|can be laid with the help of the table)( once you have opened)?"
    meld, later = re.fullmatch(pattern, use).groups()
    if meld and not all(m in game.table and takes(m, one) for m in melds_in(meld)):
        return False
    if later:
        opened = as_opened(game, game.hand())
        return must_open(game) and one not in layable(game) and comes_to_lay(opened, one)
    return comes_to_lay(game, one)


def is_idle(game, one):
    game, others = holding(game, one)
    return not in_a_meld(one, others) and not comes_to_lay(game, one)


def has_odds(game, good, total):
    cards, hand = hidden(game), game.hand()
    helping = sum(count for one, count in cards.items() if in_a_meld(one, hand))
    return (helping, cards.total()) == (int(good), int(total))


def is_worth(game, which, worth, needed):
    worth, needed = int(worth), int(needed)
    laid = [Card(c) for c, count in enumerate(seen(game)["laid"]) for _ in range(count)]
    table = list((Counter(c for meld in game.table for c in meld.cards) - Counter(laid)).elements())
    if which.lower() == "this laying":
        cards, least, is_open = laid, len(laid), legal(game, "draw", "end", "discard")
    else:
        top = [] if seen(game)["has_drawn"] else game.discards[:1]
        cards, least, is_open = game.hand() + top, 1, legal(game, "take", "play")
    reaches = [len(best_play(table, cards, opening_points=n).cards) for n in (worth, worth + 1)]
    is_true = reaches[0] >= least > reaches[1] and needed == game.options["opening_points"]
    return is_true and must_open(game) and not is_open


def is_gift(game, one, why):
    following = list(known(game, (game.current_player + 1) % game.players).elements())
    if why == " for any meld":
        return one.is_joker
    if found := re.fullmatch(f", having taken {CARDS}", why):
        pair = parse_cards(found[1])
        return not Counter(pair) - Counter(following) and is_meld([one, *pair])
    if why != ", as it fits the table":
        return all(meld in game.table and takes(meld, one) for meld in melds_in(why))
    if game.variant == "robbers":
        return best_play(game.table, [one]).cards == [one]
    return comes_to_lay(as_opened(game, [one, *following]), one)


def has_opened(move):
    """In Robbers' a laying has opened once the mask lets it end."""
    if move.before.variant == "robbers":
        return bool(legal(move.after, "draw", "end", "discard"))
    return move.after.opened[move.before.current_player]


def penalty(game, one):
    ace = 11 if game.variant == "american" else 1
    return 20 if one.is_joker else {"A": ace}.get(str(one)[0]) or min(int(one) % 13 + 1, 10)


def new_meld(move, kind, worth):
    (meld,) = Counter(move.after.table) - Counter(move.before.table)
    return meld.kind == kind and worth in (None, str(meld.value))


def table_change(move, verb, melds):
    old, new = Counter(move.before.table), Counter(move.after.table)
    return not melds_in(melds) - (new - old if verb == "makes" else old - new)


def discarded(move):
    return move.after.discards[0]


SHORTFALL = r"(?i:(this laying|your best laying)) is worth (\d+) of the (\d+) points needed to open"
HINTS = {
    r"(\d+) of the (\d+) unseen cards would meld in your hand": lambda m, *n: has_odds(
        m.before, *n
    ),
    rf"it leaves {C}, which you can (lay|open with)": lambda m, c, how: (
        card(c) == m.before.discards[0]
        and legal(m.before, "take")
        and must_open(m.before) == (how != "lay")
    ),
    rf"(?:it (?:leaves|gives up) )?{C}(?:, which)? ((?:melds|fits|can be|stands|is one) .+)": (
        lambda m, c, use: has_use(m.before, card(c), use)
    ),
    rf"{C} (?:is|would be) in no meld of your hand": lambda m, c: is_idle(m.before, card(c)),
    rf"{C} cannot be laid": lambda m, c: not legal(m.before, "take"),
    rf"{C} is a second copy": lambda m, c: m.before.hand().count(card(c)) == 2,
    SHORTFALL: lambda m, *figures: is_worth(m.before, *figures),
    r"nothing (?:more|in your hand) can be laid": lambda m: not layable(m.before),
    rf"holds back {CARDS}, which others could build on": lambda m, cards: (
        set(parse_cards(cards)) == layable(m.before)
    ),
    r"somebody may go out while you hold cards that you could lay": lambda m: layable(m.before),
    r"everybody sees what you take": lambda m: m.after.public_history(0)[-1, 2] > 0,
    r"it throws away a joker, which stands for any card": lambda m: discarded(m).is_joker,
    r"sheds (\d+) points?": lambda m, n: penalty(m.before, discarded(m)) == int(n),
    rf"the next player may take {C}(.+)": lambda m, c, why: is_gift(m.before, card(c), why),
    r"melds a (run|set)(?: worth (\d+))?": new_meld,
    rf"(makes|breaks up|frees the joker of) {MELDS}(?: for your hand)?": table_change,
    r"opens": lambda m: must_open(m.before) and has_opened(m),
    r"does not open yet": lambda m: must_open(m.before) and not has_opened(m),
    r"goes out": lambda m: m.after.winners == (m.before.current_player,),
}


def cannot_be_played(click):
    verbs = [*LAYING, "discard", *range(len(click.game.table))]
    return not any(map(click.works, verbs))


def is_played(click, verb, _, goes_out):
    after = click.works("play" if verb == "lay" else verb)
    may_end = after and (after.is_over or verb != "lay" or legal(after, "draw", "end", "discard"))
    return may_end and bool(goes_out) == (not after.hand(click.game.current_player))


def needs_more(game):
    return layable(game) and not legal(game, "draw", "end", "discard")


PROMPTS = {
    r"pick marked cards to lay": lambda c: layable(c.game),
    r"(draw) from the stock": lambda c, verb: legal(c.game, verb),
    r"(take) the top discard": lambda c, verb: legal(c.game, verb),
    r"pick a card to (discard)": lambda c, verb: legal(c.game, verb),
    r"(end) the turn": lambda c, verb: legal(c.game, verb),
    r"no card can be played (?:yet|now)": lambda c: not legal(c.game, *LAYING, "discard"),
    r"what you have picked cannot be played": cannot_be_played,
    r"(lay|meld|discard) (this card|these cards)( to go out)?": is_played,
    r"click a marked meld": lambda c: any(map(c.works, range(len(c.game.table)))),
    r"pick more of the marked cards, as .+ cannot be laid alone": lambda c: needs_more(
        c.works("play")
    ),
    r"pick more cards to make a meld": lambda c: any(
        Counter(c.picked) < Counter(action.cards) for action in legal(c.game, "meld")
    ),
    r"this laying needs more from your hand: lay marked cards": lambda c: needs_more(c.game),
    r"undo": lambda c: c.game.history[-1][0] == c.game.current_player,
    r"you need (\d+) points to open": lambda c, n: (
        must_open(c.game) and int(n) == c.game.options["opening_points"]
    ),
}


def has_a_place(game, text):
    if text.startswith("JK"):
        return any(len(meld) < (4 if meld.kind == "set" else 13) for meld in game.table)
    one = card(text)
    return any(
        takes(meld, one) and (len(meld) < 4 if meld.kind == "set" else one not in meld.stands_for)
        for meld in game.table
    )


def has_a_joker_for(game, one):
    wild = [meld for meld in game.table if any(c.is_joker for c in meld.cards)]
    return any(takes(m, one) and (m.kind == "set" or one in m.stands_for) for m in wild)


def is_unopened(click):
    return not click.game.opened[click.game.current_player]


def cannot_finish(click):
    """The turn of one who has not opened is stuck if the picked cards go to a new meld."""
    if click.verb == "meld":
        return is_unopened(click)
    own = click.game.history[::-1]
    began = next((n for n, (seat, _) in enumerate(own) if seat != click.game.current_player), None)
    kinds = [spec("american").actions[action].kind for _, action in own[:began]]
    return is_unopened(click) and "meld" in kinds


def lays_all(game, cards):
    """Whether the mask lets the cards be played one after the other."""
    for one in cards:
        if one not in layable(game):
            return False
        game = stepped(game, f"play {one}")
    return True


def just_taken(game):
    *_, last = (x for x in game.public_history() if KINDS[x[1]] in ("draw", "refill", "take"))
    return [Card(int(last[2]) - 1)] if KINDS[last[1]] == "take" else []


def has_drawn(click):
    return bool(seen(click.game)["has_drawn"])


OPENING = (
    r"an opening takes (?:new melds worth \d+ points|one new meld worth \d+ points|a new meld)"
)
COMMITTED = "adding to an older meld before opening commits you to going out this turn"
REFUSALS = {
    r"first pick what to \w+ from your hand": lambda c: not c.picked,
    r"pick only one card": lambda c: len(c.picked) > 1,
    r"(?:under the discard rule )?a turn begins with draw or take": lambda c: not has_drawn(c),
    r"a turn has one draw or take, and it has been made": has_drawn,
    r"there is never a second draw in a turn": has_drawn,
    r"the stock is empty": lambda c: not c.game.stock,
    r"under the discard rule a turn ends with a discard": lambda c: c.game.options["discard_pile"],
    r"a player who has laid nothing must draw": lambda c: (
        legal(c.game, "draw") and not seen(c.game)["has_laid"]
    ),
    r"a set is 3 or 4 cards of one rank in different suits, and a run is .+": lambda c: (
        c.game.variant == "american" and (len(c.picked) < 3 or not is_meld(c.picked))
    ),
    r"a set is the three cards of one rank, and a run is the three cards of one suit": lambda c: (
        c.game.variant == "tiny" and (len(c.picked) < 3 or not is_meld(c.picked))
    ),
    r"(?:a card identical to the one|the card) just taken from the discards may not be discarded": (
        lambda c: c.picked == just_taken(c.game)
    ),
    rf"no meld on the table has a place for {C}": lambda c, one: not has_a_place(c.game, one),
    r"no meld has a place for a joker": lambda c: not has_a_place(c.game, "JK"),
    rf"no joker on the table stands for {C}": lambda c, one: not has_a_joker_for(c.game, card(one)),
    r"a joker is swapped for the card that it stands for": lambda c: c.picked[0].is_joker,
    rf"a joker may be swapped only after opening, and {OPENING}": is_unopened,
    r"cards may be added to older melds only after opening with .+, or in a turn that goes out": (
        lambda c: is_unopened(c) and any(has_a_place(c.game, str(one)) for one in c.picked)
    ),
    rf"{OPENING}, and after this move the turn could neither reach that nor go out": cannot_finish,
    rf"with {PLACED} there, the turn could neither open nor go out": lambda c, _: is_unopened(c),
    rf"{OPENING}, and yours has (\d+) so far": lambda c, n: seen(c.game)["points_laid"] == int(n),
    rf"{COMMITTED}(?:, and after this move you could not)?": lambda c: seen(c.game)["must_go_out"],
    r"they cannot all go to one meld now": lambda c: len(c.picked) > 1,
    r"its place is (.+)": lambda c, melds: set(melds_in(melds)) <= set(c.game.table),
    rf"the top discard, {C}, fits no arrangement of the table.*": lambda c, one: (
        card(one) == c.game.discards[0] and not legal(c.game, "take")
    ),
    rf"{C} fits no arrangement of the table.*": lambda c, one: (
        card(one) in c.picked and not lays_all(c.game, c.picked)
    ),
    rf"every card on the table must lie in a meld, and {CARDS} cannot yet": lambda c, cards: (
        parse_cards(cards) == c.game.loose
    ),
    r"a first laying must be worth \d+ points": lambda c: must_open(c.game) and needs_more(c.game),
}


def check(claim, checks, subject, game):
    """Fail unless the claim is known and true. Returns its pattern."""
    for pattern, is_true in checks.items():
        if found := re.fullmatch(pattern, claim):
            assert is_true(subject, *found.groups()), f"false: {claim}\n{subject[1:3]}\n{game}"
            return pattern
    raise AssertionError(f"no check for: {claim}\n{game}")

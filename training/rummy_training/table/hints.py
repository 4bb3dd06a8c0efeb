"""An agent's next moves, each with what it melds, frees or risks.

The reasons are facts about the move that the mover can see. They are not the agent's own.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rummy_agents import Agent
from rummy_env import Card, Game, Meld, find_melds, spec
from rummy_env.cards import cards_on, cards_text, parse_cards
from rummy_env.kernels.bitboards import JOKER
from rummy_env.render.changes import difference, listed, rearrangement
from rummy_env.render.view import counted, in_order, view_of
from rummy_env.variant import Action, find_variant
from rummy_training.table.clicks import has_melds, rearranges, usable
from rummy_training.table.lineup import choice
from rummy_training.table.opening import shortfall
from rummy_training.table.sight import in_sight, is_complete
from rummy_training.table.typed import after_actions, as_said


class Advice(NamedTuple):
    """Actions that belong together, such as the cards of one laying."""

    actions: list[Action]
    reason: str

    @property
    def move(self) -> str:
        return ", ".join(as_said(self.actions))


def advise(agent: Agent, game: Game) -> list[Advice]:
    """The moves to the end of the turn, but not past a draw: that would be a peek."""
    return explained(game, continued(agent, game))


def continued(agent: Agent, game: Game, start: tuple[int, ...] = ()) -> tuple[int, ...]:
    """These actions, and then the agent's up to a draw or the end of the turn."""
    after, plan = after_actions(game, start), list(start)
    while not is_complete(game, after):
        plan.append(choice(agent, after))
        after.step(plan[-1])
    return tuple(plan)


def explained(game: Game, plan: Iterable[int]) -> list[Advice]:
    """Some actions of the seat to move, as moves with their reasons."""
    moves: list[list[Action]] = []
    for index in plan:
        action = spec(game.variant).actions[index]
        if moves and _is_one_move(moves[-1][-1].kind, action.kind):
            moves[-1].append(action)
        else:
            moves.append([action])
    advice, after = [], game
    for actions in moves:
        before, after = after, after_actions(after, [action.name for action in actions])
        advice.append(Advice(actions, "; ".join(_reasons(before, after, actions[0]))))
    return advice


def _is_one_move(first: str, second: str) -> bool:
    """An addition and its choice of meld, or the cards of a laying."""
    return second == "onto" or (second == "play" and first in ("play", "take"))


def _reasons(before: Game, after: Game, action: Action) -> list[str]:
    verb = action.kind
    if not has_melds(before):  # All that follows is talk of melds.
        return []
    if verb == "draw":
        return _for_drawing(before)
    if not after.hand(before.current_player):
        return [*_for_laying(before, after), "goes out"]
    if after.table != before.table:
        return _for_laying(before, after)
    if verb == "take":
        return [f"{before.discards[0]} {_use_of(before.discards[0], before)}", "everybody sees it"]
    if verb == "discard":
        return _for_discarding(before, Card(action.cards[0]))
    return [_why_not_lay(before) or "nothing more can be laid"] if verb == "end" else []


def _for_drawing(game: Game) -> list[str]:
    """Nothing here looks at the position after the draw."""
    hand, seen = game.hand(), in_sight(game, game.current_player)
    if game.discards:
        first = f"leaves {game.discards[0]}, which {_use_of(game.discards[0], game)}"
        first += f"; {lack}" if (lack := shortfall(game)) else ""
    else:
        first = _why_not_lay(game) or "nothing in your hand can be laid"
    wanted = {card for trio in _trios(hand) for card in trio - set(hand)}
    copies = find_variant(game.variant).deck.counts().tolist()
    outs = sum(copies[card] - seen[card] for card in wanted)
    return [first, f"{counted(outs, 'unseen card')} would make a meld with two of yours"]


def _for_laying(before: Game, after: Game) -> list[str]:
    seat, rules = before.current_player, find_variant(before.variant)
    broken, new = difference(before.table, after.table)
    if Counter(after.hand(seat)) - Counter(before.hand(seat)):
        return [f"frees the joker of {listed(broken)} for your hand"]
    is_opening = rules.has_opening(before.options) and not before.opened[seat]
    if broken:
        reasons = [rearrangement(before.table, after.table)]
    elif len(new) == 1 and len(after.table) > len(before.table):
        reasons = [f"melds a {new[0].kind}" + f" worth {new[0].value}" * is_opening]
    else:
        reasons = [f"makes {listed(new)}"] if new else []
    if is_opening and after.hand(seat):
        # A whole laying opens, but the game notes that only with the next move.
        reasons.append("opens" if after.opened[seat] or rearranges(before) else "does not open yet")
    return reasons


def _for_discarding(game: Game, card: Card) -> list[str]:
    hand = game.hand()
    hand.remove(card)
    points = find_variant(game.variant).wording.penalty([card])
    use = "is a second copy" if card in hand else _use_of(card, game, hand)
    following = view_of(game, game.current_player, before=None).seats[1]
    known = parse_cards([shown.face for shown in following.cards if shown.face != "back"])
    if card.is_joker:
        risk = "risk: the next player may take the joker"
    elif pair := _partners(card, known):
        risk = f"risk: the next player took {cards_text(pair)}, which it melds with"
    elif meld := _place_for(card, game.table):
        risk = f"risk: the next player may take it for {listed([meld])}"
    else:
        risk = "no use to the next player that you can see"
    return [f"{card} {use}", *[f"sheds {counted(points, 'point')}"] * bool(points), risk]


def _why_not_lay(game: Game) -> str:
    cards = cards_text(in_order(usable(game)))
    risk = "risk: somebody goes out first"
    return f"holds back {cards}, which others could build on; {risk}" if cards else shortfall(game)


def _use_of(card: Card, game: Game, hand: Sequence[Card] | None = None) -> str:
    """What a card is good for beside a hand, by default the mover's."""
    hand = game.hand() if hand is None else hand
    if card.is_joker:
        return "stands for any card"
    if pair := _partners(card, hand):
        return f"melds with {cards_text(pair)}"
    if meld := _place_for(card, game.table):
        return f"fits {listed([meld])}"
    deck = set(cards_on(find_variant(game.variant).deck.once))
    trios = [trio for trio in _trios([*hand, card]) if card in trio and trio <= deck]
    if near := {other for trio in trios for other in trio & set(hand)} - {card}:
        return f"is one card short of a meld with {' or '.join(map(str, in_order(near)))}"
    return "goes with no card of yours"


def _trios(cards: Iterable[Card]) -> list[set[Card]]:
    """The melds of three of which these cards hold two or all, jokers aside."""
    found = find_melds([[*{card for card in cards if not card.is_joker}, JOKER]])
    return [set(map(Card, row.nonzero()[0])) for row in found.cards if row.sum() == 3]


def _partners(card: Card, hand: Sequence[Card]) -> list[Card]:
    pairs = (trio - {card} for trio in _trios(hand) if card in trio)
    return next((in_order(pair) for pair in pairs if pair <= set(hand)), [])


def _place_for(card: Card, table: Iterable[Meld]) -> Meld | None:
    """A meld that could take the card, or has a joker for it."""
    for meld in table:
        meant = [other for other in meld.stands_for if other is not None]
        if meld.kind == "set":
            fits = card.rank == meant[0].rank
        else:
            fits = card in meant or bool(_partners(card, meant))
        if fits and card not in meld.cards:
            return meld
    return None

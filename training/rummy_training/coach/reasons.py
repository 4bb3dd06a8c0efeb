"""What speaks for a move and against it.

The reasons are facts that the mover can see. They are not an agent's own.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rummy_env import Card, Game, spec
from rummy_env.cards import cards_text
from rummy_env.render.changes import difference, listed, rearrangement
from rummy_env.render.view import counted, in_order
from rummy_env.variant import Action, find_variant
from rummy_training.coach.fitting import fits_table, helpers, neighbours, partners, place_for
from rummy_training.coach.moves import (
    LAYING,
    Plan,
    after_actions,
    as_said,
    extends_melds,
    has_melds,
    legal_of_kind,
    rearranges,
    usable,
)
from rummy_training.coach.opening import points_needed, shortfall
from rummy_training.coach.sight import known_cards, unseen

_MOST_FACTS = 2
"""How many facts a review gives for a move, and how many against it."""


@dataclass
class Reasons:
    """Facts by their topic, the weightiest first. The same topic does not tell two moves apart."""

    pros: dict[str, str] = field(default_factory=dict)
    cons: dict[str, str] = field(default_factory=dict)

    def __or__(self, other: "Reasons") -> "Reasons":
        return Reasons(self.pros | other.pros, self.cons | other.cons)

    def __str__(self) -> str:
        pros, cons = "; ".join(self.pros.values()), ", and ".join(self.cons.values())
        return f"{pros}; but {cons}" if pros and cons else pros or (cons and f"although {cons}")


class Advice(NamedTuple):
    """Actions that belong together, such as the cards of one laying."""

    actions: list[Action]
    reason: str

    @property
    def move(self) -> str:
        return ", ".join(as_said(self.actions))


def move_by_move(game: Game, plan: Plan) -> list[Advice]:
    """A plan as a hint gives it: each move with its reasons."""
    moves: list[list[Action]] = []
    for action in _actions(game, plan):
        if moves and _is_one_move(moves[-1][-1].kind, action.kind):
            moves[-1].append(action)
        else:
            moves.append([action])
    advice, after = [], game
    for actions in moves:
        before, after = after, after_actions(after, [action.name for action in actions])
        advice.append(Advice(actions, str(_of_move(before, after, actions[0]))))
    return advice


def in_short(game: Game, plan: Plan) -> Reasons:
    """The reasons for a whole plan, with all that it lays as one fact."""
    seat, actions, end = game.current_player, _actions(game, plan), after_actions(game, plan)
    if not has_melds(game):
        return Reasons()
    if not end.hand(seat):
        return Reasons({"out": "goes out with a rummy" if end.rummy else "goes out"})
    reasons, last = Reasons(), after_actions(game, plan[:-1])
    if actions[0].kind == "take" and not rearranges(game):
        reasons |= _of_taking(game)
    if any(action.kind in LAYING for action in actions) or last.table != game.table:
        reasons |= _of_all_laid(game, last)
    return reasons | _of_move(last, end, actions[-1])


def contrast(game: Game, played: Plan, other: Plan) -> tuple[str, str]:
    """What speaks against the plan that was played, and for the other, but not for both alike."""
    worse, better = in_short(game, played), in_short(game, other)
    cons = [fact for topic, fact in worse.cons.items() if topic not in better.cons]
    pros = [fact for topic, fact in better.pros.items() if topic not in worse.pros]
    if "out" in better.pros and "out" not in worse.pros:
        cons = ["you could have gone out"]
    elif (extra := _penalty_kept(game, played, other)) > 0:
        cons.append(f"it leaves {counted(extra, 'more point')} in your hand")
    return "; ".join(cons[:_MOST_FACTS]), "; ".join(pros[:_MOST_FACTS])


def _penalty_kept(game: Game, played: Plan, other: Plan) -> int:
    """By how much the first plan's hand would cost more, if both end with a discard."""
    if any(_actions(game, plan)[-1].kind != "discard" for plan in (played, other)):
        return 0
    penalty, seat = find_variant(game.variant).wording.penalty, game.current_player
    first, second = (after_actions(game, plan).hand(seat) for plan in (played, other))
    return penalty(first) - penalty(second)


def _actions(game: Game, plan: Plan) -> list[Action]:
    return [spec(game.variant).actions[index] for index in plan]


def _is_one_move(first: str, second: str) -> bool:
    """An addition and its choice of meld, or the cards of a laying."""
    return second == "onto" or (second == "play" and first in ("play", "take"))


def _of_move(before: Game, after: Game, action: Action) -> Reasons:
    if not has_melds(before):  # All that follows is talk of melds.
        return Reasons()
    if action.kind == "draw":  # Nothing may look at the position after it.
        return _of_drawing(before)
    if not after.hand(before.current_player):
        return Reasons(_of_laying(before, after).pros | {"out": "goes out"})
    if after.table != before.table:
        return _of_laying(before, after) | _of_opening(before, after)
    if action.kind == "take":
        return _of_taking(before)
    if action.kind == "discard":
        return _of_discarding(before, Card(action.cards[0]))
    return _of_holding(before, "nothing more can be laid") if action.kind == "end" else Reasons()


def _of_drawing(game: Game) -> Reasons:
    hidden = unseen(game, game.current_player)
    good = len(helpers(game.hand(), hidden))
    odds = Reasons({"odds": f"{good} of the {hidden.total()} unseen cards would meld in your hand"})
    if not game.discards:
        return _of_holding(game, "nothing in your hand can be laid") | odds
    top = game.discards[0]
    if use := _use_of_top(game):
        return odds | Reasons(cons={"top": f"it leaves {top}, which {use}"})
    useless = "cannot be laid" if rearranges(game) else "would be in no meld of your hand"
    return Reasons({"top": shortfall(game) or f"{top} {useless}"}) | odds


def _of_taking(game: Game) -> Reasons:
    top, seen = game.discards[0], {"seen": "everybody sees what you take"}
    use = _use_of_top(game) or _prospect(top, game, game.hand())
    if use:
        return Reasons({"take": f"{top} {use}"}, seen)
    return Reasons(cons={"take": f"{top} would be in no meld of your hand"} | seen)


def _of_holding(game: Game, otherwise: str) -> Reasons:
    if cards := cards_text(in_order(usable(game))):
        return Reasons(
            {"hold": f"holds back {cards}, which others could build on"},
            {"hold": "somebody may go out while you hold cards that you could lay"},
        )
    return Reasons({"stuck": shortfall(game) or otherwise})


def _of_laying(before: Game, after: Game) -> Reasons:
    seat, (broken, new) = before.current_player, difference(before.table, after.table)
    if Counter(after.hand(seat)) - Counter(before.hand(seat)):
        return Reasons({"lay": f"frees the joker of {listed(broken)} for your hand"})
    if broken:
        return Reasons({"lay": rearrangement(before.table, after.table)})
    if len(new) == 1 and len(after.table) > len(before.table):
        worth = f" worth {new[0].value}" if points_needed(before, seat) else ""
        return Reasons({"lay": f"melds a {new[0].kind}{worth}"})
    return Reasons({"lay": f"makes {listed(new)}"} if new else {})


def _of_opening(before: Game, after: Game) -> Reasons:
    seat = before.current_player
    if not points_needed(before, seat):
        return Reasons()
    # A whole laying opens, but the game notes that only with the next move.
    is_open = after.opened[seat] or rearranges(before)
    return Reasons({"open": "opens" if is_open else "does not open yet"})


def _of_all_laid(before: Game, after: Game) -> Reasons:
    """`after` is the position before the plan's last action."""
    seat = before.current_player
    count = sum(map(len, after.table)) - sum(map(len, before.table)) - len(before.loose)
    if count <= 0:
        return Reasons({"swap": "wins a joker"} if extends_melds(before) else {})
    verb = "opens with" if points_needed(before, seat) else "lays"
    reasons = Reasons({f"lay {count}": f"{verb} {counted(count, 'card')}"})
    if extends_melds(before) and not before.opened[seat]:
        reasons.cons["rummy"] = "opening gives up a rummy, which doubles the score"
    reasons.cons["build"] = "the others can build on what you lay"
    return reasons


def _of_discarding(game: Game, card: Card) -> Reasons:
    rest, reasons = game.hand(), Reasons()
    rest.remove(card)
    if card.is_joker:
        reasons.cons["joker"] = "it throws away a joker, which stands for any card"
    elif card in rest:
        reasons.pros["copy"] = f"{card} is a second copy"
    elif use := _use_of(card, game, rest):
        reasons.cons["use"] = f"it gives up {card}, which {use}"
    else:
        reasons.pros["idle"] = f"{card} is in no meld of your hand"
        if prospect := _prospect(card, game, rest):
            reasons.cons["prospect"] = f"it gives up {card}, which {prospect}"
    if points := find_variant(game.variant).wording.penalty([card]):
        reasons.pros["points"] = f"sheds {counted(points, 'point')}"
    if gift := _use_to_next(card, game):
        reasons.cons["gift"] = f"the next player may take {card}{gift}"
    return reasons


def _use_of_top(game: Game) -> str:
    """How the mover could lay the top discard. It is empty if there is no way."""
    top = game.discards[0]
    if not legal_of_kind(game, "take"):
        return ""
    if rearranges(game):
        return "you can open with" if points_needed(game, game.current_player) else "you can lay"
    if top.is_joker:
        return "stands for any card"
    return _use_of(top, after_actions(game, ["take"]), game.hand())


def _use_of(card: Card, game: Game, others: Sequence[Card]) -> str:
    """How a natural card of the mover's could be laid with the others, now or after opening."""
    if pair := partners(card, others):
        return f"melds with {cards_text(pair)}"
    if card not in usable(game) and not fits_table(card, game, others):
        return ""
    meld = place_for(card, game)
    use = f"fits {listed([meld])}" if meld else "can be laid with the help of the table"
    must_open = card not in usable(game) and points_needed(game, game.current_player)
    return f"{use} once you have opened" if must_open else use


def _prospect(card: Card, game: Game, others: Sequence[Card]) -> str:
    near = neighbours(card, others, unseen(game, game.current_player))
    return f"is one card short of a meld with {' or '.join(map(str, near))}" if near else ""


def _use_to_next(card: Card, game: Game) -> str:
    """The end of a sentence on why the next player may take a discard, if anything shows it."""
    if card.is_joker:
        return " for any meld"
    following = (game.current_player + 1) % game.players
    known = known_cards(game, following)
    if pair := partners(card, known):
        return f", having taken {cards_text(pair)}"
    if not fits_table(card, game, known):
        return ""
    meld = place_for(card, game)
    return f" for {listed([meld])}" if meld else ", as it fits the table"

"""Robbers' Rummy: compare whole turns where hands are small, and each mask at any size."""

from typing import NamedTuple

from rummy_env import best_play

from . import endings, robbers
from .melds import cards_of, group, is_valid, without
from .program import most_cards
from .watching import (
    View,
    after,
    check_ending,
    check_turn_end,
    hand_of,
    legal_names,
    names,
    next_card,
    read_meld,
    require,
    require_same,
    table_of,
)


class Turn(NamedTuple):
    """The referee's own account of a turn in progress."""

    table: tuple  # before the present laying
    hand: tuple
    points: int  # that the present laying must reach
    next_card: str | None
    top_discard: str | None
    laid_first: tuple = ()  # before the draw
    source: str = ""
    laid: tuple = ()  # in the present laying

    @classmethod
    def begin(cls, game, view):
        points = 0 if view.opened[view.seat] else game.options["opening_points"]
        top = view.discards[0] if view.discards else None
        return cls(cards_of(view.table), view.hand, points, next_card(game, view), top)

    def then(self, move):
        verb, _, card = move.partition(" ")
        if verb == "play":
            return self._replace(hand=without(self.hand, [card]), laid=group((*self.laid, card)))
        if verb == "take":
            return self._replace(source=verb, laid=(self.top_discard,))
        if verb == "draw":
            return self._replace(
                table=group(self.table + self.laid),
                hand=group((*self.hand, self.next_card)),
                points=0 if self.laid else self.points,
                laid_first=self.laid,
                source=verb,
                laid=(),
            )
        return self._replace(hand=without(self.hand, [card])) if card else self

    def result(self, last):
        laid = without(self.laid, [self.top_discard]) if self.source == "take" else self.laid
        if self.source:
            return self.laid_first, self.source, laid, last
        return laid, "", (), last

    def can_finish(self, hand, one_of=None):
        found = most_cards(
            self.table, self.laid, hand, points=self.points, one_of=one_of, maximize=False
        )
        return found is not None


def is_stop(move):
    return not move.startswith("play") and move != "take"


def compare_whole_turn(game, turn, tally):
    """Every masked path through the turn against the search through every arrangement."""
    results, seen, waiting = set(), set(), [(game, turn)]
    while waiting:
        node, so_far = waiting.pop()
        if node.is_over:
            results.add(so_far.result(""))
        moves = legal_names(node)
        require(moves or node.is_over, node, "a dead end")
        for move in moves:
            if move == "end" or move.startswith("discard"):
                results.add(so_far.result(move))
                continue
            child, further = after(node, move), so_far.then(move)
            if (key := (further, child.action_mask().tobytes())) not in seen:
                seen.add(key)
                waiting.append((child, further))
    allowed = robbers.turn_results(
        turn.table,
        turn.hand,
        points=turn.points,
        next_card=turn.next_card,
        top_discard=turn.top_discard,
        discard_pile=game.options["discard_pile"],
    )
    require_same(results, allowed, game, "turn results")
    tally["Robbers' whole turns"] += 1


def check_settled(game, turn):
    """The engine says that the laying may stop here, so it must show a table that proves it."""
    table = table_of(game)
    require(cards_of(table) == group(turn.table + turn.laid), game, "the table's cards are wrong")
    if turn.laid and robbers.laying_value(table, turn.laid) < turn.points:
        require(turn.can_finish(()), game, "an opening is short of points")


def follow_to_a_stop(game, turn, move, wanted):
    """Play `move` and go on through the masks to a valid table. Returns the moves played.

    Cards of one laying can be played in any order, so this proves each of those moves legal.
    """
    game, played = game.clone(), set()
    while True:
        game.step(move)
        turn = turn.then(move)
        played.add(move)
        moves = legal_names(game)
        if game.is_over:
            require(not turn.hand, game, "the game ended with cards in the hand")
            break
        require(moves, game, "a dead end")
        fresh = [m for m in moves if m in wanted and m not in played]
        if not fresh and any(map(is_stop, moves)):
            break
        move = (fresh or moves)[0]
    check_settled(game, turn)
    return played


def stops_if_settled(turn, discard_pile):
    """Rules 3, 5 and 7: the moves other than laying, when the table is valid."""
    draw = {"draw"} if turn.next_card and not turn.source else set()
    if discard_pile:
        return {f"discard {card}" for card in turn.hand} if turn.source else draw
    return draw | ({"end"} if turn.laid or not draw else set())


def compare_mask(game, turn, tally):
    """Each offered move needs a valid table as proof; the integer program confirms each refusal."""
    offered, discard_pile = set(legal_names(game)), game.options["discard_pile"]
    stops = set(filter(is_stop, offered))
    if stops or not turn.laid:
        require_same(stops, stops_if_settled(turn, discard_pile), game, "the ways to stop")
        check_settled(game, turn)
    else:
        require(not turn.can_finish(()), game, "a finished laying may not stop")

    if discard_pile and not turn.source:
        candidates = {"take"} if turn.top_discard else set()
        if candidates - offered:
            require(not turn.then("take").can_finish(turn.hand), game, "take is wrongly refused")
    else:
        candidates = {f"play {card}" for card in turn.hand}
        if refused := sorted(move.split()[1] for move in candidates - offered):
            possible = turn.can_finish(turn.hand, one_of=refused)
            require(not possible, game, "one of these is wrongly refused", refused)
    unproven = offered - stops
    require(unproven <= candidates, game, "moves out of place", unproven - candidates)
    while unproven:
        unproven -= follow_to_a_stop(game, turn, min(unproven), unproven)
    tally["Robbers' decisions"] += 1
    tally["Robbers' decisions with 30 cards or more"] += len(turn.hand) >= 30


def compare_best_play(game, view, tally, points=0):
    table = cards_of(view.table)
    play = best_play(table=" ".join(table), hand=" ".join(view.hand), opening_points=points)
    cards, melds = names(play.cards), [read_meld(meld) for meld in play.melds]
    most = most_cards(table, (), view.hand, points=points) or 0
    require(len(cards) == most, game, f"best_play should lay {most} cards", cards)
    from_hand = all(cards.count(card) <= view.hand.count(card) for card in cards)
    sound = from_hand and all(map(is_valid, melds)) and cards_of(melds) == group(table + cards)
    require(sound, game, "best_play's melds are wrong", *play.melds)
    worth = robbers.laying_value(melds, cards)
    require(not cards or worth >= points, game, "best_play is short of points", *play.melds)
    tally["best_play openings" if points else "best_play positions"] += 1


def judge_game(game, choose, tally, *, turns, small=16, best_play_every=4):
    """Whole turns are listed too when the table and the hand hold at most `small` cards."""
    view, passes = View.of(game), 0
    while not game.is_over and game.turn < turns:
        turn, moves = Turn.begin(game, view), []
        if len(turn.table + turn.hand) <= small and len(turn.hand) <= 7:
            compare_whole_turn(game, turn, tally)
        if game.turn % best_play_every == 0:
            for points in {0, turn.points}:
                compare_best_play(game, view, tally, points)
        while game.turn == view.turn and not game.is_over:
            require(hand_of(game, view.seat) == turn.hand, game, "the hand should be", turn.hand)
            compare_mask(game, turn, tally)
            moves.append(game.action_name(choose(game)))
            game.step(moves[-1])
            turn = turn.then(moves[-1])
        check_settled(game, turn)
        opened = bool(turn.laid or not turn.points) if game.options["opening_points"] else None
        now = check_turn_end(game, view, moves, card=turn.next_card, hand=turn.hand, opened=opened)
        passes = passes + 1 if moves == ["end"] else 0
        over = not turn.hand or passes == game.players  # Rules 4 and 5
        winners = endings.fewest_cards(now.hands) if over else ()
        check_ending(game, view, winners, [len(hand) for hand in now.hands])
        view = now
    if game.is_over:
        ending = "truncated" if game.truncated else "blocked" if passes else "won"
        tally[f"Robbers' games {ending}"] += 1

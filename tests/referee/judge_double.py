"""Double Rummy: walk every masked path through a turn, and compare where they lead."""

from . import double, endings
from .melds import group, without
from .watching import (
    View,
    after,
    check_ending,
    check_turn_end,
    hand_of,
    legal_names,
    next_card,
    require,
    require_same,
    table_of,
)


def masked_results(game, before):
    """{(hand, outline of the table, discard)} over all masked paths from here.

    Paths are merged where the player sees the same, so an observation that left out something
    that matters would lose results.
    """
    results, seen, waiting = set(), set(), [game]
    while waiting:
        node = waiting.pop()
        moves = legal_names(node)
        discards = [move for move in moves if move.startswith("discard")]
        require(moves or node.is_over, node, "a dead end")
        if discards or node.is_over:
            hand, table = hand_of(node, before.seat), double.outline(table_of(node))
            results.update((hand, table, move.split()[1]) for move in discards)
            if node.is_over:
                results.add((hand, table, None))
            if len(hand) <= 1:
                check_score(after(node, discards[0]) if discards else node, before, ())
        for move in moves:
            if move not in discards:
                child = after(node, move)
                sight = child.observation(before.seat).tobytes(), child.action_mask().tobytes()
                if sight not in seen or child.is_over:
                    seen.add(sight)
                    waiting.append(child)
    return results


def allowed_results(game, before, card, taken, limit):
    stops = double.turn_results(
        group((*before.hand, card)),
        before.table,
        opened=before.opened[before.seat],
        taken=card if taken else None,
        points=game.options["opening_points"],
        single_meld=game.options["single_meld_opening"],
        limit=limit,
    )
    return {(*stop, discard) for stop, discards in stops.items() for discard in discards or [None]}


def check_score(game, before, hand):
    """Rules 5 to 7, for a turn that leaves `hand`."""
    rummy = not hand and not before.opened[before.seat]
    losses = [endings.penalty(cards) * (2 if rummy else 1) for cards in before.hands]
    check_ending(game, before, () if hand else (before.seat,), losses)
    require(game.rummy == rummy, game, f"rummy should be {rummy}")


def judge_turn(game, before, choose, tally, limit):
    """Compare every result of the turn, then let `choose` play it. Returns the next view."""
    cards = {"draw": next_card(game, before), "take": next(iter(before.discards), None)}
    cards = {source: card for source, card in cards.items() if card}
    require_same(set(legal_names(game)), set(cards), game, "the first moves")
    allowed = {}
    for source, card in cards.items():
        try:
            allowed[source] = allowed_results(game, before, card, source == "take", limit)
        except double.TooLarge:
            continue
        child = after(game, source)
        require_same(masked_results(child, before), allowed[source], child, "turn results")
        tally["Double Rummy turn results"] += len(allowed[source])
    tally["Double Rummy turns" + ("" if len(allowed) == len(cards) else " too large to list")] += 1

    moves = []
    while game.turn == before.turn and not game.is_over:
        kept = hand_of(game, before.seat)
        moves.append(game.action_name(choose(game)))
        game.step(moves[-1])
    discard = moves[-1].split()[1] if moves[-1].startswith("discard") else None
    hand = without(kept, [discard]) if discard else ()
    opened = before.opened[before.seat] or len(moves) > 2
    now = check_turn_end(game, before, moves, card=cards[moves[0]], hand=hand, opened=opened)
    result = (kept if discard else (), double.outline(now.table), discard)
    require(result in allowed.get(moves[0], [result]), game, "the turn played is not allowed")
    check_score(game, before, hand)
    return now


def judge_game(game, choose, tally, *, turns, limit=1500):
    view = View.of(game)
    while not game.is_over and game.turn < turns:
        view = judge_turn(game, view, choose, tally, limit)
    if game.is_over:
        ending = "truncated" if game.truncated else "won by rummy" if game.rummy else "won"
        tally[f"Double Rummy games {ending}"] += 1

"""What the page is told of a position, as JSON data. All cards come through one seat's `View`."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from rummy_env import Game, spec
from rummy_env.cards import cards_text
from rummy_env.render.view import Shown, Snapshot, card_chances, view_of
from rummy_env.variant import find_variant
from rummy_training.coach import report
from rummy_training.coach.chart import without_mistake
from rummy_training.coach.moves import as_said
from rummy_training.coach.players import outcome
from rummy_training.coach.units import with_interval
from rummy_training.table.opinions import Decision

Scene = dict[str, Any]

MOST_AGENTS = 2
"""How many agents' numbers a card has room for."""
MOVES_LISTED = 6


def cards_scene(
    game: Game,
    player: int | None,
    before: Snapshot | None,
    changes: Sequence[tuple[int, str]],
    labels: Sequence[str],
) -> Scene:
    """The seats, beginning with the viewer's, the melds, the piles, and who rearranged what."""
    view, turns = view_of(game, player, before=before), _latest_turns(game)
    seats = []
    for offset, shown in enumerate(view.seats):
        seat = ((player or 0) + offset) % game.players
        seats.append(
            {
                "seat": seat,
                "name": labels[seat],
                "note": shown.note,
                "cards": _faces(shown.cards),
                "active": shown.active,
                "moves": turns.get(seat, []),
            }
        )
    return {
        "title": find_variant(game.variant).title,
        "turn": game.turn + 1,
        "step": len(game.history),
        "over": game.is_over,
        "outcome": outcome(game, labels),
        "last": game.history[-1][0] if game.history else None,
        "seats": seats,
        "melds": [_faces(meld) for meld in view.melds],
        "changes": [{"name": labels[seat], "text": text} for seat, text in changes if text],
        "reward": _unit_of_reward(game),
        "loose": _faces(view.loose),
        "stock": view.stock,
        "discards": None if view.discards is None else _faces(view.discards),
    }


def inside_scene(variant: str, decision: Decision) -> Scene:
    """Each agent's chances by card and by move, and the moves most worth listing."""
    chances = list(decision.probabilities.values())
    rows = {move: [round(agent[move], 4) for agent in chances] for move in chances[0]}
    likely = [move for move in rows if max(rows[move]) >= 0.005]
    likely.sort(key=lambda move: (min(rows[move]) - max(rows[move]), -max(rows[move])))
    return {
        "agents": [
            {"name": name, "value": value, "chances": card_chances(variant, agent) | agent}
            for (name, value), agent in zip(decision.values.items(), chances, strict=True)
        ],
        "moves": [[move, rows[move]] for move in likely[:MOVES_LISTED]],
        "played": decision.played,
    }


def review_scene(review: report.Review) -> Scene:
    """The expected result through the game, the mistakes, and then the close calls."""
    return {
        "summary": " ".join(report.summary(review)),
        "method": " ".join(report.method(review)),
        "unit": review.unit,
        "curve": list(map(list, report.course(review))),
        "moves": [
            {
                "step": one.step,
                "turn": one.turn_number,
                "played": one.played,
                "explanation": report.explanation(one),
                "loss": with_interval(one.change),
                "clear": one.is_mistake,
                "drop": [without_mistake(one, review.unit), one.expected],
            }
            for one in report.worth_showing(review)
        ],
    }


def check_room(agents: int) -> None:
    if agents > MOST_AGENTS:
        raise ValueError(
            f"the cards have room for {MOST_AGENTS} agents' numbers, not {agents}: "
            "rummy_training.compare takes any number"
        )


def _faces(cards: Sequence[Shown]) -> list[str]:
    return [card.marked for card in cards]


def _unit_of_reward(game: Game) -> str:
    if game.options["reward"] == "win":
        return "In this game, the winners share a reward of +1 and the others share -1."
    points = find_variant(game.variant).kernels.score_scale
    return f"In this game, a reward of 1 is a score of {points:g}."


def _latest_turns(game: Game) -> dict[int, list[str]]:
    """The moves of each seat's latest turn."""
    actions, turns, discarded = spec(game.variant).actions, {}, tuple[int, ...]()
    for seat, steps in groupby(game.history, key=lambda step: step[0]):
        made = [actions[action] for _, action in steps]
        turns[seat] = as_said(made)
        if made[0].kind == "take" and discarded:
            turns[seat][0] = f"{made[0].name} {cards_text(discarded)}"
        discarded = made[-1].cards if made[-1].kind == "discard" else ()
    return turns

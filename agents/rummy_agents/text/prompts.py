"""The rules, one seat's view and its legal moves in words, made from what an agent is given."""

from typing import Any

import numpy as np

from rummy_env import Game, spec
from rummy_env.cards import CARD_NAMES, cards_text
from rummy_env.history import COLUMNS, checked_history
from rummy_env.kernels import events
from rummy_env.kernels.jit import Array
from rummy_env.variant import find_variant, resolve_options
from rummy_env.variant.restoring import fields_of, listed

REQUEST = 'Choose one of the legal moves. End your reply with a line "Move: <the move>".'


def rules_text(variant: str, **options: Any) -> str:
    """The rules of the game as text, for the given options."""
    rules, resolved = find_variant(variant), resolve_options(variant, options)
    aim = "to win" if resolved["reward"] == "win" else "the highest score"
    opening = (
        f"You are playing {rules.title}, with {resolved['players']} players. Your aim is {aim}."
    )
    cards = rules.wording.cards(rules.deck, resolved.get("jokers", rules.jokers))
    return "\n".join([opening, cards, rules.wording.melds, rules.wording.explain(resolved)])


def view_text(variant: str, observation: Array, history: Array | None = None) -> str:
    """The observation as text. If a public history is given, the latest moves are included."""
    return _view(Game.from_observation(variant, observation, seed=0), observation, history)


def moves_text(variant: str, action_mask: Array) -> str:
    """The legal moves, numbered from 1."""
    names = spec(variant).action_names
    legal = legal_actions(variant, action_mask)
    return "\n".join(["Legal moves:", *(f"{n}. {names[a]}" for n, a in enumerate(legal, 1))])


def prompt(
    variant: str, observation: Array, action_mask: Array, history: Array | None = None
) -> str:
    """The full prompt: the rules, the observation, the legal moves and the request for a move."""
    game = Game.from_observation(variant, observation, seed=0)
    rules, view = rules_text(variant, **game.options), _view(game, observation, history)
    return "\n\n".join([rules, view, moves_text(variant, action_mask), REQUEST])


def retry_prompt(first: str, reason: str) -> str:
    """A `prompt` again, with the reason why the reply to it was refused."""
    return f"{first.removesuffix(REQUEST)}Your last reply was refused: {reason}.\n{REQUEST}"


def legal_actions(variant: str, action_mask: Array) -> list[int]:
    spaces, shape = spec(variant), np.shape(action_mask)
    if shape != (spaces.num_actions,):
        raise ValueError(f"a mask of {spaces.env_id} has {spaces.num_actions} values, not {shape}")
    return list(np.flatnonzero(action_mask).tolist())


def _view(game: Game, observation: Array, history: Array | None) -> str:
    """`game` was built from the observation, so it holds no true hidden card."""
    rules, seen = find_variant(game.variant), fields_of(spec(game.variant).view(observation))
    seats = [(int(seen["seat"]) + offset) % game.players for offset in range(game.players)]
    names = ["You", *(f"Seat {seat}" for seat in seats[1:])]
    turn = "your" if seen["to_move"] == 0 else f"seat {game.current_player}'s"
    drawn = ", and a card has been drawn or taken" * int(seen["has_drawn"])
    stage = "The game is over." if game.is_over else f"It is {turn} turn{drawn}."
    lines = [f"You are seat {seats[0]}. {stage}"]
    lines.append(f"Your hand: {cards_text(game.hand(seats[0])) or 'empty'}")
    lines.append(f"Table: {' '.join(f'[{meld}]' for meld in game.table) or 'empty'}")
    if game.loose:
        lines.append(f"Played, and in no meld yet: {cards_text(game.loose)}")
    lines.append(f"Stock: {seen['stock_size']} cards")
    if rules.has_discard_pile(game.options):
        lines.append(f"Top discard: {cards_text(game.discards[:1]) or 'none'}")
        lines.append(f"Other discards: {cards_text(sorted(game.discards[1:])) or 'none'}")
    if seen["recycled"].any():
        lines.append(f"The stock was refilled from: {cards_text(listed(seen['recycled']))}")
    for offset, seat in enumerate(seats):
        facts = [f"{len(game.hand(seat))} cards"]
        if rules.has_opening(game.options):
            facts.append("opened" if game.opened[seat] else "not opened")
        if "known" in seen and seen["known"][offset].any():
            facts.append(f"known to hold {cards_text(listed(seen['known'][offset]))}")
        lines.append(f"{names[offset]}: {', '.join(facts)}")
    lines += rules.wording.remarks(seen)
    if "max_rounds" in rules.options and seen["rounds_left"] <= 10 and not game.is_over:
        lines.append(f"Rounds until the game is stopped without a winner: {seen['rounds_left']}")
    if history is not None and (moves := _moves(game, history, names)):
        lines += ["Latest moves, oldest first:", *moves]
    return "\n".join(lines)


def _moves(game: Game, history: Array, names: list[str]) -> list[str]:
    """A line for each turn."""
    spaces, lines, last = spec(game.variant), list[str](), None
    for event in checked_history(spaces, history, game.players).tolist():
        row = dict(zip(COLUMNS, event, strict=True))
        if row["kind"] == events.PADDING:
            continue
        move = spaces.action_names[spaces.action_groups[row["group"]].start + row["place"]]
        if row["kind"] == events.TAKE:
            move += f" {CARD_NAMES[row['card'] - 1]}"
        if row["seat"] == last:
            lines[-1] += f", {move}"
        else:
            lines.append(f"  {names[row['seat']]}: {move}")
        last = row["seat"]
    return lines

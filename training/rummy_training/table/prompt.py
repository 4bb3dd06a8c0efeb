"""What the table tells the person to do next, given the cards that they have picked."""

from collections import Counter
from collections.abc import Sequence

from rummy_env import Card, Game
from rummy_training.coach.moves import LAYING, legal_of_kind, usable
from rummy_training.table import clicks

_STEPS = {
    "draw": "draw from the stock",
    "take": "take the top discard",
    "discard": "pick a card to discard",
    "end": "end the turn",
}


def prompt(game: Game, picked: Sequence[Card]) -> str:
    if steps := _with_picked(game, picked):
        return _sentence(steps)
    if picked and not any(clicks.takes_cards(game, verb) for verb in clicks.legal_verbs(game)):
        return f"No card can be played {'yet' if game.discards else 'now'}. {prompt(game, [])}"
    if picked:
        return f"What you have picked cannot be played. {prompt(game, [])}"
    if _must_lay_more(game):
        return "This laying needs more from your hand: lay marked cards, or undo."
    verbs = [verb for verb in clicks.legal_verbs(game) if verb not in LAYING]
    steps = ["pick marked cards to lay"] if usable(game) else []
    return _sentence(steps + [_STEPS.get(verb, verb) for verb in verbs])


def _with_picked(game: Game, picked: Sequence[Card]) -> list[str]:
    if not picked:
        return []
    steps = []
    for verb in clicks.legal_verbs(game):
        if not clicks.takes_cards(game, verb) or verb in ("add", "swap"):
            continue
        afterwards = clicks.possible_ways(game, verb, picked).values()
        what = "these cards" if len(picked) > 1 else "this card"
        step = f"{'lay' if verb == 'play' else verb} {what}"
        if any(not after.hand(game.current_player) for after in afterwards):
            return [f"{step} to go out"]
        if verb == "play" and any(map(_must_lay_more, afterwards)):
            steps.append(f"pick more of the marked cards, as {what} cannot be laid alone")
        elif afterwards:
            steps.append(step)
        elif verb == "meld" and _begins_a_meld(game, picked):
            steps.append("pick more cards to make a meld")
    return ["click a marked meld", *steps] if clicks.targets(game, picked) else steps


def _must_lay_more(game: Game) -> bool:
    return clicks.legal_verbs(game) == ["play"]


def _begins_a_meld(game: Game, picked: Sequence[Card]) -> bool:
    return any(Counter(picked) < Counter(meld.cards) for meld in legal_of_kind(game, "meld"))


def _sentence(steps: Sequence[str]) -> str:
    text = ", or ".join(steps)
    return text and f"{text[0].upper()}{text[1:]}."

"""Between actions and the moves that a person types: whole melds, and several cards at once."""

from collections import Counter
from collections.abc import Mapping

from rummy_env import Game, IllegalAction, Meld, spec
from rummy_env._util.checks import suggestion
from rummy_env._util.files import printable
from rummy_env.cards import as_typed, cards_text, words
from rummy_env.variant import find_variant
from rummy_training.coach.moves import choices, extends_melds

COMMANDS = {
    "hint": "what an agent would do, and what that brings",
    "moves": "every legal action",
    "rules": "how the game is played and scored",
    "undo": "take back cards laid this turn",
    "show, help, quit": "the table; this list; leave, to resume later",
}


def after_typing(game: Game, line: str) -> Game:
    """The game after every move on the line. If one is refused, none is made."""
    options = choices(game)
    if options and line.strip().isdecimal():
        numbered = {str(number): after for number, after in enumerate(options.values(), 1)}
        if line.strip() not in numbered:
            raise ValueError(f"choose a number from 1 to {len(options)}")
        return numbered[line.strip()]
    seat, drew = game.current_player, False
    game, verbs = game.clone(), _verbs(game.variant)
    for verb, *rest in _moves(verbs, line):
        if game.is_over or game.current_player != seat:
            raise IllegalAction(f"cannot {verb}: your turn has ended by then")
        if drew and verb != "end":  # A refusal would tell of a card that is then put back.
            raise IllegalAction("draw on a line of its own, and see the card first")
        drew = verb == "draw"
        if verbs[verb] == "meld" and extends_melds(game):
            game = lay_meld(game, Meld.parse(" ".join(rest)))
        elif verbs[verb] == "meld":
            game.step(" ".join([verb, *rest]))
        elif verb in ("play", "meld", "add", "swap"):
            _lay_cards(game, verbs[verb], rest)
        else:
            game.step(" ".join([verb, *rest]))
    return game


def _verbs(variant: str) -> Mapping[str, str]:
    own = (action.kind.lower() for action in spec(variant).actions)
    return find_variant(variant).wording.verbs or {verb: verb for verb in own}


def _moves(verbs: Mapping[str, str], line: str) -> list[list[str]]:
    """The line, cut before each verb."""
    moves: list[list[str]] = []
    for word in words(line):
        if word.lower() in verbs:
            moves.append([word.lower()])
        elif moves:
            moves[-1].append(as_typed(word))
        else:
            known = [*verbs, *", ".join(COMMANDS).split(", ")]
            typed = printable(line.split()[0], 20)
            raise ValueError(f"'{typed}' is not a move or a command: {suggestion(word, known)}")
    if not moves:
        raise ValueError("type a move, or help")
    for verb, *rest in moves:
        if verb in ("play", "meld", "add", "swap", "discard") and not rest:
            raise ValueError(f"name the {'card' if verb == 'discard' else 'cards'} to {verb}")
    return moves


def _lay_cards(game: Game, verb: str, cards: list[str]) -> None:
    """Lay cards one by one, in any order that works: 9S can be added only after 8S."""
    waiting = [game.action_index(f"{verb} {card}") for card in cards]
    while waiting:
        if choices(game):
            raise IllegalAction(f"{game.loose[0]} fits several melds: {verb} it on its own")
        legal = game.legal_actions()
        action = next((action for action in waiting if action in legal), waiting[0])
        game.step(action)
        waiting.remove(action)


def lay_meld(game: Game, meld: Meld) -> Game:
    """The game after three cards of the meld are laid, and the others added to them."""
    missing = Counter(meld.cards) - Counter(game.hand() + game.loose)
    if missing:
        raise IllegalAction(f"cannot meld {meld}: the hand lacks {cards_text(missing.elements())}")
    game, cards = game.clone(), str(meld).split()
    try:
        game.step("meld " + " ".join(cards[:3]))
        for size, card in enumerate(cards[3:], 4):
            game.step(f"add JK={cards[0][0]}" if card == "JK" else f"add {card}")
            grown = [g for g in choices(game).values() or [game] if len(g.table[-1]) == size]
            if not grown:
                raise IllegalAction(f"with {card} there, the turn could neither open nor go out")
            game = grown[0]
    except IllegalAction as error:
        raise IllegalAction(f"cannot meld {meld}: {str(error).split(': ', 1)[-1]}") from None
    return game

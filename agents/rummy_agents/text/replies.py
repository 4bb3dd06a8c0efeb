"""Finding the move in a reply, however it is dressed up."""

import re

from rummy_agents.text.prompts import legal_actions
from rummy_env import IllegalAction, spec
from rummy_env._util.files import printable
from rummy_env.cards import CARD_NAMES, MAX_TEXT, RANK_NAMES, words
from rummy_env.kernels.jit import Array
from rummy_env.variant import find_variant

MAX_REPLY = 1_000_000

_RANK_WORDS = "ace two three four five six seven eight nine ten jack queen king"
_RANKS = dict(zip(_RANK_WORDS.split(), RANK_NAMES, strict=True))
_IN_WORDS = re.compile(
    rf"\b({'|'.join(_RANKS)}|10|[{RANK_NAMES}]) of (club|diamond|heart|spade)s?\b", re.IGNORECASE
)
_MARK = re.compile(r"\b(?:move|action|answer)\b[\"'*_ ]{0,5}[:=]|<(?:move|action|answer)>", re.I)
_DRESSING = re.compile(r"</?(?:move|action|answer)>|\\boxed|\\text|[*_`#<>{}.!?:$\u201c\u201d-]")
_FILLERS = {"THE", "MY", "A", "AN", "CARD", "TOP"}


def read_reply(variant: str, reply: str, action_mask: Array) -> int:
    """The action that a reply names, in words or by its number in `moves_text`.

    What follows the last "Move:" counts, or else the last line that names a move. A move that is
    not legal raises IllegalAction; no move, or several on that line, a plain ValueError.
    """
    legal, names = legal_actions(variant, action_mask), spec(variant).action_names
    if not isinstance(reply, str) or len(reply) > MAX_REPLY:
        raise ValueError(f"a reply must be text of at most {MAX_REPLY:,} characters")
    *marked, answer = _MARK.split(reply.rpartition("</think>")[2])
    lines = [_DRESSING.sub(" ", line[-MAX_TEXT:]) for line in answer.splitlines()]
    lines = [line for line in lines if line.strip()]
    for place, line in enumerate(lines if marked else reversed(lines)):
        number = re.fullmatch(r"\W*(?:(?:move|option|number)\W+)?(\d{1,9})\W*", line, re.IGNORECASE)
        if number and place == 0:
            if not 1 <= int(number[1]) <= len(legal):
                raise IllegalAction(f"the moves are numbered from 1 to {len(legal)}")
            return legal[int(number[1]) - 1]
        found = _moves_in(variant, line)
        if len(found) > 1:
            raise ValueError(f"it names several moves: {', '.join(names[a] for a in found[:5])}")
        if found and found[0] not in legal:
            raise IllegalAction(f"{names[found[0]]} is not among the legal moves")
        if found:
            return found[0]
    raise ValueError(f"'{printable(answer.strip(), 60)}' names no move")


def _moves_in(variant: str, line: str) -> list[int]:
    """The different moves that a line names. A verb that lacks its cards is mere talk."""
    spaces, verbs = spec(variant), find_variant(variant).verbs
    line = _IN_WORDS.sub(lambda card: _RANKS.get(card[1].lower(), card[1]) + card[2][0], line)
    tokens, found = words(line), []
    for place, token in enumerate(tokens):
        verb = verbs.get(token.lower())
        if verb is None or tokens[place - 1 : place] in (["THE"], ["TOP"]):
            continue
        rest = [word for word in tokens[place + 1 : place + 16] if word not in _FILLERS]
        cards = next((n for n, word in enumerate(rest) if not _is_card(word)), len(rest))
        if cards and verb not in spaces.action_names:
            if len(rest[:cards]) > 1 and verb != "meld":
                raise ValueError(f"{verb} one card at a time")
            found.append(spaces.action_index(" ".join([verb, *rest[:cards]])))
            continue
        fitting = [
            (len(name), action)
            for action, name in enumerate(spaces.action_names)
            if name.startswith(verb) and (own := words(name)[1:]) == rest[: len(own)]
        ]
        found += [max(fitting)[1]] if fitting else []
    return list(dict.fromkeys(found))


def _is_card(word: str) -> bool:
    return word.partition("=")[0] in CARD_NAMES

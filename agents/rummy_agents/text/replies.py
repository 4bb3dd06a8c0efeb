"""Reading the move that a reply states. Where that would take a guess, the reply is refused."""

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any

from rummy_agents.text.prompts import legal_actions
from rummy_env import IllegalAction, spec
from rummy_env._util.files import printable
from rummy_env.cards import CARD_NAMES, MAX_TEXT, RANK_NAMES, words
from rummy_env.kernels.jit import Array
from rummy_env.variant import find_variant

MAX_REPLY = 1_000_000
MAX_MARKS = 100


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.MULTILINE)


_THOUGHT = "(?:think|thinking|thought|reasoning|analysis|scratchpad|reflection)"
_THOUGHT_BEGINS = _pattern(rf"[<\[]{_THOUGHT}[>\] ]|<\|channel\|>analysis")
_THOUGHT_ENDS = _pattern(rf"[<\[]/{_THOUGHT}[>\]]|<\|channel\|>final<\|message\|>")

_KEY = r"(?:(?:my|the) )?(?:(?:final|chosen|selected|best)[ _])?(?:move|action|answer|choice)"
_MARK = _pattern(rf"(?:^|(?<=[.!?,] ))(?:[->] )?(?:so,? )?({_KEY})(?: ?[:=]| is\b:?)")
_WRAPPED = _pattern(r"<(?:move|action|answer)>([^<]{0,200})</\w+>|\\boxed\{([^{}]{0,200})\}")
_MARKUP = _pattern(r"```\w*|<\|\w{1,20}\|>|\\[()\[\]]|[*`#$\ufeff\u200b]|\b_++|(?<!_)_++\b")

_CARD = r"(?:(?:10|[2-9ATJQK])[CDHS\u2660-\u2667]\ufe0f?|JK|joker)(?![a-z])"
_RANK_WORDS = "ace two three four five six seven eight nine ten jack queen king"
_RANKS = dict(zip(_RANK_WORDS.split(), RANK_NAMES, strict=True))
_CARD_IN_WORDS = _pattern(
    rf"\b({'|'.join(_RANKS)}|10|[2-9ATJQK]) of (club|diamond|heart|spade)s?\b"
)
_BETWEEN_CARDS = _pattern(rf"\b({_CARD})(?:,? and |, ?|-)(?={_CARD})")
_CARDS_IN_BRACKETS = _pattern(rf"\(((?:{_CARD}[ =]?)++)\)")

_LEAD_IN = _pattern(
    r"\A[\s\"'\u201c(\[<]*+(?:(?:I|we|let)(?:['\u2019](?:ll|s)| will| me)? )?"
    r"(?:(?:choose|pick|select|go with)(?: to)? (?=\d|draw|take|move|option))?"
)
_NUMBER = _pattern(r"(?:(?:move|option|number) )?([0-9]{1,9})(?![\w%]|[.,/-][0-9])")
_SENTENCE_ENDS = _pattern(r"[.!;]\s|[.!]\Z|\n")
_CLAUSE_ENDS = _pattern(r"[(),:\u2013\u2014]| - | (?=(?:because|since|to|then)\b)")

_RETRACTION = _pattern(
    r"\b(?:wait(?! for| until)|actually|hmm+|oops|sorry|correction|scratch that|never ?mind"
    r"|make that|second thoughts?|reconsider\w*|on reflection|my mind|then again|instead(?! of)"
    r"|I meant?|otherwise|alternatively|unless|disregard|ignore that|mistake|wrong"
    r"|no(?=[,.!]|$))\b|\?"
)
_CONTRAST = _pattern(r"\b(?:or|but|however|though|although)\b")
_EXPLANATION = _pattern(r"\A\W*+(?:reason(?:ing)?:|rationale:|explanation:|why:|because\b|then\b)")

_SOURCES = {
    "draw": _pattern(r"\s*+(?:from the (?:stock|deck)\b|draw an? (?:fresh|new)\b)"),
    "take": _pattern(r"\s*+(?:from|pick up|take) the (?:top )?discard"),
}

# Words that may follow a verb. "Draw the top discard" is not among them: it means to take.
_FILLERS = {"THE", "MY", "A", "AN", "CARD"}
_OBJECTS = {
    "draw": _FILLERS | {"ONE", "NEW", "TOP", "FROM", "OF", "STOCK", "DECK", "PILE"},
    "take": {"THE", "TOP", "FROM", "OF", "CARD", "DISCARD", "DISCARDED", "PILE", "IT", *CARD_NAMES},
    "end": {"THE", "MY", "TURN"},
}


def read_reply(variant: str, reply: str, action_mask: Array) -> int:
    """The action that a reply states, by its name or by its number in `moves_text`.

    The move must follow "Move:", be the "move" of a JSON object, or open the reply. A reason may
    follow it. Reasoning in tags such as `<think>` is ignored.

    Raises:
        IllegalAction: The stated move is not legal.
        ValueError: The reply states no move or several, takes its move back, or is cut off.
    """
    reader = _Reader(variant, legal_actions(variant, action_mask))
    opening, *parts = _MARK.split(_plain(without_reasoning(reply)))
    keys, answers = parts[::2], parts[1::2]
    if len(answers) > MAX_MARKS:
        raise ValueError("it names several moves")
    action = reader.stated(answers[-1] if answers else opening, is_marked=bool(answers))
    if keys and "final" not in keys[-1].lower():
        for earlier in reversed(answers[:-1]):
            if _RETRACTION.search(earlier):
                break
            reader.check_agree(action, reader.opening_move(earlier[:MAX_TEXT]))
    if action not in reader.legal:
        raise IllegalAction(f"{reader.spec.action_names[action]} is not among the legal moves")
    return action


def without_reasoning(reply: str) -> str:
    """What follows the last reasoning in tags such as `<think>`."""
    if not isinstance(reply, str) or len(reply) > MAX_REPLY:
        raise ValueError(f"a reply must be text of at most {MAX_REPLY:,} characters")
    text = _THOUGHT_ENDS.split(reply)[-1]
    if _THOUGHT_BEGINS.search(text):
        raise ValueError("it ends inside its reasoning")
    return text


def _plain(text: str) -> str:
    """The text without markup, and with an answer in JSON, tags or a box as a "Move:" line."""
    start, end = re.search(r'\{\s*+"', text), text.rfind("}") + 1
    if start:
        with contextlib.suppress(ValueError, RecursionError):
            pairs = json.loads(text[start.start() : end], object_pairs_hook=tuple)
            moves = [_json_move(value) for key, value in pairs if re.fullmatch(_KEY, key.lower())]
            text = "\nMove: ".join([text[: start.start()], *moves]) + "\n" + text[end:]
    text = re.sub(r"\\text(?:bf)?\{([^{}]{0,200})\}", r"\1", text)
    text = _WRAPPED.sub(lambda found: f"\nMove: {found[1] or found[2] or ''}\n", text)
    return "\n".join(" ".join(line.split()) for line in _MARKUP.sub("", text).splitlines())


def _json_move(value: Any) -> str:
    return str(value) if isinstance(value, str | int) else "(neither a number nor a name)"


class _Reader:
    """Reads moves out of short pieces of plain text, for one decision."""

    def __init__(self, variant: str, legal: list[int]) -> None:
        self.spec, self.legal = spec(variant), legal
        self.verbs = find_variant(variant).wording.verbs

    def stated(self, text: str, is_marked: bool) -> int:
        """The move that opens the text, if nothing after it puts that in doubt."""
        if len(text) > MAX_TEXT:
            raise ValueError(f"it names no move in its last {MAX_TEXT:,} characters")
        text = _with_plain_cards(text).strip()
        text = re.sub(r"\A([0-9]+)\. ", r"\1: ", text)
        sentence, *later = _SENTENCE_ENDS.split(_LEAD_IN.sub("", text))
        move, *remarks = _CLAUSE_ENDS.split(sentence)
        action, remarks = self._move(move), [remark for remark in remarks if remark.strip()]
        if action is not None and not is_marked and remarks:
            # Without a mark, "1. Look at the hand" and "Take: too risky" may be mere thoughts.
            is_reason = not _NUMBER.match(move) and re.match("because|since|to|then", remarks[0])
            action = action if is_reason or self._move(remarks[0]) is not None else None
        if action is None:
            raise ValueError(f"'{printable(text, 60)}' names no move, or several moves")
        if _RETRACTION.search("\n".join([sentence, *later])):
            raise ValueError("it puts its move in doubt")
        for remark in remarks:
            self.check_agree(action, self.opening_move(remark))
            for name, pattern in _SOURCES.items():
                if self.spec.action_names[action] in _SOURCES and pattern.match(remark):
                    self.check_agree(action, self.spec.action_index(name))
        exposed = [text for text in later if not _EXPLANATION.match(text) or _CONTRAST.search(text)]
        for text in exposed + remarks * bool(_CONTRAST.search(sentence)):
            for other in self._mentioned(text):
                self.check_agree(action, other)
        return action

    def opening_move(self, text: str) -> int | None:
        """The move that is the whole first clause of the text, if there is one."""
        text = _LEAD_IN.sub("", re.sub(r"\A\s*+(?:and|or) ", "", _with_plain_cards(text)))
        try:
            return self._move(_CLAUSE_ENDS.split(_SENTENCE_ENDS.split(text)[0])[0])
        except IllegalAction:
            raise ValueError("it names several moves") from None
        except ValueError:
            return None

    def check_agree(self, action: int, other: int | None) -> None:
        if other is not None and other != action:
            names = self.spec.action_names
            raise ValueError(f"it names several moves: {names[action]}, {names[other]}")

    def _move(self, clause: str) -> int | None:
        """The action that is the whole of the clause."""
        clause = clause.strip(" \"'\u201c\u201d[]<>")
        if number := _NUMBER.fullmatch(clause):
            if not 1 <= int(number[1]) <= len(self.legal):
                raise IllegalAction(f"the moves are numbered from 1 to {len(self.legal)}")
            return self.legal[int(number[1]) - 1]
        first, *rest = words(clause) or [""]
        verb = self.verbs.get(first.lower(), first.lower())
        with contextlib.suppress(ValueError):
            return self.spec.action_index(" ".join([verb, *rest]))
        if verb in _OBJECTS and verb in self.spec.action_names:
            return self.spec.action_index(verb) if _OBJECTS[verb].issuperset(rest) else None
        cards = [word for word in rest if word not in _FILLERS]
        if first.lower() not in self.verbs or not cards:
            return None
        if any(word.partition("=")[0] not in CARD_NAMES for word in cards):
            return None
        if len(cards) > 1 and verb != "meld":
            raise ValueError(f"{verb} one card at a time")
        return self.spec.action_index(" ".join([verb, *cards]))

    def _mentioned(self, text: str) -> Iterator[int]:
        """The legal moves that the text speaks of, by number or by name."""
        for number in _NUMBER.finditer(text):
            if 1 <= int(number[1]) <= len(self.legal):
                yield self.legal[int(number[1]) - 1]
        said = set(words(re.sub(r"[^\w=\u2660-\u2667]", " ", text)))
        for action in self.legal:
            verb, *rest = words(self.spec.action_names[action])
            if {verb, f"{verb.removesuffix('E')}ING"} & said and said.issuperset(rest):
                yield action


def _with_plain_cards(text: str) -> str:
    """Cards by their short names, with nothing but spaces between those of a list."""
    text = _CARD_IN_WORDS.sub(lambda card: _RANKS.get(card[1].lower(), card[1]) + card[2][0], text)
    return _CARDS_IN_BRACKETS.sub(r" \1", _BETWEEN_CARDS.sub(r"\1 ", text))

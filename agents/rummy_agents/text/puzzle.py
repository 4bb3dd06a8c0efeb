"""A position of Robbers' Rummy as a task in text, with a reward that the solver verifies."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from typing import Self

from rummy_agents.text.replies import without_reasoning
from rummy_env import Card, Meld, best_play, find_melds
from rummy_env._util.files import StrPath, printable, read_text, write_atomic
from rummy_env.cards import CARD_NAMES, MAX_TEXT, Cards, cards_text, parse_cards, words

VERSION = 1
MAX_FILE_BYTES = 2**30

TASK = """\
This is a puzzle from Robbers' Rummy. A card is a rank (A 2 3 4 5 6 7 8 9 T J Q K) and a suit \
(C D H S). JK is a joker, and stands for any card.
A meld is a set or a run. A set is 3 or 4 cards of one rank, all of different suits. A run is 3 to \
13 consecutive cards of one suit, and an ace may lie between a king and a 2.
Lay as many cards from your hand as you can. You may rearrange the whole table, and give any joker \
a new meaning. Afterwards, every card that was on the table must still be on it, and each card on \
the table must be in exactly one meld.

Table: {table}
Your hand: {hand}

End your reply with one line that begins with "Answer:" and lists all melds of the resulting \
table, each in square brackets."""

_MARKUP = re.compile(r"```\w*|<\|\w{1,20}\|>|\\(?:boxed|text)|[*`#$_{}\ufeff\u200b]")
_MARK = re.compile(
    r"(?:^|(?<=[.!] ))[-> ]{0,8}(?:(?:my|the|final) ){0,2}answer(?: is)? ?:|<answer>",
    re.IGNORECASE | re.MULTILINE,
)
_END = re.compile(r"</answer>", re.IGNORECASE)
_BULLET = re.compile(r"^\s*+(?:[-\u2022]|[0-9]+[.)]) ")
_BETWEEN_MELDS = re.compile(r"[\[\]();|]")


class Reward(float):
    """A number from 0 to 1. Its `reason` says how it came about."""

    reason: str

    def __new__(cls, value: float, reason: str = "") -> Self:
        reward = super().__new__(cls, value)
        reward.reason = reason
        return reward


class Puzzle:
    """Lay as many cards of `hand` as possible on `table`, and write down the resulting melds.

    Both are text, such as `"[5C 6C 7C] [9H 9D JK]"` and `"8C 9S KD"`.

    Attributes:
        prompt: The task, for a model to read.
        optimum: The most cards that can be laid.
        solution: A reply that earns 1.
    """

    def __init__(self, table: str, hand: Cards) -> None:
        melds = [Meld.parse(group) for group in _groups(table)]
        self.table, self.hand = melds_text(melds), cards_text(sorted(parse_cards(hand)))
        best = best_play(melds, self.hand)
        if not best.cards:
            raise ValueError(f"no card of the hand {self.hand} can be laid, so it is no puzzle")
        self.prompt = TASK.format(table=self.table or "empty", hand=self.hand)
        self.optimum = len(best.cards)
        self.solution = f"Answer: {melds_text(best.melds)}"

    def reward(self, reply: str) -> Reward:
        """The cards that the reply lays, as a share of the optimum; 0 if it breaks a rule."""
        if not isinstance(reply, str | None):  # An API gives None for an empty reply.
            raise TypeError(f"a reply is a str, such as a message's content, not {type(reply)}")
        try:
            laid = self._cards_laid(_answer_in(reply))
        except ValueError as error:
            return Reward(0, str(error))
        return Reward(laid / self.optimum, f"it lays {laid} of at most {self.optimum}")

    def _cards_laid(self, melds: list[str]) -> int:
        after = Counter(card for meld in melds for card in _cards_of_meld(meld))
        before = Counter(parse_cards(self.table))
        if lost := before - after:
            raise ValueError(f"it leaves out {cards_text(lost.elements())} of the table")
        laid = after - before
        if invented := laid - Counter(parse_cards(self.hand)):
            raise ValueError(f"the hand lacks {cards_text(invented.elements())}")
        return laid.total()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Puzzle) and (self.table, self.hand) == (other.table, other.hand)

    def __hash__(self) -> int:
        return hash((self.table, self.hand))

    def __repr__(self) -> str:
        return f"Puzzle({self.table!r}, {self.hand!r})"


def save_puzzles(puzzles: Iterable[Puzzle], path: StrPath) -> None:
    """Write JSON Lines with `version`, `prompt`, `solution`, `table`, `hand` and `optimum`."""
    fields = "prompt", "solution", "table", "hand", "optimum"
    rows = ({"version": VERSION} | {key: getattr(p, key) for key in fields} for p in puzzles)
    text = "".join(f"{json.dumps(row)}\n" for row in rows)
    if len(text) > MAX_FILE_BYTES:
        raise ValueError(f"a file of puzzles is limited to {MAX_FILE_BYTES:,} bytes")
    write_atomic(path, text)


def load_puzzles(path: StrPath) -> list[Puzzle]:
    """Read a file of `save_puzzles`. Each optimum is computed anew."""
    found = []
    for number, line in enumerate(read_text(path, MAX_FILE_BYTES).splitlines(), 1):
        try:
            if line.strip():
                found.append(_from_row(json.loads(line)))
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{printable(path)}, line {number}: {error}") from None
    return found


def _from_row(row: object) -> Puzzle:
    match row:
        case {"version": version} if version != VERSION:
            raise ValueError(
                f"it has version {printable(repr(version))}, and this release reads {VERSION}"
            )
        case {"version": _, "table": str(table), "hand": str(hand)}:
            return Puzzle(table, hand)
    raise ValueError("a puzzle needs a version, and a table and a hand as text")


def melds_text(melds: Iterable[Meld]) -> str:
    return " ".join(f"[{meld}]" for meld in melds)


def _answer_in(reply: str) -> list[str]:
    """The melds of the one answer: what follows its mark, or else the whole reply."""
    opening, *answers = _MARK.split(_MARKUP.sub("", without_reasoning(reply).replace("\r", "\n")))
    answers = [answer for answer in answers if answer.strip()]
    if len(answers) > 1:
        raise ValueError("it gives several answers")
    text = _END.sub("\n", answers[0] if answers else opening)
    if len(text) > MAX_TEXT:
        raise ValueError(f"it gives no answer in its last {MAX_TEXT:,} characters")

    lines = [_BULLET.sub("", line).strip(" .") for line in text.splitlines()]
    melds: list[str] = []
    while lines and all(map(_is_card, words(lines[0]))):
        melds += _groups(lines.pop(0))
    if not melds:
        raise ValueError('it has no "Answer:" with nothing but melds after it on its line')
    remarks = _groups("\n".join(lines))
    if any(len(cards := words(part)) > 2 and all(map(_is_card, cards)) for part in remarks):
        raise ValueError("it gives more melds after its answer")
    return melds


def _groups(text: str) -> list[str]:
    """A comma parts melds where each side has several cards, and otherwise only cards."""
    groups = []
    for part in _BETWEEN_MELDS.split(text.replace("\n", "|")):
        pieces = [piece for piece in part.split(",") if words(piece)]
        are_melds = all(len(words(piece)) > 1 for piece in pieces)
        groups += pieces if are_melds else [part]
    return groups


def _is_card(word: str) -> bool:
    return word.removeprefix("JK=") in CARD_NAMES


def _cards_of_meld(text: str) -> list[Card]:
    """The cards may come in any order, and a plain joker may stand for whatever fits."""
    cards = parse_cards(text)
    meant = parse_cards(word.removeprefix("JK=") for word in words(text))
    if not (find_melds([meant]).cards.sum(axis=1) == len(cards)).any():
        raise ValueError(f"[{printable(text.strip(), 80)}] is not a meld")
    return cards

"""The conversation of `rummy play`: the table, a prompt, and the agents' replies."""

import os
import re
import sys
import textwrap

from rummy_env import Record, spec
from rummy_env._util.files import printable
from rummy_env.cards import cards_text
from rummy_env.render import to_text
from rummy_env.render.text import WIDTH
from rummy_env.render.view import caption, counted
from rummy_env.variant import find_variant
from rummy_training.coach.moves import choices
from rummy_training.table.saving import SavedGame
from rummy_training.table.sitting import Sitting
from rummy_training.table.typed import COMMANDS, after_typing

_HELP = "\n".join(f"  {command:<23}{meaning}" for command, meaning in COMMANDS.items())
_RED_CARD = re.compile(r"\b[2-9ATJQK][DH]\b")


class Session:
    """So many deals of a sitting, the first saved to `file` and the others beside it."""

    def __init__(self, sitting: Sitting, deals: int, file: SavedGame) -> None:
        self.sitting, self.deals, self.file = sitting, deals, file
        self.saved: Record | None = None
        """What the file holds, or None if the latest attempt to write it failed."""

    def run(self) -> None:
        """Play until the last deal ends or the person leaves."""
        sitting = self.sitting
        _say(self._help() + "\n")
        while True:
            self._let_agents_move()
            self._show()
            if not sitting.game.is_over:
                if not self._ask():
                    return
                continue
            self._show_results()
            if sitting.deal == self.deals:
                return
            _say(printable(f"Saved as {self.file.path}", limit=2000))
            sitting.next_deal()
            self.file, self.saved = SavedGame.numbered(self.file.path, 2), None
            self.save()
            _say(f"\nDeal {sitting.deal} of {self.deals}")

    def save(self) -> None:
        if (record := self.sitting.record) == self.saved:
            return
        self.saved = None
        try:
            self.file.save(record)
        except OSError as error:
            error.add_note("The latest moves were not saved.")
            raise
        self.saved = record

    def _let_agents_move(self) -> None:
        sitting, game = self.sitting, self.sitting.game
        while sitting.is_their_turn:
            mover = game.current_player
            sitting.let_opponent_move()
            if game.is_over or game.current_player != mover:
                self.save()
                if sitting.is_their_turn:  # else the table tells
                    _say(_wrapped(caption(game, sitting.labels)))

    def _show(self) -> None:
        sitting = self.sitting
        _say(to_text(sitting.game, sitting.seat, names=sitting.labels))
        for seat, change in sitting.changes():
            _say(_wrapped(f"{sitting.labels[seat]}: {change}"))
        if melds := choices(sitting.game):
            _say("Which meld do you want to make? Type its number.")
            _say("\n".join(f"  {number}  {meld}" for number, meld in enumerate(melds, 1)))

    def _show_results(self) -> None:
        results = self.sitting.results()
        print()
        for name, score, _, reason in results:
            _say(_wrapped(f"{name}: {score:+g}, {reason}" if reason else f"{name}: {score:+g}"))
        if self.deals > 1:
            ranked = sorted(results, key=lambda result: -result.total)
            totals = ", ".join(f"{result.name} {result.total:+g}" for result in ranked)
            _say(_wrapped(f"After {counted(self.sitting.deal, 'deal')}: {totals}"))

    def _ask(self) -> bool:
        """Answer the person until the position changes; False if they leave."""
        while True:
            try:
                line = input(f"{self._prompt()}> ")
            except EOFError:
                print()
                return False
            except KeyboardInterrupt:
                print()
                raise
            match line.strip().lower():
                case "quit" | "exit" | "q":
                    return False
                case "help" | "?":
                    _say(self._help())
                case "hint":
                    self._hint()
                case "rules":
                    _say("\n".join(map(_wrapped, self.sitting.rules().splitlines())))
                case "moves":
                    _say(_wrapped("; ".join(self._legal_names())))
                case "show" | "":
                    self._show()
                case "undo" if not self.sitting.can_undo:
                    _say("Nothing to undo: a draw and a finished turn cannot be taken back.")
                case "undo":
                    self.sitting.undo()
                    break
                case _:
                    if self._move(line):
                        break
        self.save()
        print()
        return True

    def _move(self, line: str) -> bool:
        try:
            after = after_typing(self.sitting.game, line)
        except ValueError as error:
            _say(_wrapped(f"Not played: {printable(error, limit=600)}"))
            return False
        if drawn := self.sitting.move_to(after):
            _say(f"You drew {cards_text(drawn)}.")
        return True

    def _hint(self) -> None:
        hint = self.sitting.hint()
        for advice in hint:
            if advice.reason:
                _say(_wrapped(f"{advice.move}: {advice.reason}"))
        _say(_wrapped("Try: " + "; ".join(one.name for advice in hint for one in advice.actions)))

    def _legal_names(self) -> list[str]:
        game = self.sitting.game
        return [game.action_name(action) for action in game.legal_actions()]

    def _prompt(self) -> str:
        game = self.sitting.game
        kinds = (spec(game.variant).actions[action].kind for action in game.legal_actions())
        return ", ".join(dict.fromkeys(kinds))

    def _help(self) -> str:
        moves = find_variant(self.sitting.game.variant).wording.help(self.sitting.game.options)
        return f"{moves}\n{_HELP}\nT is a ten and JK a joker. A line is played whole or not at all."


def _wrapped(text: str) -> str:
    return textwrap.fill(text, WIDTH, subsequent_indent="  ")


def _say(text: str) -> None:
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        text = _RED_CARD.sub("\033[31m\\g<0>\033[0m", text)
    print(text)

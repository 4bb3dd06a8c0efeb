"""The conversation of `rummy play`: the table, a prompt, and the agents' replies."""

import os
import re
import sys
import textwrap
from collections.abc import Mapping
from pathlib import Path

from rummy_agents.base import Agent
from rummy_env import Game, Record
from rummy_env.context import ask
from rummy_env.files import printable
from rummy_env.pictures.text import WIDTH
from rummy_env.pictures.view import caption
from rummy_env.render import to_text
from rummy_env.variant import find_variant
from rummy_training.commands.play_moves import COMMANDS, after_typing, choices

YOU = "you"

_HELP = "\n".join(f"  {command:<23}{meaning}" for command, meaning in COMMANDS.items())
_RED_CARD = re.compile(r"\b[2-9ATJQK][DH]\b")


class Session:
    """One game, with a person in `seat` and `agents` in the others."""

    def __init__(
        self,
        game: Game,
        seat: int,
        agents: Mapping[int, Agent],
        adviser: Agent,
        names: list[str],
        path: Path,
    ) -> None:
        self.game = game
        self.seat = seat
        self.agents = agents
        self.adviser = adviser
        self.names = [Path(name).name[:100] for name in names]
        self.path = path
        self._earlier: list[Game] = []  # the positions that `undo` may return to

    def run(self) -> None:
        """Play until the game ends or the person leaves."""
        _say(self._help() + "\n")
        while True:
            self._let_agents_move()
            self._show()
            if self.game.is_over or not self._ask():
                return

    def save(self) -> None:
        Record.of(self.game, names=self.names).save(self.path)

    def _let_agents_move(self) -> None:
        game = self.game
        while not game.is_over and (mover := game.current_player) != self.seat:
            game.step(_choice(self.agents[mover], game))
            if game.is_over or game.current_player != mover:
                self.save()
                if not game.is_over and game.current_player != self.seat:  # else the table tells
                    _say(_wrapped(caption(game, self.names)))

    def _show(self) -> None:
        _say(to_text(self.game, self.seat, names=self.names))
        if melds := choices(self.game):
            _say("Which meld do you want to make? Type its number.")
            _say("\n".join(f"  {number}  {meld}" for number, meld in enumerate(melds, 1)))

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
                    _say(_wrapped(f"Try: {self._hint()}"))
                case "moves":
                    _say(_wrapped("; ".join(self._legal_names())))
                case "show" | "":
                    self._show()
                case "undo" if not self._earlier:
                    _say("Nothing to undo: a draw and a finished turn cannot be taken back.")
                case "undo":
                    self.game = self._earlier.pop()
                    break
                case _:
                    if self._move(line):
                        break
        self.save()
        print()
        return True

    def _move(self, line: str) -> bool:
        before = self.game
        try:
            self.game = after_typing(before, line)
        except ValueError as error:
            _say(_wrapped(f"Not played: {printable(error, limit=600)}"))
            return False
        made = [before.action_name(a) for _, a in self.game.history[len(before.history) :]]
        if "draw" in made:
            drawn = f"You drew {before.stock[0]}." if before.stock else "You drew from a new stock."
            _say(drawn)
        can_undo = "draw" not in made and self.game.current_player == self.seat
        self._earlier = [*self._earlier, before] if can_undo else []
        return True

    def _hint(self) -> str:
        """The adviser's moves to the end of the turn, but not past a draw: that would be a peek."""
        game, moves = self.game.clone(), list[str]()
        while not game.is_over and game.current_player == self.seat and "draw" not in moves:
            action = _choice(self.adviser, game)
            moves.append(game.action_name(action))
            game.step(action)
        return "; ".join(moves)

    def _legal_names(self) -> list[str]:
        return [self.game.action_name(action) for action in self.game.legal_actions()]

    def _prompt(self) -> str:
        return ", ".join(dict.fromkeys(name.split()[0] for name in self._legal_names()))

    def _help(self) -> str:
        moves = find_variant(self.game.variant).help(self.game.options)
        return f"{moves}\n{_HELP}\nT is a ten and JK a joker. A line is played whole or not at all."


def _choice(agent: Agent, game: Game) -> int:
    return int(ask(agent, game.observation(), game.action_mask(), game.context))


def _wrapped(text: str) -> str:
    return textwrap.fill(text, WIDTH, subsequent_indent="  ")


def _say(text: str) -> None:
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        text = _RED_CARD.sub("\033[31m\\g<0>\033[0m", text)
    print(text)

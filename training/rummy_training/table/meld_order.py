"""The order in which the table shows the melds, so that a card lands where the person clicked."""

from collections import Counter

from rummy_env import Game, Meld
from rummy_env.render.changes import listed


class MeldOrder:
    """Of equivalent melds, the game gives a card to the newest. They then trade places."""

    def __init__(self) -> None:
        self._first: list[int] = []

    def of(self, game: Game) -> list[int]:
        """The indices of `game.table`, as they are shown."""
        size = len(game.table)
        return [index for index in self._first if index < size] + [*range(len(self._first), size)]

    def follow_click(self, before: Game, after: Game, clicked: int) -> str:
        """Note a move that was meant for the meld at an index. Returns what needs explaining."""
        old, new = Counter(before.table), Counter(after.table)
        (chosen,), (made,), meant = old - new, new - old, before.table[clicked]
        if chosen.stands_for == meant.stands_for:
            wanted = list(before.table)
            wanted[wanted.index(chosen)], wanted[clicked] = meant, made
            self._arrange([wanted[index] for index in self.of(before)], after.table)
        if chosen == meant:
            return ""
        return (
            f"For this move, the game treats {listed([meant])} and {listed([chosen])} as the same "
            "run. Only the place of a joker differs, which changes nothing for any player."
        )

    def _arrange(self, wanted: list[Meld], table: list[Meld]) -> None:
        self._first = []
        for meld in wanted:
            free = (index for index in range(len(table)) if index not in self._first)
            self._first.append(next(index for index in free if table[index] == meld))

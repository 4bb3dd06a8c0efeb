"""Robbers' Rummy."""

from collections.abc import Mapping
from typing import Any, ClassVar

from rummy_env.cards import check_copies
from rummy_env.kernels.bitboards import MAX_JOKERS
from rummy_env.melds import Meld
from rummy_env.robbers import mask, moves, observation, positions, restoring, state
from rummy_env.robbers.actions import GROUPS
from rummy_env.robbers.arrange import best_play, table_cards
from rummy_env.robbers.solver.scratch import WORK
from rummy_env.robbers.wording import RobbersWording
from rummy_env.variant import MAX_ROUNDS, REWARD, SWITCH, Kernels, Option, Variant


class RobbersRummy(Variant):
    name, title = "robbers", "Robbers' Rummy"
    options: ClassVar[Mapping[str, Option]] = {
        "players": Option(4, range(2, 10), "Players, as long as the deal leaves a stock."),
        "jokers": Option(2, range(2, MAX_JOKERS + 1), "Jokers added to the two decks."),
        "hand_size": Option(13, range(11, 14), "Cards dealt to each player."),
        "opening_points": Option(
            0, range(state.MOST_POINTS + 1), "What a first laying must be worth; Danyliuk: 40."
        ),
        "discard_pile": Option(False, SWITCH, "Play Danyliuk's discard rule."),
        "max_rounds": MAX_ROUNDS,
        "reward": REWARD._replace(default="win"),
    }
    record, scratch, fields, groups = state.GAME, WORK, observation.FIELDS, GROUPS
    kernels = Kernels(
        moves.start, mask.find_legal, moves.apply, observation.observe, moves.score, moves.SCALE
    )
    most_score = most_loss = state.DECK_SIZE
    wording = RobbersWording()
    set_position, table = staticmethod(positions.set_position), staticmethod(positions.table)
    set_past, forget_hands = staticmethod(positions.set_past), staticmethod(positions.forget_hands)
    restore, propose_cards = staticmethod(restoring.restore), staticmethod(restoring.propose_cards)

    def check_options(self, options: Mapping[str, Any]) -> None:
        jokers, hand_size, players = options["jokers"], options["hand_size"], options["players"]
        most = (self.deck.size + jokers - 1 - options["discard_pile"]) // hand_size
        if players > most:
            raise ValueError(
                f"players must be 2 to {most} with hand_size={hand_size} and "
                f"jokers={jokers}, not {players}: the deal must leave a stock"
            )

    def unobserved_options(self, observed: Mapping[str, Any]) -> dict[str, Any]:
        """The largest hands that could have been dealt. They matter only for a later deal."""
        cards = self.deck.size + observed["jokers"] - 1 - observed["discard_pile"]
        return {"hand_size": min(max(cards // max(observed["players"], 1), 11), 13)}

    def has_discard_pile(self, options: Mapping[str, Any]) -> bool:
        return bool(options["discard_pile"])

    def has_opening(self, options: Mapping[str, Any]) -> bool:
        return bool(options["opening_points"])

    def read_table(self, groups: list[Any], jokers: int) -> list[Meld]:
        try:
            return super().read_table(groups, jokers)
        except ValueError:  # Only the cards matter, however they are grouped.
            cards = table_cards(groups)
        check_copies(cards, jokers)
        return best_play(cards, "").melds

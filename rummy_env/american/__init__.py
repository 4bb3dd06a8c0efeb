"""Double (American) Rummy."""

from collections.abc import Mapping
from typing import Any, ClassVar

from rummy_env.american import mask, moves, observation, positions, restoring, state
from rummy_env.american.actions import GROUPS
from rummy_env.american.wording import DoubleRummyWording
from rummy_env.kernels.bitboards import DECK, NATURALS, high_value
from rummy_env.kernels.jit import Array
from rummy_env.kernels.piles import WENT_OUT
from rummy_env.variant import MAX_ROUNDS, REWARD, SWITCH, Kernels, Option, Variant


class DoubleRummy(Variant):
    name, title = "american", "Double Rummy"
    options: ClassVar[Mapping[str, Option]] = {
        "players": Option(4, range(2, 9), "Players; 2 or 3 only with `short_table=True`."),
        "short_table": Option(False, SWITCH, "Allow 2 or 3 players."),
        "opening_points": Option(40, range(101), "What a player's first melds must be worth."),
        "single_meld_opening": Option(False, SWITCH, "One meld alone must be worth that much."),
        "max_rounds": MAX_ROUNDS,
        "reward": REWARD,
    }
    record, scratch, jokers = state.GAME, state.WORK, state.JOKERS
    fields, groups = observation.FIELDS, GROUPS
    kernels = Kernels(
        moves.start, mask.find_legal, moves.apply, observation.observe, moves.score, moves.SCALE
    )
    rows_at_once = 2048
    most_score = 2 * (2 * high_value(DECK) + state.JOKERS * moves.JOKER_PENALTY)
    most_loss = 2 * (state.JOKERS * moves.JOKER_PENALTY + 8 * 11)  # Jokers and aces, to a rummy.
    wording = DoubleRummyWording()
    set_position, table = staticmethod(positions.set_position), staticmethod(positions.table)
    set_past, infer_opened = staticmethod(positions.set_past), staticmethod(positions.infer_opened)
    check_counts = staticmethod(positions.check_counts)
    in_transit = staticmethod(positions.in_transit)
    known_cards = staticmethod(positions.known_cards)
    restore, propose_cards = staticmethod(restoring.restore), staticmethod(restoring.propose_cards)

    def check_options(self, options: Mapping[str, Any]) -> None:
        if (players := options["players"]) < 4 and not options["short_table"]:
            raise ValueError(f"players must be 4 to 8, not {players}; 2 or 3 need short_table=True")

    def unobserved_options(self, observed: Mapping[str, Any]) -> dict[str, Any]:
        return {"short_table": observed["players"] < 4}

    def has_opening(self, options: Mapping[str, Any]) -> bool:
        return True

    def planes(self, seen: Array) -> dict[str, Array]:
        planes, known = super().planes(seen), seen["known"][..., :NATURALS]
        others: Any = sum(known[..., seat, :] for seat in range(1, state.SEATS))
        planes["unseen"] -= others
        own, following = known[..., 0, :], known[..., 1, :]
        return planes | {"known_own": own, "known_next": following, "known_others": others}

    def rummies(self, games: Array) -> Array:
        return (games["status"] == WENT_OUT) & ~games["was_opened"]

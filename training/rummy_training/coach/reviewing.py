"""`review`: one seat's decisions in a game, each compared with its best alternative."""

from typing import Any

from rummy_env import Game, Record
from rummy_env._util.files import StrPath
from rummy_training.arena.matches import progress_bar
from rummy_training.coach.review import Review, Reviewer
from rummy_training.table.opinions import as_record
from rummy_training.table.sitting import own_seat

__all__ = ["review"]


def review(
    record: Record | Game | StrPath,
    seat: int | None = None,
    *,
    policy: Any = None,
    opponents: Any = None,
    belief: Any = None,
    samples: int = 400,
    seed: int | None = 0,
    progress: bool = True,
) -> Review:
    """The expected result through a game, and the decisions that cost a seat most.

    Each move is judged only by what its player could see.

    Args:
        record: The game, finished or not, or its file.
        seat: By default the one in which you sat, or else seat 0.
        policy: The agent that proposes moves, and plays this seat in playouts; by default
            `selfplay`, with `expert`'s move as the first proposal.
        opponents: The agent that plays the other seats in playouts; by default `heuristic`.
        belief: A `Belief`, its file, or `"uniform"`; by default the game's shipped one.
        samples: The most sampled games on which a loss is measured.
        seed: Fixes the sampled games.
        progress: Whether to show a progress bar.
    """
    record = as_record(record)
    settings = dict(policy=policy, opponents=opponents, belief=belief, samples=samples, seed=seed)
    reviewer = Reviewer(record, own_seat(record.names) if seat is None else seat, **settings)
    with progress_bar("decisions", reviewer.total, progress) as advance:
        while done := reviewer.advance():
            advance(done)
    return reviewer.review()

"""Pictures as pixels: arrays and GIFs. Pillow is imported only when one is asked for."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rummy_env.position import Position
from rummy_env.render.view import Recorded, moments, turn_start, view_of

MAX_GIF_TURNS = 1000


def to_rgb(
    game: Position,
    player: int | None = None,
    *,
    probabilities: ArrayLike | None = None,
    names: Sequence[str] | None = None,
) -> NDArray[np.uint8]:
    """The picture of `to_svg` as an array of shape (672, 1024, 3)."""
    from rummy_env.render._pillow import picture

    view = view_of(game, player, before=turn_start(game), probabilities=probabilities, names=names)
    return np.array(picture(view))


def to_gif(record: Recorded, player: int | None = None, *, seconds: float = 1.0) -> bytes:
    """A looping GIF of a record, with one frame per turn, each shown for `seconds`."""
    from rummy_env.render._pillow import gif

    if not 0.02 <= seconds <= 60:
        raise ValueError(f"seconds must be from 0.02 to 60, not {seconds}")
    if (turns := record.replay().turn) > MAX_GIF_TURNS:
        raise ValueError(f"a GIF holds at most {MAX_GIF_TURNS:,} turns, not {turns:,}")
    views, turn = [], None
    for done, (game, before) in enumerate(moments(record.steps())):
        if game.turn != turn or done == len(record.actions):
            views.append(view_of(game, player, before=before, names=record.names))
        turn = game.turn
    return gif(views, seconds)

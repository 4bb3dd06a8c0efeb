"""What the course's notebooks share: the checks of their exercises, and pictures of games."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rummy_env import Game, render
from rummy_env.extras import extra

__all__ = ["check", "picture"]


@contextmanager
def check() -> Iterator[None]:
    """Print the verdict of the asserts inside, so that a notebook runs on past an exercise.

    A blank answer raises `NotImplementedError`. Any other error keeps its traceback.
    """
    try:
        yield
    except NotImplementedError:
        print("Not solved yet. Write your answer in the cell above, then run both cells.")
    except AssertionError as fault:
        print(f"Not right yet. {fault}")
    else:
        print("Right!")


def picture(game: Game, player: int | None = None, **options: Any) -> Any:
    """`render.to_rgb` as a small PNG. JupyterLab hides a stored SVG until a notebook is trusted."""
    with extra("notebooks"):
        from IPython import display
        from PIL import Image

    file = io.BytesIO()
    pixels = Image.fromarray(render.to_rgb(game, player, **options))
    pixels.quantize(255, Image.Quantize.FASTOCTREE).save(file, "PNG", optimize=True)
    return display.Image(file.getvalue(), width=768)

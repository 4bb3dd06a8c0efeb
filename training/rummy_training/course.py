"""What the exercises in the course's notebooks check themselves with."""

from collections.abc import Iterator
from contextlib import contextmanager

__all__ = ["check"]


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

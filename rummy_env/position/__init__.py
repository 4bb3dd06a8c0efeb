"""What can be read from one game. Pictures are drawn of it, and `Game` adds the moves."""

from rummy_env.position.base import Position

__all__ = ["Position"]

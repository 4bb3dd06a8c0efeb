"""The moves that this process's games have made, by which a stuck actor is told from a slow one."""

moves = 0


def note_move() -> None:
    global moves
    moves += 1

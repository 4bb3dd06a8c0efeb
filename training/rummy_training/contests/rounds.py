"""Playing in rounds of more and more deals, until a precision is reached."""

import math
import sys
from collections.abc import Callable

from rummy_training.reports.looks import Look
from rummy_training.statistics.estimate import MIN_DEALS

FIRST_DEALS = MIN_DEALS
LEAST_GROWTH, MOST_GROWTH = 1.05, 1.5


def play_until_settled(
    play: Callable[[int], tuple[Look, int]], deals: int, most: int, block_deals: int, progress: bool
) -> None:
    """`play` gets a number of deals, and returns its look at them and the number of games.

    Each round follows from the results alone, so neither workers nor an interruption change the
    games. Rounds end with a block where they can, so that no game is played twice.
    """
    while True:
        look, games = play(deals)
        if progress:
            print(f"{games:>9,} games: {look.text}", file=sys.stderr, flush=True)
        if look.done or deals >= most:
            return
        growth = 2 if deals < block_deals else MOST_GROWTH
        if look.growth < growth:  # which a growth that is not a number never is
            growth = max(look.growth, LEAST_GROWTH)
        deals = math.ceil(deals * growth)
        if deals > block_deals / 2:
            deals = math.ceil(deals / block_deals) * block_deals
        deals = min(deals, most)

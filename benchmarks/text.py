"""Games with a slow language model, and making puzzles: `python -m benchmarks.text`."""

import asyncio
import time

from rummy_agents.text import TextAgent, puzzles
from rummy_training import tournament

LATENCY, GAMES, PUZZLES = 0.2, 256, 10_000


def reply(prompt: str) -> str:
    return "Move: 1"


async def reply_slowly(prompt: str) -> str:
    await asyncio.sleep(LATENCY)
    return reply(prompt)


def games(variant: str) -> None:
    """One call at a time takes at least the sum of the latencies, so that is not waited for."""
    played, seconds = [], []
    for function in (reply, reply_slowly):
        agent, began = TextAgent(function, variant), time.perf_counter()
        results = tournament([agent], variant, opponents="greedy", games=GAMES, progress=False)
        seconds.append(time.perf_counter() - began)
        played.append(results.games)
    in_turn = agent.counts["prompts"] * LATENCY
    print(
        f"{variant}: {agent.counts['prompts']:,} prompts in {seconds[1]:.0f} s, "
        f"{in_turn / seconds[1]:.1f} times sooner than one at a time; "
        f"the same games: {played[0].equals(played[1])}"
    )


if __name__ == "__main__":
    games("american")
    for difficulty in ("easy", "medium", "hard"):
        began = time.process_time()
        count = len(list(puzzles(PUZZLES, difficulty=difficulty)))
        print(f"{count:,} {difficulty} puzzles in {time.process_time() - began:.0f} s of CPU time")

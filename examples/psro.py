"""Policy-space response oracles (Lanctot et al., 2017), for two players.

Each round trains a best response to the population's Nash mixture. The response then joins a round
robin, which plays only the new pairings.

    python examples/psro.py american runs/psro
    python examples/psro.py tiny runs/psro-tiny --turns 3
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rummy_training import Results, exploitability, is_solvable, tournament, train


def psro(
    variant: str, out: Path, rounds: int, steps: int, games: int, seed: int = 0, **rules: Any
) -> Iterator[tuple[Results, dict[str, float]]]:
    """After each round, yield the round robin, and its Nash mixture as shares by agent."""
    population, mixture = {"random": "random"}, {"random": 1.0}
    shared: dict[str, Any] = {"players": 2, "progress": False, **rules}
    for number in range(1, rounds + 1):
        label = f"response-{number}"
        length: dict[str, Any] = {"steps": steps, "checkpoint_every": steps}
        against: dict[str, Any] = {"opponents": mixture, "eval_opponent": mixture}
        run = train(
            variant, out=out / label, seed=1000 * seed + number, **length, **against, **shared
        )
        population[label] = str(run.last)

        league: dict[str, Any] = {"out": out / "league", "resume": number > 1, "seed": seed}
        results = tournament(population, variant, round_robin=True, games=games, **league, **shared)
        shares = results.standings["nash_share"].round(3)
        mixture = {population[name]: share for name, share in shares.items() if share > 0}
        yield results, mixture


def main() -> None:
    parser = argparse.ArgumentParser(description="Grow a population by best responses.")
    parser.add_argument("variant")
    parser.add_argument("out", type=Path, help="a new folder for the runs and the round robin")
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--steps", type=int, default=400_000, help="for each best response")
    parser.add_argument("--games", type=int, default=4000, help="for each pairing")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--turns", type=int, help="of Tiny Rummy")
    given = vars(parser.parse_args())
    rules = {"turns": turns} if (turns := given.pop("turns")) else {}
    if given["variant"] == "american":
        rules["short_table"] = True  # It allows two players.
    for results, mixture in psro(**given, **rules):
        print(results.standings[["nash", "nash_share"]].round(3), flush=True)
        if is_solvable(given["variant"], **rules):
            print(exploitability(mixture, given["variant"], **rules), flush=True)
    print(results)


if __name__ == "__main__":
    main()

"""Decisions a second: against the peers, and on two threads against one."""

from collections.abc import Iterator

from benchmarks import contenders, peers
from benchmarks.figures import TITLES, Figure, rounded

YARDSTICK = "OpenSpiel `gin_rummy`, `make_observation`"

# The games of a batch and the steps before timing begins, by whether the run is quick.
THROUGHPUT_BATCH = {False: (1024, 1000), True: (256, 200)}
THREADS_BATCH = {False: (16_384, 200), True: (2048, 20)}


def race(field: dict[str, contenders.Contender], quick: bool) -> dict[str, float]:
    return contenders.race(field, *((3, 0.1) if quick else (7, 1.0)))


def throughput(quick: bool) -> Iterator[Figure]:
    games, lead_in = THROUGHPUT_BATCH[quick]
    field = {
        YARDSTICK: peers.open_spiel(observer=True),
        "OpenSpiel `gin_rummy`, `observation_tensor`": peers.open_spiel(observer=False),
        "RLCard `gin-rummy`": peers.rlcard(),
        "`BatchEnv`, Double Rummy": contenders.batch("american", games, lead_in),
        "`BatchEnv`, Robbers'": contenders.batch("robbers", games, lead_in),
        "`BatchEnv`, Robbers', `heuristic` self-play": contenders.batch(
            "robbers", games, lead_in, agent="heuristic", time_choice=False
        ),
        "AEC, Double Rummy": contenders.aec("american"),
        "AEC, Robbers'": contenders.aec("robbers"),
    }
    rates = race(field, quick)
    for name, rate in rates.items():
        yield Figure(name, f"{rounded(rate)} decisions/s", rate / rates[YARDSTICK])


def threads(quick: bool) -> Iterator[Figure]:
    games, lead_in = THREADS_BATCH[quick]
    for variant, title in TITLES.items():
        field = {
            str(n): contenders.batch(variant, games, lead_in, threads=n, time_choice=False)
            for n in (1, 2)
        }
        one, two = race(field, quick).values()
        measured = f"{rounded(two)} against {rounded(one)} decisions/s"
        yield Figure(f"two threads against one, {title}", measured, two / one)

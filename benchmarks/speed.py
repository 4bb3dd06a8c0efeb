"""Decisions a second: against the peers, and on two threads against one."""

from collections.abc import Iterator

from benchmarks import contenders
from benchmarks.figures import TITLES, Figure, rounded

YARDSTICK = "OpenSpiel `gin_rummy`"


def _race(field: dict[str, contenders.Contender], quick: bool) -> dict[str, float]:
    return contenders.race(field, *((3, 0.1) if quick else (7, 1.0)))


def throughput(quick: bool) -> Iterator[Figure]:
    games, lead_in = (256, 200) if quick else (1024, 1000)
    entries = {
        YARDSTICK: (contenders.open_spiel(observer=False), None, None),
        f"{YARDSTICK}, `make_observation`": (contenders.open_spiel(observer=True), None, None),
        "RLCard `gin-rummy`": (contenders.rlcard(), None, None),
        "`BatchEnv`, Double Rummy": (contenders.batch("american", games, lead_in), 40, 100),
        "`BatchEnv`, Robbers'": (contenders.batch("robbers", games, lead_in), 5, 20),
        "`BatchEnv`, Robbers', `heuristic` self-play": (
            contenders.batch("robbers", games, lead_in, agent="heuristic", time_choice=False),
            2,
            10,
        ),
        "AEC, Double Rummy": (contenders.aec("american"), 4, 8),
        "AEC, Robbers'": (contenders.aec("robbers"), 2, 5),
    }
    rates = _race({name: entry[0] for name, entry in entries.items()}, quick)
    for name, (_, required, aim) in entries.items():
        ratio = rates[name] / rates[YARDSTICK]
        yield Figure(name, f"{rounded(rates[name])} decisions/s", ratio, "x", required, aim)


def threads(quick: bool) -> Iterator[Figure]:
    games, lead_in = (2048, 20) if quick else (16_384, 200)
    for variant, title in TITLES.items():
        field = {
            str(n): contenders.batch(variant, games, lead_in, threads=n, time_choice=False)
            for n in (1, 2)
        }
        one, two = _race(field, quick).values()
        measured = f"{rounded(two)} against {rounded(one)} decisions/s"
        yield Figure(f"two threads against one, {title}", measured, two / one, "x", 1.6, 1.9)

"""This tree against an earlier revision of it, taking turns, each in processes of its own."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks import contenders, footprint, speed
from benchmarks.figures import TITLES, Figure, rounded

ROOT = Path(__file__).parents[1]

_SERVE = """
import sys
from benchmarks import contenders
contender = contenders.{call}
for _ in sys.stdin:
    print(*contenders.stretch(contender, 0.05), flush=True)
"""


class Tree(NamedTuple):
    name: str
    root: Path

    def environment(self) -> dict[str, str]:
        """The packages come from this tree, and the benchmarks always from today's."""
        folders = self.root, self.root / "agents", self.root / "training", ROOT
        path = os.pathsep.join(map(str, folders))
        return {**os.environ, "PYTHONPATH": path, "PYTHONSAFEPATH": "1"}

    def contender(self, call: str) -> contenders.Contender:
        command, pipe = [sys.executable, "-c", _SERVE.format(call=call)], subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=self.environment()) as child:
            assert child.stdin and child.stdout
            while True:
                os.write(child.stdin.fileno(), b"\n")
                if not (answer := child.stdout.readline().split()):
                    raise ValueError(f"{call} failed in {self.name}")
                yield int(answer[0]), float(answer[1])

    def first_example(self) -> str:
        readme = (self.root / "README.md").read_text("utf-8")
        return str(re.findall(r"```python\n(.*?)```", readme, re.DOTALL)[0])

    def first_run(self, program: str) -> float:
        with tempfile.TemporaryDirectory() as empty:
            return footprint.seconds_of(program, {**self.environment(), "NUMBA_CACHE_DIR": empty})


TODAY = Tree("this tree", ROOT)


@contextmanager
def checked_out(revision: str) -> Iterator[Tree]:
    parts = "rummy_env", "agents", "training", "README.md", "pyproject.toml"
    git = ["git", "archive", "--end-of-options", revision, *parts]
    archive = subprocess.run(git, cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        raise ValueError(f"cannot check out {revision}: {archive.stderr.decode().strip()}")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
        _declare_entry_points(Path(folder))
        yield Tree(revision, Path(folder))


def _declare_entry_points(root: Path) -> None:
    """The envs find the agents by these, and the installed ones are today's."""
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    points = project.get("entry-points", {}).get("rummy_env", {})
    lines = ["[rummy_env]", *(f"{name} = {target}" for name, target in points.items())]
    (folder := root / "earlier-0.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: earlier\nVersion: 0\n", "utf-8")
    (folder / "entry_points.txt").write_text("\n".join(lines), "utf-8")


def _race(other: Tree, calls: list[str], quick: bool) -> list[float]:
    """The rates of each call in today's tree, and then in the other."""
    players = [tree.contender(call) for tree in (TODAY, other) for call in calls]
    return list(speed.race({str(n): player for n, player in enumerate(players)}, quick).values())


def throughput(other: Tree, quick: bool) -> Iterator[Figure]:
    games, lead_in = speed.THROUGHPUT_BATCH[quick]
    calls = {
        "`BatchEnv`": f"batch({{!r}}, {games}, {lead_in})",
        "AEC": "aec({!r})",
        "`SeatEnv`": "seat({!r})",
        "`make_vec`": "vector({!r}, 512, 100)",
    }
    for name, call in calls.items():
        for variant, title in TITLES.items():
            now, then = _race(other, [call.format(variant)], quick)
            measured = f"{rounded(now)} against {rounded(then)} decisions/s"
            yield Figure(f"{name}, {title}", measured, now / then)


def threads(other: Tree, quick: bool) -> Iterator[Figure]:
    games, lead_in = speed.THREADS_BATCH[quick]
    for variant, title in TITLES.items():
        call = f"batch({variant!r}, {games}, {lead_in}, threads={{}}, time_choice=False)"
        one, two, one_then, two_then = _race(other, [call.format(1), call.format(2)], quick)
        measured = f"{rounded(two)} against {rounded(one)} decisions/s; "
        measured += f"{rounded(two_then / one_then)} x in {other.name}"
        yield Figure(f"two threads against one, {title}", measured, two / one)


def start(other: Tree, quick: bool) -> Iterator[Figure]:
    """How much sooner a program ends when the cache is empty."""
    example = other.first_example()
    rows = {f"the README's first example as {other.name} has it": (example, example)}
    if TODAY.first_example() != example:
        rows["the README's first example, each tree its own"] = TODAY.first_example(), example
    for variant, title in TITLES.items():
        program = footprint.FIRST_STEP.format(variant=variant)
        rows[f"import to first step, {title}"] = program, program
    for measure, (ours, theirs) in rows.items():
        turns = [(TODAY.first_run(ours), other.first_run(theirs)) for _ in range(1 if quick else 3)]
        now, then = map(statistics.median, zip(*turns, strict=True))
        yield Figure(measure, f"{rounded(now)} against {rounded(then)} s", then / now, "x sooner")


GROUPS = {"throughput": throughput, "threads": threads, "start": start}

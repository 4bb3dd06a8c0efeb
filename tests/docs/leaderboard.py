"""Plays the gauntlet with the built-in agents, and rewrites the tables of docs/gauntlet.md.

`make leaderboard` runs it, in about half an hour of one core. Its argument is the number of
workers.
"""

import re
import sys
from importlib.metadata import version
from pathlib import Path

from rummy_env._util.files import write_atomic
from rummy_training import Leaderboard, leaderboard
from rummy_training.reports.document import Document, Number, Table
from rummy_training.reports.verdicts import difference
from rummy_training.reports.writers import markdown
from rummy_training.statistics.measures import MEASURES, led_by

PAGE = Path(__file__).parents[2] / "docs" / "gauntlet.md"
# The agents by their deals, None being the standard. Wide gaps need few, and expert is slow.
AGENTS = {
    "american": {None: ["ppo", "selfplay"], 200: ["expert", "greedy", "random"]},
    "robbers": {None: ["expert", "ppo", "selfplay"], 100: ["greedy", "random"]},
}


def row(result):
    cells = {"agent": result.agent, "deals": Number(result.about["deals"], ",.0f")}
    for measure in led_by(result.measure):
        lead = result.means[measure.key].estimate
        cells[f"mean lead, {measure.title}"] = difference(lead, measure)
    worst = Number(MEASURES[result.measure].scale * result.worst.lead)
    return cells | {"worst row": result.worst.row, "lead there": worst}


def table(results):
    rows = Table.of([row(result) for result in Leaderboard.of(results).values()])
    return markdown.write(Document("", [rows, f"As of release {version('rummy-env')}."]))


def put(name, text):
    marks = rf"(?<=<!-- {name} -->\n).*?(?=<!-- end of {name} -->)"
    write_atomic(PAGE, re.sub(marks, lambda _: text + "\n", PAGE.read_text("utf-8"), flags=re.S))


def main(workers=None):
    for variant, sizes in AGENTS.items():
        results = []
        for deals, agents in sizes.items():
            results += leaderboard(agents, variant, deals=deals, workers=workers).values()
        put(variant, table(results))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

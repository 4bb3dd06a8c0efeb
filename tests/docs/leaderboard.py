"""Plays the gauntlet with the built-in agents, and rewrites the tables of docs/gauntlet.md.

`make leaderboard` runs it, in half an hour of one core. Its argument is the number of workers.
"""

import re
import sys
from pathlib import Path

from rummy_env._util.files import write_atomic
from rummy_training import leaderboard
from rummy_training.reports.scorecard import Leaderboard

PAGE = Path(__file__).parents[2] / "docs" / "gauntlet.md"
# The agents by their deals, None being the standard. Wide gaps need few, and search is slow.
AGENTS = {
    "american": {
        None: ["ppo", "selfplay"],
        200: ["expert", "greedy", "random"],
        20: [{"agent": "search", "budget": 200}],
    },
    "robbers": {None: ["expert", "ppo", "selfplay"], 100: ["greedy", "random"], 20: ["search"]},
}


def put(name, text):
    marks = rf"(?<=<!-- {name} -->\n).*?(?=<!-- end of {name} -->)"
    write_atomic(PAGE, re.sub(marks, lambda _: text + "\n", PAGE.read_text("utf-8"), flags=re.S))


def main(workers=None):
    for variant, sizes in AGENTS.items():
        results = {}
        for deals, agents in sizes.items():
            results |= leaderboard(agents, variant, deals=deals, workers=workers)
        board = Leaderboard(sorted(results.items(), key=lambda item: -item[1].mean.lead))
        # Times say more about the machine than about the agents, and are left out.
        put(variant, "\n".join(row.rsplit("|", 2)[0] + "|" for row in str(board).splitlines()[2:]))
        for name in sizes[None]:
            rows = str(results[name]).rpartition("\n")[0]
            put(f"{variant} {name}", f"```text\n{rows}\n```")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""A folder of twelve submissions, most of them broken."""

from textwrap import dedent, indent

FIRST_LEGAL = "return action_mask.argmax(axis=1)"
SOME_POSITIONS = """
if any(zlib.crc32(row.tobytes()) % {one_in} == 0 for row in observation):
    {failure}
"""
PLAYS_LIKE_ITS_HELPER = """
import rummy_agents
import utils

class Mine:
    def __init__(self, variant, seed):
        self.inner = rummy_agents.make(utils.STYLE, variant, seed)

    def act(self, observation, action_mask):
        return self.inner.act(observation, action_mask)
"""

WORKING = ["ann", "bob", "loud"]
FAILING = {
    "cheat": "illegal move",
    "endless": "time",
    "hard_exit": "exit",
    "missing": "load",
    "rare": "exception",
    "slow": "time",
    "soft_exit": "exit",
    "syntax": "load",
    "wild": "crash",
}


def agent(*statements):
    """The source of a file whose `act` runs these statements, and then makes the first move."""
    body = "\n".join(dedent(statement).strip() for statement in (*statements, FIRST_LEGAL))
    return (
        "import ctypes, faulthandler, os, subprocess, sys, time, zlib\n\n"
        "class Mine:\n    def act(self, observation, action_mask):\n"
        f"{indent(body, 8 * ' ')}\n"
    )


def sometimes(failure, one_in):
    return SOME_POSITIONS.format(failure=failure, one_in=one_in)


FILES = {
    "ann/agent.py": PLAYS_LIKE_ITS_HELPER,
    "ann/utils.py": "STYLE = 'heuristic'",
    "bob/agent.py": PLAYS_LIKE_ITS_HELPER,
    "bob/utils.py": "STYLE = 'greedy'",
    "cheat.py": agent("return action_mask.argmin(axis=1)"),
    "endless.py": agent("while True: pass"),
    "hard_exit.py": agent("os._exit(3)"),
    "loud.py": agent("print('x' * 10_000)", "os.write(1, b'y' * 10_000)"),
    "missing.py": "import no_such_library\n" + agent(),
    "rare.py": agent(sometimes("raise KeyError('joker')", 150)),
    "slow.py": agent("time.sleep(0.25)"),
    "soft_exit.py": agent("sys.exit(1)"),
    "syntax.py": "class Mine\n",
    "wild.py": agent(sometimes("faulthandler.disable(); ctypes.string_at(0)", 400)),
}


def write(folder, files=FILES):
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(source)
    return folder

"""The `rummy` command: picks a subcommand, and turns its failures into one line."""

import argparse
import importlib.metadata
import io
import os
import sys

from rummy_agents.user_code.importing import import_module
from rummy_env._util.files import printable
from rummy_env.extras import require

# Each is a module of `rummy_training.commands`, imported only when chosen.
COMMANDS = {
    "demo": "train an agent for each game by self-play, then play a tournament",
    "train": "train a PPO agent by self-play",
    "sweep": "compare training recipes over several seeds, with figures and tables",
    "evaluate": "measure one agent against a field of opponents",
    "gauntlet": "test an agent against many styles of opponent, tables and rules",
    "tournament": "rank several agents, with intervals",
    "check": "test an agent before handing it in, and time it",
    "exploit": "train a best response to an agent, and report its gain",
    "exploitability": "compute an agent's exact NashConv in Tiny Rummy",
    "play": "play a game yourself, in the terminal",
    "replay": "show a recorded game",
    "review": "find the decisions that cost most in a recorded game",
    "advise": "find the best turns in a position of a real game",
    "solve": "find the best Robbers' play for a table and a hand",
    "warm-up": "compile the games and agents ahead of time, for an image or a cluster",
}
EXTRAS = {"review": "table"} | dict.fromkeys(["demo", "train", "sweep", "exploit"], "train")
"""What to install if a command lacks a library. For any other command it is "tournament"."""

USAGE_ERROR = 2
INTERRUPTED = 130
BROKEN_PIPE = 141


def main(argv: list[str] | None = None) -> int:
    """Run one subcommand and return the exit status."""
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the locale lacks
    parser = _parser()
    if not argv:
        parser.print_help()
        return USAGE_ERROR
    start = 0
    while argv[start:] and argv[start].partition("=")[0] == "--import":
        start += 1 if "=" in argv[start] else 2
    args = parser.parse_args(argv[: start + 1])
    command = args.command
    try:
        for name in args.modules:
            import_module(name)
        extra = EXTRAS.get(command, "tournament")
        module = require(f"rummy_training.commands.{command.replace('-', '_')}", extra)
        status: int = module.main(argv[start + 1 :])
        sys.stdout.flush()
    except KeyboardInterrupt as interrupt:
        _report(command, "interrupted", interrupt)
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output once more on exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except (ValueError, OSError, ImportError, MemoryError) as error:
        if os.environ.get("RUMMY_TRACEBACK"):
            raise
        _report(command, f"error: {_describe(error)}", error)
        return USAGE_ERROR
    return status


def _parser() -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:<16}{summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="rummy",
        usage="rummy [-h] [--version] [--import MODULE] COMMAND ...",
        description=f"Double Rummy and Robbers' Rummy for reinforcement learning.\n\n{listing}",
        epilog="`rummy COMMAND --help` lists a command's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    parser.add_argument(
        "--version", action="version", version=importlib.metadata.version("rummy-env")
    )
    parser.add_argument(
        "--import",
        dest="modules",
        action="append",
        default=[],
        metavar="MODULE",
        help="first import a module or .py file that registers your own games or agents",
    )
    return parser


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__


def _report(command: str, message: str, cause: BaseException) -> None:
    """Print the message, and whatever advice was attached to its cause with `add_note`."""
    for line in [f"rummy {command}: {message}", *getattr(cause, "__notes__", [])]:
        print(printable(line, limit=2000), file=sys.stderr)

"""`rummy replay`: show a recorded game in the terminal, as a web page or as a GIF."""

import webbrowser
from collections.abc import Callable
from typing import Any

import rummy_agents
from rummy_env import Record
from rummy_env._util.files import printable, user_path, write_atomic
from rummy_env.render import to_gif, to_html, to_text
from rummy_env.render.view import caption, check_player, seat_label
from rummy_training.commands._parser import Parser
from rummy_training.folders import check_outputs
from rummy_training.table.opinions import compare, widest


def main(argv: list[str]) -> int:
    parser = _parser()
    args = parser.parse(argv)
    if (args.agent or args.open) and not args.html:
        parser.error("--agent and --open need --html FILE")
    if args.seconds is not None and not args.gif:
        parser.error("--seconds needs --gif FILE")
    if args.tables and (args.html or args.gif or args.compare):
        parser.error("--tables is for the printed game: leave out --html, --gif and --compare")
    record = Record.load(args.record)
    check_player(record.replay(), args.seat)
    agents = [args.agent, *(args.compare or ())]
    check_outputs({".html": args.html, ".gif": args.gif}, inputs=[args.record, *agents])
    if args.compare:
        _print_differences(record, args.compare, args.seat)
    elif not (args.html or args.gif):
        _print_turns(record, args.seat, args.tables)
    if args.html:
        policy = _policy(record, args.agent, args.seat) if args.agent else None
        write_atomic(args.html, to_html(record, args.seat, policy=policy, policy_name=args.agent))
        print(f"Wrote {printable(args.html)}")
    if args.gif:
        seconds = 1.0 if args.seconds is None else args.seconds
        write_atomic(args.gif, to_gif(record, args.seat, seconds=seconds))
        print(f"Wrote {printable(args.gif)}")
    if args.open and not webbrowser.open(args.html.resolve().as_uri()):
        print("Found no browser to open it with.")
    return 0


def _policy(record: Record, name: str, seat: int | None) -> Callable[..., Any]:
    """The agent's probabilities at each decision of the page in turn, with its memory."""
    agent = rummy_agents.make(name, record.variant, **record.options)
    games = (g for g in record.steps() if not g.is_over and seat in (None, g.current_player))

    def policy(observation: Any, action_mask: Any) -> Any:
        context = next(games).context
        chances = agent.probabilities(observation, action_mask, context)
        if agent.history_length:
            agent.act(observation, action_mask, context)  # Only acting advances a memory.
        return chances

    return policy


def _print_turns(record: Record, seat: int | None, tables: bool) -> None:
    """The deal, a line or the whole table for each turn, and the last position."""
    turn = 0
    for done, game in enumerate(record.steps()):
        is_last = done == len(record.actions)
        if done and not tables and (game.turn != turn or is_last):
            print(f"{turn + 1:>4}  {caption(game, record.names)}" + "\n" * is_last)
        if done == 0 or is_last or (tables and game.turn != turn):
            print(to_text(game, seat, names=record.names) + "\n" * (not is_last))
        turn = game.turn


def _print_differences(record: Record, agents: list[str], seat: int | None) -> None:
    decisions = widest(compare(record, agents, seat=seat))
    if not decisions:
        print("The two agents would make the same moves throughout.")
    for decision in decisions:
        mover = seat_label(decision.seat, record.names)
        played = f" played {decision.played}" if decision.played else " is to move"
        print(f"turn {decision.turn_number}, {mover}{played}; difference {decision.difference:.0%}")
        for name, move in decision.favourites.items():
            chance, value = decision.probabilities[name][move], decision.values[name]
            estimate = "" if value is None else f", value {value:+.2f}"
            print(f"  {name}: {move} {chance:.0%}{estimate}")


def _parser() -> Parser:
    parser = Parser(
        prog="rummy replay",
        description="Show a recorded game. Without --html or --gif it is printed.",
    )
    add = parser.add_argument
    add("record", type=user_path, help="a game record (JSON)")
    add("--seat", type=int, metavar="N", help="show only what this seat saw (default: all hands)")
    add("--tables", action="store_true", help="print the whole table after every turn")
    add("--html", type=user_path, metavar="FILE", help="write a web page with step controls")
    add("--open", action="store_true", help="open the page in a browser")
    add("--agent", help="show this agent's action probabilities on the page")
    add(
        "--compare",
        nargs=2,
        metavar="AGENT",
        help="print the decisions on which two agents differ most",
    )
    add("--gif", type=user_path, metavar="FILE", help="write a GIF with one frame a turn")
    add("--seconds", type=float, help="time for each frame of the GIF (default 1)")
    return parser

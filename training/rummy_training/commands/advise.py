"""`rummy advise`: the best turns in a position of a real game."""

import argparse
import json
import re
import textwrap
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from rummy_env import Game
from rummy_env._util.files import printable
from rummy_env.cards import parse_cards, words
from rummy_env.melds import split_melds
from rummy_env.render import to_text
from rummy_env.variant import find_variant, game_names
from rummy_training.coach.judging import Option, advise
from rummy_training.coach.moves import rearranges
from rummy_training.coach.units import Unit, figure, measured, points, with_interval
from rummy_training.commands._options import add_rule_options, chatter_to_stderr, rule_options
from rummy_training.commands._parser import Parser
from rummy_training.statistics.estimate import Estimate, Verdict

_SHOWN = 4
_EXAMPLE = """example:
  rummy advise american --hand 7C 8C 9C 4D 4H 10H JH KS QD 2S 5C --drawn --others 6 10 10 \\
      --table JC QC KC AC --discards 3D 9S AH 6C 2H 8D --known 2:KD"""


def main(argv: list[str]) -> int:
    args = _parser().parse(argv)
    game = _position(args)
    with chatter_to_stderr():
        options = advise(game, **playout_options(args))
    unit = Unit.of(game.variant, game.players).name
    if args.json:
        print(json.dumps({"unit": unit, "options": list(map(asdict, options))}))
        return 0
    print(to_text(game, 0))
    for number, option in enumerate(options[:_SHOWN], 1):
        print(f"\n{number}. {option.move}")
        for line in filter(None, [_figures(option, unit, number > 1), option.reason]):
            print(textwrap.indent(textwrap.fill(line, 85), "   "))
    return 0


def _figures(option: Option, unit: str, compared: bool) -> str:
    mean, low, high = (figure(x, unit) for x in (option.expected, option.low, option.high))
    expected = f"expected {measured(unit)} {mean} [{low}, {high}]"
    if not compared:
        return expected
    lead = Estimate(option.lead, option.lead_low, option.lead_high)
    verdict = ", too close to call" if lead.verdict is Verdict.CLOSE else ""
    return f"{expected}; {with_interval(lead)} {points(unit)} against 1{verdict}"


def _position(args: argparse.Namespace) -> Game:
    sizes = _numbers("--others", args.others)
    players, rules = len(sizes) + 1, find_variant(args.game)
    known = [""] * players
    for entry in (
        re.split(r"[\s,;]+(?=\d+\s*:)", " ".join(args.known).strip()) if args.known else ()
    ):
        seat, colon, cards = entry.partition(":")
        if not colon:
            raise ValueError(f"--known needs a seat, as in 1:KS 9D, not '{printable(entry, 40)}'")
        known[_seats("--known", [seat], players)[0]] += f" {cards}"
    opened = None
    if args.opened is not None:
        opened = [seat in _seats("--opened", args.opened, players) for seat in range(players)]
    options = rule_options(args)
    if "short_table" in rules.options:
        options.setdefault("short_table", players < rules.options["players"].default)

    def position(has_drawn: bool) -> Game:
        game = Game.from_position(
            args.game,
            [" ".join(args.hand), *sizes],
            table=[meld for given in args.table for meld in _melds(given)],
            discards=" ".join(args.discards),
            opened=opened,
            known=known,
            has_drawn=has_drawn,
            taken=args.taken,
            passes=args.passes,
            **options,
        )
        rules.check_counts(game._record)
        return game

    try:
        game = position(args.drawn)
    except ValueError as error:
        with suppress(ValueError):
            position(has_drawn=True)
            error.add_note("If you have drawn in this turn, add --drawn, or --taken CARD.")
        raise
    if game.discards and not parse_cards(args.discards):
        raise ValueError("list the discard pile with --discards, top first")
    if opened is None and game.table and rearranges(game) and rules.has_opening(game.options):
        raise ValueError(
            "under the opening rule, say who has opened with --opened: "
            "for example --opened 0 2 for you and seat 2, or --opened 2 if you have not"
        )
    return game


def _melds(given: list[str]) -> list[str]:
    """The melds after one `--table`. Quoted ones need nothing between them."""
    are_quoted = len(given) > 1 and all(len(words(word)) >= 3 for word in given)
    return split_melds("\n".join(given) if are_quoted else " ".join(given))


def _numbers(flag: str, given: list[str]) -> list[int]:
    numbers = " ".join(given).replace(",", " ").replace(";", " ").split()
    for word in numbers:
        if not (word.isdecimal() and len(word) <= 3):
            raise ValueError(f"{flag} takes numbers, not '{printable(word, 20)}'")
    return list(map(int, numbers))


def _seats(flag: str, given: list[str], players: int) -> list[int]:
    seats = _numbers(flag, given)
    if (given and not seats) or max(seats, default=0) >= players:
        raise ValueError(f"{flag} takes seats from 0 (you) to {players - 1}")
    return seats


def add_playout_options(parser: argparse.ArgumentParser, samples: int) -> None:
    add = parser.add_argument_group("playouts").add_argument
    add("--policy", metavar="AGENT", help="who plays this seat on (default selfplay)")
    add(
        "--opponents",
        nargs="+",
        metavar="AGENT",
        help="who plays the others, or each in turn (default: the record's, or heuristic)",
    )
    add("--belief", metavar="FILE", help="a belief of your own, or uniform")
    add("--samples", type=int, default=samples, metavar="N", help=f"games (default {samples})")
    add("--seed", type=int, default=0, metavar="N", help="fixes the sampled games (default 0)")


def playout_options(args: argparse.Namespace) -> dict[str, Any]:
    options = {key: getattr(args, key) for key in ("policy", "belief", "samples", "seed")}
    return options | {"opponents": args.opponents}


def _parser() -> Parser:
    parser = Parser(
        prog="rummy advise",
        description="Find the best turns from what you can see. You are seat 0; seat 1 is next.",
        epilog=_EXAMPLE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("game", type=str.lower, help=game_names())
    for name, value, summary in (
        ("hand", "CARD", "your cards"),
        ("others", "N", "how many cards each other player holds, in the order of play"),
        ("table", "CARD", "the melds, with commas between them"),
        ("discards", "CARD", "the whole discard pile, top first"),
        ("known", "SEAT:CARD", "cards that a seat took from the discards and still holds"),
    ):
        settings: dict[str, Any] = {"metavar": value, "required": name in ("hand", "others")}
        action = "append" if name == "table" else "extend"
        add(f"--{name}", nargs="+", action=action, default=[], help=summary, **settings)
    add("--drawn", action="store_true", help="you have drawn in this turn")
    add("--taken", default="", metavar="CARD", help="you have taken this discard in this turn")
    add(
        "--opened",
        nargs="*",
        metavar="SEAT",
        help="who has opened; needed under Robbers' opening rule",
    )
    add("--passes", type=int, default=0, metavar="N", help="Robbers': seats that have just passed")
    add("--json", action="store_true", help="print every option as JSON")
    add_playout_options(parser, samples=1000)
    add_rule_options(parser)
    return parser

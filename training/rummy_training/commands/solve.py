"""`rummy solve`: the Robbers' play that lays the most cards."""

import json
from collections import Counter

from rummy_env import best_play
from rummy_env.cards import parse_cards
from rummy_env.render.view import counted, in_order
from rummy_training.commands._parser import Parser


def main(argv: list[str]) -> int:
    parser = Parser(
        prog="rummy solve",
        description="Find the Robbers' Rummy play that lays the most cards from a hand.",
        epilog="example: rummy solve --table 5D 6D 7D, 5S 6S JK --hand 5C 6H 9D",
    )
    for where in ("table", "hand"):
        parser.add_argument(
            f"--{where}",
            nargs="+",
            default=[],
            required=where == "hand",
            metavar="CARD",
            help=f"the cards of the {where}, in any order",
        )
    parser.add_argument(
        "--opening-points",
        type=int,
        default=0,
        metavar="N",
        help="solve for an opening worth at least N points (40 in Danyliuk's rules)",
    )
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")
    args = parser.parse(argv)
    table, hand = " ".join(args.table), parse_cards(" ".join(args.hand))
    if not hand:
        raise ValueError("--hand names no cards")
    play = best_play(table=table, hand=hand, opening_points=args.opening_points)
    laid = [str(card) for card in in_order(play.cards)]
    kept = [str(card) for card in in_order((Counter(hand) - Counter(play.cards)).elements())]
    melds = [str(meld) for meld in play.melds]
    if args.json:
        print(json.dumps({"lay": laid, "keep": kept, "table": melds}))
        return 0
    print(f"lay    {' '.join(laid) or 'nothing'} ({len(laid)} of {counted(len(hand), 'card')})")
    print(f"keep   {' '.join(kept) or 'nothing'}")
    print("table  " + ("\n       ".join(melds) or "empty"))
    return 0

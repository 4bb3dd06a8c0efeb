"""Whole games under all options, in which every hint, prompt and refusal is checked."""

import re
from collections import Counter

import numpy as np
import pytest

import rummy_agents
from rummy_env import Game
from table_kit import claims
from table_kit.claims import HINTS, PROMPTS, REFUSALS, SHORTFALL, Click, Move, check, stepped
from table_kit.hosting import host_of, send

TABLES = [
    ("american", 1, {"max_rounds": 9}),
    ("american", 2, {"players": 2, "short_table": True, "opening_points": 0}),
    ("american", 3, {"players": 8, "opening_points": 20, "max_rounds": 4}),
    ("american", 4, {"single_meld_opening": True, "opening_points": 30, "max_rounds": 8}),
    ("robbers", 5, {"players": 2, "jokers": 6, "hand_size": 11}),
    ("robbers", 6, {"players": 7, "opening_points": 30}),
    ("robbers", 18, {"discard_pile": True, "max_rounds": 6}),
    ("robbers", 4, {"discard_pile": True, "opening_points": 40, "max_rounds": 6}),
    *(("tiny", seed, {"turns": 2 + seed % 3}) for seed in range(6)),
]
PLAYERS = ["greedy", "greedy", "greedy", "heuristic", "random"]


def check_hint(host):
    game, found = host.sitting.game, []
    shown = send(host, "hint")["mine"]["hint"]
    for advice, said in zip(host._advice, shown, strict=True):
        move = Move(game, stepped(game, *(action.name for action in advice.actions)))
        for claim in re.split(r"; (?:but )?|, and |^although ", said["reason"]):
            if claim:
                found.append(check(claim, HINTS, move, game))
        if game.variant == "robbers" and said["move"].startswith("discard") and move.after.hand(0):
            fits = claims.is_gift(game, move.after.discards[0], ", as it fits the table")
            assert move.after.is_over or not fits or "the next player may take" in said["reason"]
        game = move.after
    return found


def check_clicks(host, picked):
    game, found = host.sitting.game, []
    cards, refusals, results = " ".join(map(str, picked)), {}, {}

    def works(what):
        """Each click is tried at a table of its own, and a question gets its first answer."""
        if what not in results:
            trial = host_of(game.resample_hidden(game.current_player, 0), "random", **seated)
            trial.receive(
                {
                    "do": "verb" if isinstance(what, str) else "meld",
                    "what": what,
                    "cards": cards,
                    "at": trial._at,
                }
            )
            refusals[what] = trial._notice
            if len(trial._ways) > 1:
                send(trial, "choose", next(iter(trial._ways)))
            has_moved = len(trial.sitting.game.history) > len(game.history)
            results[what] = trial.sitting.game if has_moved else None
        return results[what]

    seated = {"seat": game.current_player, "hints": "random"}
    scene = send(host, "pick", cards=cards)
    for claim in re.split(r"\. ?|, or ", scene["mine"]["prompt"]):
        if claim:
            claim = claim[0].lower() + claim[1:]
            found.append(check(claim, PROMPTS, Click(game, picked, works=works), game))
    if remark := scene["mine"]["remarks"][-1].rstrip("."):
        further = (picked and game.variant == "robbers" and works("play")) or game
        if short := re.fullmatch(SHORTFALL, remark):
            assert claims.is_worth(further, *short.groups()), f"{remark}\n{further}"
        else:
            found.append(check(remark.lower(), PROMPTS, Click(further, []), further))
    for what in [button["verb"] for button in scene["verbs"]] + [*range(len(game.table))][:2]:
        if not works(what):
            claim = refusals[what].split(": ", 1)[-1]
            found.append(check(claim, REFUSALS, Click(game, picked, what), game))
    for button in scene["verbs"]:
        assert button["ready"] == bool(works(button["verb"]))
        assert button["legal"] == bool(claims.legal(game, button["verb"]))
    return found


def some_cards(game, rng):
    """Up to three, mostly those that can be laid."""
    hand, layable = game.hand(), claims.layable(game)
    rng.shuffle(hand)
    if rng.random() < 0.6:
        hand.sort(key=lambda card: card not in layable)
    return hand[: rng.choice([0, 1, 1, 1, 2, 3])]


def checked_game(variant, seed, options):
    game, rng = Game(variant, seed=seed, **options), np.random.default_rng(seed)
    agents = {name: rummy_agents.make(name, variant, seed) for name in PLAYERS}
    found = Counter()
    while not game.is_over:
        agent = agents[rng.choice(PLAYERS)]
        if not claims.legal(game, "onto"):
            adviser = agents[rng.choice(list(agents))]
            host = host_of(game.clone(), "random", seat=game.current_player, hints=adviser)
            found.update(check_hint(host) + check_clicks(host, some_cards(game, rng)))
        game.step(agent.act(game.observation(), game.action_mask()))
    return found


def test_all_that_the_table_says_is_true():
    found = sum((checked_game(*table) for table in TABLES), Counter())
    for checks in (HINTS, PROMPTS, REFUSALS):
        assert len(checks.keys() & found.keys()) >= 0.75 * len(checks)


@pytest.mark.parametrize(
    "claim",
    [
        "5C is in no meld of your hand",
        "it gives up 5C, which is one card short of a meld with 6C",
        "it gives up KH, which can be laid with the help of the table",
        "the next player may take KH, as it fits the table",
        "5C is no use to the next player",
    ],
)
def test_the_check_finds_a_false_claim(claim):
    hands, table = ["5C 6C KH", "2C"], ["5D 5H 5S", "7C 7D 7H 7S"]
    game = Game.from_position("robbers", hands, table=table, discard_pile=True, has_drawn=True)
    with pytest.raises(AssertionError, match=claim):
        check(claim, HINTS, Move(game, game), game)

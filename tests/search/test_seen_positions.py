"""A position from what one player knows."""

from pathlib import Path

import numpy as np
import pytest

from rummy_env import Game, Record, env, spec
from rummy_env.cards import cards_text
from search_kit.positions import played

HAND = "7C 8C 9C 4D 4H TH JH KS QD 2S"


def as_seen(game):
    """The position as the seat to move would type it."""
    seen, players = spec(game.variant).view(game.observation()), game.players
    given = {"has_drawn": bool(seen["has_drawn"]), "opened": seen["opened"][:players] > 0}
    if game.variant == "american":
        given["known"] = [np.repeat(np.arange(53), row) for row in seen["known"][:players]]
        given["taken"] = cards_text(np.flatnonzero(seen["taken"]))
        del given["opened"]
    else:
        given["passes"] = int(seen["passes"])
    hands = [game.hand(), *seen["hand_sizes"][1:players]]
    return Game.from_position(
        game.variant, hands, table=game.table, discards=game.discards, **given, **game.options
    )


@pytest.mark.parametrize(
    ("variant", "agent", "options"),
    [
        ("american", "greedy", {}),
        ("american", "heuristic", {"players": 5}),
        ("robbers", "heuristic", {}),
        ("robbers", "greedy", {"discard_pile": True}),
    ],
)
def test_a_typed_position_gives_the_real_observation(variant, agent, options):
    view, compared = spec(variant).view, 0
    for game in (x for seed in range(2) for x in played(variant, seed, agent, **options)):
        last = game.action_name(game.history[-1][1]).split()[0]
        if game.is_over or last not in ("draw", "take", "discard", "end"):
            continue
        if game.variant == "robbers" and view(game.observation())["has_laid"]:
            continue
        typed, compared = as_seen(game), compared + 1
        spec(variant)._rules.check_counts(typed._record)
        real, found = view(game.observation()), view(typed.observation())
        differing = {name for name in real.dtype.names if np.any(real[name] != found[name])}
        assert differing <= {"seat", "rounds_left"}
        assert typed.legal_actions() == game.legal_actions()
    assert compared > 20


def test_unseen_hands_follow_the_seed_and_keep_their_known_cards():
    given = {"hands": [f"{HAND} 5C", 6, 10, 10], "known": ["", "KS", "", ""], "has_drawn": True}
    first, again, other = (Game.from_position("american", **given, seed=n) for n in (1, 1, 2))
    assert first.hand(1) == again.hand(1) != other.hand(1)
    assert all("KS" in cards_text(game.hand(1)) for game in (first, other))
    assert first.opened == (False, True, False, False)
    first.step("discard QD")
    assert np.array_equal(
        Record.from_dict(Record.of(first).to_dict()).replay().state(), first.state()
    )
    env("american").reset(options={"position": given})


def test_the_sample_with_unseen_hands_still_replays():
    game = Record.load(Path(__file__).parents[1] / "samples" / "record-v1-unseen.json").replay()
    assert cards_text(game.hand(1)) == "TD JD KD 7H 5S 5S"


@pytest.mark.parametrize(
    ("variant", "given", "message"),
    [
        ("american", {"known": ["", "KS KS", "", ""]}, "too many copies of KS"),
        ("american", {"known": ["AD", "", "", ""]}, "seat 0 .* AD"),
        ("american", {"taken": "AD"}, "seat 0 .* AD"),
        ("american", {"taken": "7C 8C"}, "one card, not 2"),
        ("american", {"known": ["", "KS"]}, "4 players, not 2"),
        (
            "american",
            {"hands": [HAND, 1, 10, 10], "known": ["", "AD 2D", "", ""]},
            "1 cards, but 2",
        ),
        ("american", {"hands": [HAND, 11, 10, 10]}, "seat 1 has 11 cards"),
        ("american", {"hands": [HAND, 0, 10, 10]}, "seat 1 has no cards"),
        ("american", {"hands": [HAND, -1, 10, 10]}, "seat 1's hand"),
        ("american", {"hands": [HAND, True, 10, 10]}, "seat 1's hand"),
        ("american", {"hands": [f"{HAND} AD 2D", 10, 10, 10], "has_drawn": True}, "not 12"),
        ("american", {"has_drawn": "yes"}, "True or False"),
        ("american", {"passes": 1}, "nobody passes"),
        ("robbers", {"hands": [HAND, 40, 40, 40]}, "need 120 cards, but only 96"),
        ("robbers", {"known": ["", "AD", "", ""]}, "AD cannot be known"),
        ("robbers", {"passes": 1}, "66 cards in the stock"),
        ("tiny", {"hands": ["AC 2C", 2], "has_drawn": True}, "takes no"),
    ],
)
def test_an_impossible_position_names_the_card_or_the_count(variant, given, message):
    with pytest.raises(ValueError, match=message):
        Game.from_position(variant, **{"hands": [HAND, 10, 10, 10]} | given)

"""Hypothesis strategies for options and games in progress."""

import random

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from referee.watching import names
from rummy_env import Game

seeds = st.integers(0, 2**63 - 1)


def examples(count):
    return settings(
        max_examples=count,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )


@st.composite
def rules(draw, max_rounds=(1, 4, 25)):
    """(variant, options) over every option."""
    options = {
        "opening_points": draw(st.sampled_from([0, 40]) | st.integers(0, 100)),
        "max_rounds": draw(st.sampled_from(max_rounds)),
        "reward": draw(st.sampled_from(["win", "score"])),
    }
    if draw(st.booleans()):
        players = draw(st.integers(2, 8))
        options |= {"short_table": players < 4, "single_meld_opening": draw(st.booleans())}
        return "american", options | {"players": players}
    jokers, size, pile = draw(st.integers(2, 6)), draw(st.integers(11, 13)), draw(st.booleans())
    players = draw(st.integers(2, (103 + jokers - pile) // size))
    options |= {"jokers": jokers, "hand_size": size, "discard_pile": pile}
    return "robbers", options | {"players": players}


def random_play(game, seed):
    """Play to the end, yielding before each action. Table moves are favoured, to reach them."""
    rng = random.Random(seed)
    while not game.is_over:
        actions = game.legal_actions()
        laying = [a for a in actions if game.action_name(a).split()[0] not in ("discard", "end")]
        action = rng.choice(laying if laying and rng.random() < 0.7 else actions)
        yield action
        game.step(action)


def play_out(game, seed):
    for _ in random_play(game, seed):
        pass
    return game


@st.composite
def games_in_progress(draw):
    """A game stopped at any decision before its end."""
    (variant, options), seed = draw(rules(max_rounds=(4, 25))), draw(seeds)
    history = play_out(Game(variant, seed=seed, **options), seed).history
    game = Game(variant, seed=seed, **options)
    for _, action in history[: random.Random(draw(seeds)).randrange(len(history))]:
        game.step(action)
    return game


def everything(game):
    """All that can be read from a game, but for how it began."""
    seats = range(game.players)
    return (
        dict(game.options),
        (game.current_player, game.turn, game.is_over, game.truncated, game.opened),
        [names(game.hand(seat)) for seat in seats],
        (names(game.stock), names(game.discards), names(game.loose)),
        sorted(str(card) for meld in game.table for card in meld.cards),
        (list(game.scores), list(game.rewards), game.winners),
        [sight(game, seat) for seat in seats],
        game.state().tobytes(),
    )


def sight(game, seat):
    return game.observation(seat).tobytes(), game.action_mask(seat).tobytes()

"""Results of games that were never played."""

from dataclasses import replace

import numpy as np

from rummy_env.variant import resolve_options
from rummy_training import Gauntlet, Results
from rummy_training.arena.played import Played
from rummy_training.arena.rows import GAME_COLUMNS, SEAT_COLUMNS
from rummy_training.arena.schedule import Schedule

RPS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])  # rock, paper, scissors
PROVENANCE = {"entrants": {}, "env_id": "made_up", "command": None}


def schedule_of(labels, deals, seed=0, field=0, round_robin=False):
    """`labels` may be their number."""
    labels = tuple(map(str, range(labels) if isinstance(labels, int) else labels))
    rules = resolve_options("robbers", {"players": 4})
    return Schedule("robbers", rules, labels, field, deals, seed, 4096, round_robin)


def seating_of(schedule):
    entrant = np.zeros((schedule.games, schedule.players), np.int16)
    for block in schedule.blocks:
        entrant[schedule.games_of(block)] = schedule.seating(block)[1]
    return entrant


def played_of(schedule, form, entrant=None):
    """The seat with the highest form wins, and each scores its form less the table's mean."""
    rows = {name: np.zeros(schedule.games, kind) for name, kind in GAME_COLUMNS.items()}
    rows |= {name: np.zeros(form.shape, kind) for name, kind in SEAT_COLUMNS.items()}
    rows["game"], rows["counted"] = np.arange(schedule.games), np.ones(schedule.games, bool)
    rows["entrant"] = seating_of(schedule) if entrant is None else entrant
    rows["won"] = form == form.max(axis=1, keepdims=True)
    rows["score"] = form - form.mean(axis=1, keepdims=True)
    return Played(schedule, rows, provenance=PROVENANCE)


def simulate(strengths, deals, seed=0, field=0, luck=1.0, affinity=0.0, labels=None):
    """Games in which a seat's form is the sum of these.

    Its entrant's log strength; the luck of its cards, which is the same in every rotation; how
    well the deal suits its entrant, which rotation does not cancel; and Gumbel noise.
    """
    schedule = schedule_of(labels or len(strengths), deals, seed, field)
    generator, entrant = np.random.default_rng(seed), seating_of(schedule)
    deal = schedule.deal_of(np.arange(schedule.games))
    form = np.asarray(strengths, float)[entrant] + generator.gumbel(size=entrant.shape)
    form += luck * generator.normal(size=(deals, schedule.players))[deal]
    suits = generator.normal(size=(deals, len(strengths)))
    form += affinity * suits[deal[:, None], entrant]
    return played_of(schedule, form, entrant)


def near_copies(chances, deals, seed=0, gain=3):
    """Entrants that play as their field does, but that with these chances gain in a game."""
    schedule = schedule_of(len(chances) + 1, deals, seed, field=1)
    generator, entrant = np.random.default_rng(seed), seating_of(schedule)
    form = generator.gumbel(size=(deals, 4))[schedule.deal_of(np.arange(schedule.games))]
    differs = generator.random(entrant.shape) < np.array([*chances, 0])[entrant]
    return played_of(schedule, form + gain * differs, entrant)


def round_robin(lead, deals, seed=0, labels=None, players=None):
    """Games in which i's odds against a seat of j are exp(lead[i, j]).

    `players` says which row of `lead` each entrant is. Copies get the very same results, as
    those of an agent without chance do, and par against each other.
    """
    players = np.arange(len(lead)) if players is None else np.array(players)
    schedule = schedule_of(labels or len(players), deals, seed, round_robin=True)
    entrant, game = seating_of(schedule), np.arange(schedule.games)
    seat = game % 4
    alone, field = players[entrant[game, seat]], players[entrant[game, seat - 1]]
    noise = np.random.default_rng(seed).gumbel(size=(len(lead), len(lead), deals, 4, 4))
    form = noise[alone, field, schedule.deal_of(game), seat * (alone != field)]
    form[game, seat] += np.asarray(lead)[alone, field]
    return played_of(schedule, form, entrant)


def round_robin_of(*arguments, measure=None, **options):
    return Results(round_robin(*arguments, **options), measure)


def on_deals(played, deals):
    """A tournament of the games on these deals, which may repeat."""
    schedule, players = played.schedule, played.schedule.players
    smaller = replace(schedule, deals=len(deals))
    places = (np.asarray(deals)[:, None] * players + np.arange(players)).ravel()
    source = np.zeros(smaller.games, int)
    for pairing in range(len(schedule.pairings)):
        source[smaller.game_at(pairing, np.arange(len(places)))] = schedule.game_at(pairing, places)
    rows = {name: values[source] for name, values in played.rows.items()}
    return replace(played, schedule=smaller, rows=rows | {"game": np.arange(smaller.games)})


def gauntlet_of(own, reference, agent="<b>$x$", measure="score"):
    """From each row's games."""
    deals = next(iter(own.values())).schedule.deals
    about = {"agent": agent, "variant": "american", "gauntlet_version": 1, "measure": measure}
    about |= {"deals": deals, "standard_deals": 2000, "seed": 0, "provenance": PROVENANCE}
    return Gauntlet.of(about, own, reference)


def made_up_gauntlet(scores, wins=(0, 0), deals=400, agent="<b>$x$"):
    """In two rows, the agent has these log strengths in its wins, and leads by these in score."""
    own, reference = {}, {}
    for row, score, win in zip(["greedy", "passers"], scores, wins, strict=True):
        reference[row] = simulate([0, 0], deals, field=1, labels=["heuristic", "field"])
        own[row] = simulate([win, 0], deals, field=1, labels=[agent, "field"])
        noise = np.random.default_rng(list(agent.encode())).normal(size=(4 * deals, 1))
        gains = (score + noise - noise.mean()) * (own[row].rows["entrant"] == 0)
        own[row].rows["score"] = reference[row].rows["score"] + gains
    return gauntlet_of(own, reference, agent)

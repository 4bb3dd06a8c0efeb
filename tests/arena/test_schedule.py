from collections import Counter

import numpy as np
import pytest

from rummy_agents.reference import derive_seed
from rummy_env.variant import resolve_options
from rummy_training.arena.schedule import Block, Schedule


def schedule_of(entrants, deals, seed=0, field=0, players=4, block=4096):
    rules = resolve_options("robbers", {"players": players})
    return Schedule("robbers", rules, tuple(map(str, range(entrants))), field, deals, seed, block)


def seating(schedule):
    seeds, seats = zip(*map(schedule.seating, sorted(schedule.blocks)), strict=True)
    return np.concatenate(seeds), np.concatenate(seats)


@pytest.mark.parametrize("players", [2, 4, 7])
@pytest.mark.parametrize("entrants", [2, 3, 4, 22])
def test_mixed_tables_give_everybody_the_same_cards_and_as_many_seats(entrants, players):
    seeds, seats = seating(schedule_of(entrants, 3 * entrants, players=players, block=30))
    assert set(Counter(seeds.tolist()).values()) == {players}
    for seed in set(seeds):
        table = seats[seeds == seed]
        line_up = sorted(table[0])
        assert all(sorted(holders) == line_up for holders in table.T)
        assert len(set(line_up)) == min(entrants, players)
    assert set(np.bincount(seats.ravel())) == {3 * players * players}


def test_everybody_follows_everybody_about_equally_often():
    _, seats = seating(schedule_of(4, 1200))
    follows = Counter(zip(seats[:, 0], seats[:, 1], strict=True))
    assert len(follows) == 12
    assert all(340 < count < 460 for count in follows.values())


def test_challengers_meet_the_same_field_on_the_same_deals():
    seeds, seats = seating(schedule_of(5, 10, field=2, block=12))
    seeds, seats = seeds.reshape(3, 40), seats.reshape(3, 40, 4)
    for challenger in range(3):
        own = seats[challenger] == challenger
        assert (own == np.tile(np.eye(4, dtype=bool), (10, 1))).all()
        assert (seeds[challenger] == seeds[0]).all()
        assert (seats[challenger][~own] == seats[0][~own]).all()
    assert np.bincount(seats[0].ravel()).tolist() == [40, 0, 0, 60, 60]


def test_neighbouring_seeds_share_no_deal():
    first, second = (set(seating(schedule_of(2, 100, seed))[0]) for seed in (0, 1))
    assert len(first | second) == 200


def test_the_schedule_of_stored_tournaments_does_not_change():
    assert derive_seed(0, "deal", 0) == 5328311359488821011
    assert schedule_of(5, 5).seating(Block(0, 0))[1][:12:4].tolist() == [
        [3, 1, 4, 0],
        [4, 2, 0, 3],
        [2, 4, 1, 3],
    ]

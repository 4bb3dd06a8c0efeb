"""Seeded deals over every option, and built positions that are rare in play."""

from rummy_env import Game

from . import double
from .melds import JOKER, RANKS, SUITS, all_melds, cards_of, full_deck, group, without
from .program import most_cards


def pick_reward(rng):
    return rng.choice(["win", "score"])


def double_deal(rng):
    players = rng.randint(2, 8)
    return Game(
        "american",
        seed=rng.getrandbits(32),
        players=players,
        short_table=players < 4,
        opening_points=rng.choice([0, 30, 40, 40, 40, 100, rng.randint(0, 100)]),
        single_meld_opening=rng.random() < 0.25,
        max_rounds=rng.choice([2, 20, 20, 100]),
        reward=pick_reward(rng),
    )


def robbers_deal(rng):
    jokers, hand_size, pile = rng.randint(2, 6), rng.randint(11, 13), rng.random() < 0.35
    most_players = (104 + jokers - 1 - pile) // hand_size
    return Game(
        "robbers",
        seed=rng.getrandbits(32),
        players=rng.choice([2, rng.randint(2, most_players)]),
        jokers=jokers,
        hand_size=hand_size,
        opening_points=rng.choice([0, 0, 40, rng.randint(1, 100)]),
        discard_pile=pile,
        max_rounds=rng.choice([2, 12, 12] if pile else [2, 100, 100, 100]),
        reward=pick_reward(rng),
    )


def crowded_pool(rng, jokers):
    """Both copies of a few ranks and suits, so that melds repeat and compete for cards."""
    theme = rng.choice(["sets", "sets", "aces", "aces", "one suit", "block"])
    first = rng.randrange(13)
    ranks, suits = {
        "sets": (rng.sample(RANKS, rng.randint(1, 3)), 4),
        "aces": (rng.choice(["JQKA23", "TJQKA234", "QKA2"]), rng.randint(1, 3)),
        "one suit": (RANKS, 1),
        "block": ((RANKS * 2)[first : first + rng.randint(3, 6)], rng.randint(2, 4)),
    }[theme]
    pool = [rank + suit for suit in rng.sample(SUITS, suits) for rank in ranks] * 2
    return pool + [JOKER] * rng.choice([jokers, rng.randint(0, jokers)])


def take_melds(rng, pool, count, most_cards_in_all):
    """Move up to `count` random melds out of the pool."""
    table = []
    for _ in range(count):
        wild = min(pool.count(JOKER), rng.choice([0, 0, 1, 2]))
        cards = group([card for card in set(pool) if card != JOKER] + [JOKER] * wild)
        room = min(most_cards_in_all - len(cards_of(table)), rng.choice([3, 4, 4, 6, 13]))
        melds = [meld for meld in all_melds(cards) if len(meld.cards) <= room]
        longest = [meld for meld in melds if len(meld.cards) >= room - 1]
        if melds:
            table.append(rng.choice(longest or melds))
            pool[:] = without(pool, table[-1].cards)
    return table


def build(rng, variant, table, hand, offered, *, opened, pile, **options):
    """Seat 0 holds `hand`, and the `offered` cards top the piles. The stock may be empty."""
    rest = list(without(full_deck(options.get("jokers", 2)), [*cards_of(table), *hand, *offered]))
    rng.shuffle(rest)
    cards = [*offered, *rest]
    players = 4 if variant == "american" else rng.randint(2, 4)
    hands = [list(hand)] + [
        [cards.pop() for _ in range(rng.randint(1, 4))] for _ in range(players - 1)
    ]
    discards = [cards.pop(0)] if pile else []
    stock = cards[:1]
    if rng.random() < 0.15:
        stock = []
        if pile:
            discards += cards
        else:
            hands[-1] += cards
    return Game.from_position(
        variant,
        hands=[" ".join(cards) for cards in hands],
        table=[str(meld) for meld in table],
        stock=" ".join(stock),
        discards=" ".join(discards),
        opened=[opened] + [True] * (players - 1),
        seed=rng.getrandbits(32),
        reward=pick_reward(rng),
        **options,
    )


def draw_hand(rng, pool, size, strays, table):
    """`size` cards of the pool and `strays` from outside it, then two more of the pool."""
    rng.shuffle(pool)
    outside = [card for card in without(full_deck(6), [*pool, *cards_of(table)]) if card != JOKER]
    hand = pool[:size] + rng.sample(outside, strays if pool else 1)
    return group(hand), pool[size : size + 2]


def built_double(rng):
    """A crowded table, and often an opening that is just reached or just missed."""
    pool = crowded_pool(rng, 2)
    table = take_melds(rng, pool, rng.randint(0, 4), 26)
    hand, offered = draw_hand(rng, pool, rng.randint(1, 6), rng.choice([0, 0, 1, 2, 2]), table)
    single = rng.random() < 0.3
    tries = double.reachable([(group([*hand, *offered[:1]]), ())], double.new_melds, float("inf"))
    best = max((double.opening_value(melds, single) for _, melds in tries if melds), default=40)
    points = min(100, rng.choice([0, 40, best, best, best + 1]))
    options = {"opening_points": points, "single_meld_opening": single}
    opened = rng.random() < 0.35
    return build(rng, "american", table, hand, offered, opened=opened, pile=True, **options)


def best_opening(table, hand):
    """The most points that the hand can lay, up to 100."""
    low, high = 0, 100
    while low < high:
        middle = (low + high + 1) // 2
        if most_cards(table, (), hand, points=middle, maximize=False) is None:
            high = middle - 1
        else:
            low = middle
    return low


def small_robbers(rng):
    """Spare jokers on small tables, and openings that are just reached or just missed."""
    jokers = rng.randint(2, 6)
    pool = crowded_pool(rng, jokers)
    table = take_melds(rng, pool, rng.randint(0, 3), rng.choice([8, 8, 13]))
    spare = min(pool.count(JOKER), rng.choice([0, 1, 1, 2, 3]))
    pool = [card for card in pool if card != JOKER] + [JOKER] * min(pool.count(JOKER) - spare, 1)
    hand, offered = draw_hand(
        rng, pool, rng.randint(not spare, 4 - spare), rng.randint(0, 1), table
    )
    hand = group(hand + (JOKER,) * spare)
    points = 0
    if rng.random() < 0.55:
        points = min(100, best_opening(cards_of(table), hand) + rng.randint(0, 1))
    pile = rng.random() < 0.3
    options = {"jokers": jokers, "opening_points": points, "discard_pile": pile}
    return build(rng, "robbers", table, hand, offered, opened=not points, pile=pile, **options)


def large_robbers(rng):
    """A hoarder's hand of 25 to 55 cards."""
    jokers = rng.randint(2, 6)
    pool = list(full_deck(jokers))
    table = take_melds(rng, pool, rng.randint(0, 6), 30)
    hand, offered = draw_hand(rng, pool, rng.randint(25, 55), 0, table)
    points, pile = rng.choice([0, 0, 40, 100]), rng.random() < 0.2
    options = {"jokers": jokers, "opening_points": points, "discard_pile": pile}
    return build(rng, "robbers", table, hand, offered, opened=not points, pile=pile, **options)

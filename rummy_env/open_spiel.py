"""Importing this registers the games with OpenSpiel, as `rummy_american`, `rummy_tiny` and so on.

A game of your own is among them if its `Variant` provides `set_position`, `most_score`, and either
the option `max_rounds` or `most_actions`. Its rewards must add up to zero.
"""

import copy
import functools
import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rummy_env._util.checks import resolve_seed, whole_number
from rummy_env._util.plugins import plugin
from rummy_env.cards import CARD_NAMES, cards_text
from rummy_env.context import Context
from rummy_env.extras import extra
from rummy_env.game import Game
from rummy_env.kernels.bitboards import CARDS, NATURALS
from rummy_env.kernels.jit import Array
from rummy_env.registry import ON_REGISTER
from rummy_env.spaces import Spec, spec
from rummy_env.variant import REGISTRY, Variant, resolve_options
from rummy_env.variant.restoring import listed

with extra("openspiel"):
    import pyspiel
    from open_spiel.python.algorithms.ismcts import ISMCTSBot
    from open_spiel.python.algorithms.mcts import RandomRolloutEvaluator

__all__ = ["BotAgent", "ismcts", "state_from_observation"]

_TABLE_MOVES = 500  # A card reaches the table once, by a swap at most, and may need an `onto`.
_SAMPLES_AT_ONCE = 64


class SpielGame(pyspiel.Game):
    """One game with one set of options. `_register` makes a subclass for each game."""

    rules: Variant
    kind: Any

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        self.options = options = resolve_options(self.rules.key, params or {})
        self.spec, players = spec(self.rules.key), options["players"]
        sample = Game(self.rules.key, 0, **options)
        self.hand_size, self.upcards = len(sample.hand(0)), len(sample.discards)
        self.deck = Counter(listed(self.rules.deck.counts(sample._field("jokers"))))
        # Dealing each hand in ascending order leaves fewer histories for exact algorithms to walk.
        self.sorts_hands = self.rules.perfect_recall and max(self.deck.values()) == 1
        longest = self.rules.most_actions or 2 * options["max_rounds"] * players + _TABLE_MOVES
        most = self.rules.most_score / self.rules.kernels.score_scale
        most = most if options["reward"] == "score" else 1.0
        info = pyspiel.GameInfo(
            num_distinct_actions=self.spec.num_actions,
            max_chance_outcomes=CARDS,
            num_players=players,
            min_utility=-most,
            max_utility=most,
            utility_sum=0.0,
            max_game_length=longest,
        )
        super().__init__(self.kind, info, options)

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self.rules.key, self.options)

    def max_chance_nodes_in_history(self) -> int:
        """Each card of the deal, and at most one for each move."""
        return int(self.hand_size * self.num_players() + self.upcards + self.max_game_length())

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def make_py_observer(self, kind: Any = None, params: Any = None) -> "_Observer | None":
        """An observer of one seat's view. For any other kind OpenSpiel expects None."""
        if isinstance(kind, dict):  # For the default kind, OpenSpiel passes the parameters alone.
            kind, params = None, kind
        if params:
            raise ValueError("the observer takes no parameters")
        private = pyspiel.PrivateInfoType.SINGLE_PLAYER
        if kind and not (kind.public_info and kind.private_info == private):
            return None
        return _Observer(self.rules, bool(kind and kind.perfect_recall))


class _Contents:
    """The contents of a state. OpenSpiel clones by deep copy, which this class makes cheap."""

    def __init__(self, players: int) -> None:
        self.game: Game | None = None
        self.dealt: tuple[int, ...] = ()
        self.drawing: int | None = None  # The action that waits for chance to name its card.
        self.public, self.private = "", ("",) * players
        self.worlds: Iterator[Game] | None = None  # What the mover believes, until it has moved.

    def __deepcopy__(self, memo: Any) -> "_Contents":
        twin = copy.copy(self)
        twin.game = self.game and self.game.clone()
        return twin

    def tell(self, seat: int | None, text: str) -> None:
        """Let one seat know something, or all of them."""
        if seat is None:
            self.public += f" {text},"
        else:
            self.private = tuple(
                old + f" {text}" * (n == seat) for n, old in enumerate(self.private)
            )

    def play(self, game: Game) -> None:
        game._cut_loose(None)  # Chance picks the cards, so no replay could follow them.
        self.game = game


class SpielState(pyspiel.State):
    """Each card that is dealt or drawn is a chance node, whose outcome is the card's index."""

    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self.table = _Contents(game.num_players())

    def current_player(self) -> int:
        game = self.table.game
        if game is None or self.table.drawing is not None:
            return int(pyspiel.PlayerId.CHANCE)
        return int(pyspiel.PlayerId.TERMINAL) if game.is_over else game.current_player

    def is_terminal(self) -> bool:
        return self.table.game is not None and self.table.game.is_over

    def returns(self) -> list[float]:
        game = self.table.game
        return list(game.rewards.tolist()) if game else [0.0] * len(self.table.private)

    def _legal_actions(self, player: int) -> list[int]:
        return self.table.game.legal_actions() if self.table.game else []

    def _cards_left(self) -> Counter[int]:
        """The odds of each card that chance may give next."""
        if game := self.table.game:
            return Counter(map(int, game.stock or game.discards[1:]))
        spiel, dealt = self.get_game(), self.table.dealt
        left, (seat, held) = spiel.deck - Counter(dealt), divmod(len(dealt), spiel.hand_size)
        if not spiel.sorts_hands or seat >= spiel.num_players():
            return Counter(left)
        higher = sorted((card for card in left if not held or card > dealt[-1]), reverse=True)
        to_come = spiel.hand_size - held - 1
        return +Counter({card: math.comb(above, to_come) for above, card in enumerate(higher)})

    def chance_outcomes(self) -> list[tuple[int, float]]:
        cards = self._cards_left()
        total = cards.total()
        return [(card, copies / total) for card, copies in sorted(cards.items())]

    def _apply_action(self, action: int) -> None:
        table, game = self.table, self.table.game
        table.worlds = None
        if (game is None or table.drawing is not None) and not self._cards_left()[action]:
            raise ValueError(f"card {action} is not a possible chance outcome here")
        if game is None:
            self._deal(action)
        elif table.drawing is not None:
            table.tell(game.current_player, CARD_NAMES[action])
            _put_on_top(game._games[0], action)
            game.step(table.drawing)
            table.drawing = None
        else:
            seat, name = game.current_player, game.action_name(action)
            if game._spec.actions[action].kind == "draw" and game._mask[action]:
                table.drawing = action
            else:
                game.step(action)
            table.tell(None, f"{seat} {name}")

    def _deal(self, card: int) -> None:
        table, spiel = self.table, self.get_game()
        size, players = spiel.hand_size, len(table.private)
        seat = len(table.dealt) // size
        table.tell(seat if seat < players else None, CARD_NAMES[card])
        table.dealt = cards = (*table.dealt, card)
        if len(cards) == size * players + spiel.upcards:
            hands = [cards[seat * size : (seat + 1) * size] for seat in range(players)]
            pile = cards[size * players :]
            table.play(Game.from_position(spiel.rules.key, hands, discards=pile, **spiel.options))

    def _action_to_string(self, player: int, action: int) -> str:
        if player == pyspiel.PlayerId.CHANCE:
            return f"deal {CARD_NAMES[action]}"
        return str(self.get_game().spec.action_names[action])

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """A state that `player` cannot tell from this one. Its `history()` is empty."""
        game, state = self.table.game, self.get_game().new_initial_state()
        if game is None:
            raise ValueError("the hidden cards can be resampled only after the deal")
        table = state.table
        if self.table.worlds and player == game.current_player:
            table.play(next(self.table.worlds))
            table.worlds = self.table.worlds
        else:
            table.play(game.resample_hidden(player, int(sampler() * 2**53)))
        table.drawing, table.public = self.table.drawing, self.table.public
        table.private = tuple(text * (n == player) for n, text in enumerate(self.table.private))
        return state

    def __str__(self) -> str:
        table = self.table
        if table.game is None:
            return f"dealing {cards_text(table.dealt)}"
        return str(table.game) + "\ndrawing" * (table.drawing is not None)


class _Observer:
    """The observation as a tensor and as text.

    If perfect recall is asked for and the observation lacks it, there is only a text of the moves.
    """

    def __init__(self, rules: Variant, recall: bool) -> None:
        self.spec, self.recall = spec(rules.key), recall and not rules.perfect_recall
        self.tensor = np.zeros(0 if self.recall else self.spec.observation_size, np.float32)
        self.dict = {} if self.recall else {"info_state" if recall else "observation": self.tensor}

    def set_from(self, state: SpielState, player: int) -> None:
        if not self.recall:
            self.tensor[:] = state.table.game.observation(player) if state.table.game else 0

    def string_from(self, state: SpielState, player: int) -> str:
        table, game = state.table, state.table.game
        if self.recall or game is None:
            hand = cards_text(game.hand(player)) if game else ""
            return f"seat {player}\ngot{table.private[player]}\nholds {hand}\nsaw{table.public}"
        return _described(self.spec, game.observation(player).tobytes())


@functools.lru_cache(2**15)  # Exact algorithms meet each information state many times.
def _described(spaces: Spec, observation: bytes) -> str:
    row, lines = np.frombuffer(observation, np.int8), []
    for field in spaces.fields:
        values = row[field.start : field.start + field.size]
        if field.shape in ((CARDS,), (NATURALS,)):
            text = cards_text(np.repeat(np.arange(field.size), values))
        elif field.size < NATURALS // 4:
            text = " ".join(map(str, values.tolist()))
        else:
            text = " ".join(f"{place}={values[place]}" for place in np.flatnonzero(values))
        lines += [f"{field.name} {text}"] if text else []
    return "\n".join(lines)


def _put_on_top(game: Any, card: int) -> None:
    """Make `card` the next to be drawn. An empty stock is refilled first, as `piles.draw` would."""
    if game["stock_size"] == 0:
        size = game["stock_size"] = game["refill_size"] = game["discards_size"] - 1
        game["stock"][:size] = game["discards"][:size]
        game["discards"][0], game["discards_size"] = game["discards"][size], 1
    stock = game["stock"][: game["stock_size"]]
    stock[np.argmax(stock == card)], stock[-1] = stock[-1], card


def state_from_observation(
    variant: str, observation: ArrayLike, seed: int | None = None
) -> SpielState:
    """`Game.from_observation` as an OpenSpiel state. Its history starts at that position."""
    return _state_of(Game.from_observation(variant, observation, seed))


def _state_of(game: Game) -> SpielState:
    state = _load(game.variant, game.options).new_initial_state()
    state.table.play(game)
    # With no moves to recall, each seat's information starts from all that it now observes.
    state.table.private = tuple(f" {state.observation_string(n)}" for n in range(game.players))
    return state


def ismcts(game: SpielGame, player: int, seed: int, simulations: int = 50) -> Any:
    """OpenSpiel's information-set MCTS bot with random rollouts, seeded by `seed`."""
    rng = np.random.RandomState(resolve_seed(seed) % 2**32)
    bot = ISMCTSBot(
        game,
        RandomRolloutEvaluator(1, rng),
        uct_c=2.0,
        max_simulations=whole_number("simulations", simulations, 2, 10**6),
        random_state=rng,
    )
    bot.set_resampler(lambda state, seat: state.resample_from_infostate(seat, rng.uniform))
    return bot


class BotAgent:
    """An OpenSpiel bot as an agent. `bot(game, player, seed, **settings)` builds it for each move.

    The bot never sees the real hidden cards. Its state, and every state that it resamples from that
    one, is dealt by `belief`, which is any source that `rummy_agents.belief` takes.
    """

    def __init__(
        self,
        variant: str,
        seed: int | None = 0,
        bot: Callable[..., Any] = ismcts,
        belief: Any = None,
        **settings: Any,
    ) -> None:
        self.variant, self.bot, self.settings = spec(variant).variant, bot, settings
        self.rng = np.random.default_rng(resolve_seed(seed))
        bot(_load(self.variant, {}), 0, 0, **settings)  # Wrong settings fail now.
        self.belief = plugin("belief")(self.variant, belief)

    def act(self, observation: Array, action_mask: Array, context: Context | None = None) -> Any:
        """Return a legal action for each row, or an int for a single observation and mask."""
        if np.ndim(observation) == 2:
            rows = enumerate(zip(observation, action_mask, strict=True))
            actions = [self.act(*seen, context and context[row]) for row, seen in rows]
            return np.array(actions, np.int64)
        legal = np.flatnonzero(action_mask)
        if len(legal) == 1:
            return int(legal[0])
        worlds = self._worlds(np.asarray(observation), context)
        state, seed = _state_of(next(worlds)), int(self.rng.integers(2**31))
        state.table.worlds = worlds
        bot = self.bot(state.get_game(), state.current_player(), seed, **self.settings)
        return int(bot.step(state))

    def _worlds(self, observation: Array, context: Context | None) -> Iterator[Game]:
        """Games from the belief, without end."""
        history = None if context is None else context.history[None]
        while True:
            seed = int(self.rng.integers(2**63))
            batch = self.belief.games(observation[None], seed, history, samples=_SAMPLES_AT_ONCE)
            yield from map(batch.game, range(batch.num_envs))


def _load(variant: str, options: dict[str, Any]) -> SpielGame:
    if lacking := _lacking(spec(variant)._rules):
        raise ValueError(f"OpenSpiel cannot play {variant}, which lacks {' and '.join(lacking)}")
    game: SpielGame = pyspiel.load_game(f"rummy_{variant}", options)
    return game


def _lacking(rules: Variant) -> list[str]:
    provided = {
        "set_position": type(rules).set_position is not Variant.set_position,
        "most_score": hasattr(rules, "most_score"),
        "max_rounds or most_actions": "max_rounds" in rules.options or rules.most_actions,
    }
    return [name for name, is_there in provided.items() if not is_there]


def _register(rules: Variant) -> None:
    if _lacking(rules):
        return
    seats = rules.options["players"].allowed
    kind = pyspiel.GameType(
        short_name=f"rummy_{rules.key}",
        long_name=rules.title,
        dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
        chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
        information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
        utility=pyspiel.GameType.Utility.ZERO_SUM,
        reward_model=pyspiel.GameType.RewardModel.TERMINAL,
        max_num_players=seats[-1],
        min_num_players=seats[0],
        provides_information_state_string=True,
        provides_information_state_tensor=rules.perfect_recall,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification={name: option.default for name, option in rules.options.items()},
    )
    pyspiel.register_game(kind, type("SpielGame", (SpielGame,), {"rules": rules, "kind": kind}))


for _rules in REGISTRY.values():
    _register(_rules)
ON_REGISTER.append(_register)

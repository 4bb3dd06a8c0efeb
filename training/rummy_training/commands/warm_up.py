"""`rummy warm-up`: fill numba's cache, by using everything that is compiled once."""

from time import perf_counter

import rummy_agents
from rummy_agents.networks.cards.agent import CardsAgent, plan
from rummy_agents.networks.cards.network import Network
from rummy_agents.networks.inputs import NO_HISTORY, Moves
from rummy_env import BatchEnv, Game, best_play, find_melds, history_planes
from rummy_env._util.checks import suggestion
from rummy_env._util.files import printable
from rummy_env.kernels.cache import can_be_kept
from rummy_env.kernels.deck import TWO_DECKS
from rummy_env.rules import VARIANTS
from rummy_env.variant import find_variant, resolve_variant
from rummy_training.commands._parser import Parser

_SOLVED_OPENINGS = {"robbers": (0, 40)}


def main(argv: list[str]) -> int:
    parser = Parser(
        prog="rummy warm-up",
        description="Compile the games and agents now, so that later runs start at once.",
        epilog="example: rummy warm-up robbers --agents heuristic selfplay",
    )
    parser.add_argument(
        "games", nargs="*", metavar="GAME", help=f"{', '.join(VARIANTS)} (default: all)"
    )
    parser.add_argument(
        "--agents",
        nargs="*",
        type=str.lower,
        metavar="NAME",
        help="built-in agents (default: all; with no name, none). "
        "ppo stands for every features network, selfplay for every cards network, "
        "and expert also for beliefs",
    )
    args = parser.parse(argv)
    games = [resolve_variant(name) for name in args.games or VARIANTS]
    known = dict.fromkeys(name for game in games for name in rummy_agents.names(game))
    wanted = known if args.agents is None else args.agents
    for name in set(wanted) - set(known):
        hint = suggestion(name, known)
        raise ValueError(f"'{printable(name)}' is not a built-in agent: {hint}")
    if not can_be_kept():
        raise ValueError("no folder for a cache is writable: name one in NUMBA_CACHE_DIR")
    for game in games:
        for name in (None, *(name for name in wanted if name in rummy_agents.names(game))):
            began = perf_counter()
            if name:
                _use_agent(name, game)
            else:
                _use_rules(game)
            print(f"{game}, {name or 'the rules'}: {perf_counter() - began:.1f} s", flush=True)
    return 0


def _use_rules(variant: str) -> None:
    if find_variant(variant).deck == TWO_DECKS:
        game = Game.from_position(variant, ["2C", "3C", "4C", "5C"], table="7H 8H 9H")
    else:
        dealt = Game(variant, seed=0)
        game = Game.from_position(variant, [dealt.hand(seat) for seat in range(dealt.players)])
    game = game.resample_hidden(0, seed=0)
    game.observation(1), game.state(), game.scores, game.table
    batch = BatchEnv(variant, 1, seed=0, history=1)
    batch.step(batch.reset().action_mask.argmax(axis=1))
    history_planes(batch.public_history(), batch.players)
    find_melds(["5C 6C 7C"])
    for points in _SOLVED_OPENINGS.get(variant, ()):
        best_play(table="", hand="JC QC KC AC", opening_points=points)


def _use_agent(name: str, variant: str) -> None:
    """A whole game, since in Robbers' `search` plays nothing out early on."""
    agent = rummy_agents.make(name, variant, **({"budget": 16} if name == "search" else {}))
    game = Game(variant, seed=0)
    rummy_agents.rollout(BatchEnv.from_games([game]), agent)
    agent.act(game.observation(), game.action_mask())
    if isinstance(agent, CardsAgent):
        _use_gradient(agent, game)
    if name == "expert":
        rummy_agents.Search(variant, budget=2).estimate_value(
            game.observation(), game.action_mask()
        )
        rummy_agents.train_belief(variant, agent, games=16, steps=1)


def _use_gradient(agent: CardsAgent, game: Game) -> None:
    """Only training runs the backward pass."""
    encode, _ = plan(game.variant, agent.options)
    inputs = encode(game.observation()[None], game.action_mask()[None], NO_HISTORY)
    network, moves = Network(agent.weights), Moves.of(inputs, encode.kinds)
    done = network.forward(inputs, moves)
    network.backward(inputs, moves, done, done.logits, done.values)

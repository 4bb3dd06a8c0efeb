"""`SelfPlay`: a policy's own trajectories, from any mix of rules and opponents."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from rummy_agents.reference import Mixture, Reference
from rummy_env import spec
from rummy_env._util.checks import resolve_seed, whole_number
from rummy_training.selfplay.actors import Actors
from rummy_training.selfplay.collector import Collector, Policy, Seating
from rummy_training.selfplay.settings import SELF, Plan, number, setups_of
from rummy_training.selfplay.steps import Steps, joined

MAX_ENVS, MAX_STEPS, MAX_HISTORY, MAX_MEMORY, MAX_ACTORS = 65_536, 2**20, 4096, 65_536, 256


class SelfPlay:
    """Games that never stop, in which your policy has at least one seat, and by default all.

    Args:
        variant: The game.
        num_envs: The number of games that are played side by side.
        seed: Seeds the deals, the seating and the opponents. It may be a numpy `Generator`.
        actors: The number of processes that share the games. With 0 they stay in this one.
        ahead: Let the actors play the next batch while you learn. `collect` then returns the steps
            of the policy that its previous call was given.
        opponents: An agent, or a mapping from agents to their shares of the other seats. "self"
            is your policy, and "past" is two agents drawn from `past`.
        tables: A list of dicts that mixes rule sets. Each has a `share` of the games, and any rule
            options, `opponents` or `late_share` of its own.
        state: Record the hidden state of every step. The policy never gets it.
        history: The number of public events in `turn.history`.
        memory_size: The length of `turn.memory`.
        reward: A function from `Steps` to their new rewards, or the rule option "score" or "win".
        win_weight: The share of the final reward that is replaced by the seat's share of the win.
        late_share: The share of games that skip ahead to the endgame: everybody only draws and
            discards until the stock is down to a random size of at most `late_stock`.
        mixed_tables: Draw an opponent for each seat, and not one for the whole game.
        past: Agents or checkpoints for the opponent "past".
        network: The class of your own network, if a checkpoint of it is among the opponents.
        rules: Rule options, such as `players`.
    """

    def __init__(
        self,
        variant: str,
        num_envs: int = 512,
        seed: int | np.random.Generator | None = None,
        *,
        actors: int = 0,
        ahead: bool = False,
        opponents: Any = SELF,
        tables: Sequence[Mapping[str, Any]] = (),
        state: bool = False,
        history: int = 0,
        memory_size: int = 0,
        reward: Callable[[Steps], Any] | str | None = None,
        win_weight: float = 0.0,
        late_share: float = 0.0,
        late_stock: int = 8,
        mixed_tables: bool = True,
        past: Sequence[Any] = (),
        network: Any = None,
        **rules: Any,
    ) -> None:
        self.spec, self._network = spec(variant), network
        if reward is not None and not callable(reward):
            rules["reward"] = reward
        for name, switch in {"ahead": ahead, "state": state, "mixed_tables": mixed_tables}.items():
            if not isinstance(switch, bool):
                raise ValueError(f"{name} must be True or False")
        self._plan = Plan(
            variant=variant,
            setups=setups_of(variant, rules, tables, late_share),
            state=state,
            history=whole_number("history", history, 0, MAX_HISTORY),
            memory_size=whole_number("memory_size", memory_size, 0, MAX_MEMORY),
            reward=reward if callable(reward) else None,
            win_weight=number("win_weight", win_weight, 1),
            late_stock=whole_number("late_stock", late_stock, 0, 100),
            mixed_tables=mixed_tables,
        )
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        self.actors = whole_number("actors", actors, 0, min(self.num_envs, MAX_ACTORS))
        if ahead and not actors:
            raise ValueError("ahead=True needs processes that can play meanwhile: give actors too")
        self._ahead, self._ordered = ahead, (0, False)
        self._seating: Seating | None = None  # Opponents that the actors have yet to be told of.

        is_generator = isinstance(seed, np.random.Generator)
        rng = np.random.default_rng(seed if is_generator else resolve_seed(seed))
        parts = max(self.actors, 1)
        *seeds, own_seed = rng.integers(2**63, size=parts + 1).tolist()
        builders = [
            partial(Collector, self._plan, self.num_envs, seeds[part], part, parts)
            for part in range(parts)
        ]
        self._actors = Actors(variant, builders, processes=self.actors > 0, seed=own_seed)
        self.set_opponents(opponents, past or ())

    def set_opponents(self, opponents: Any, past: Sequence[Any] | None = None) -> None:
        """Change the opponents of all new games, and perhaps the agents that `past` stands for."""
        if past is not None:
            self._past = [self._member(Reference.parse(agent)) for agent in past]
        common = Mixture.parse(opponents)
        mixtures = [setup.opponents or common for setup in self._plan.setups]
        self._seating = Seating(
            [Mixture((self._member(x), share) for x, share in each.items()) for each in mixtures],
            self._past,
        )
        if not self._actors.waiting:  # Or they are busy, and hear of it with the next order.
            seating, self._seating = self._seating, None
            self._actors.send("set_opponents", seating)
            self._actors.receive()

    def _member(self, agent: Reference) -> Reference:
        if self._network is None or not agent.is_checkpoint or "network" in agent.options:
            return agent
        return agent.with_options(network=self._network)

    def collect(self, policy: Policy, steps: int, *, whole_games: bool = False) -> Steps:
        """Play on until `steps` decisions of the policy have a known result, and return them.

        Only decisions with a choice count: a forced move is made without asking. The games, and the
        decisions that still wait for their result, carry over to the next call.

        Each actor process plays with a copy of the policy, made at this call. The copy's random
        generators are seeded anew, and whatever else it changes is lost, so a policy keeps its
        state in "memory".

        Args:
            policy: Takes a `Turn` and returns an action for each row, or the actions and a dict of
                arrays with a row each. These come back in `Steps.extras`, and the one named
                "memory" also as `turn.memory` at the seat's next decision.
            steps: The number of decisions, at most 1,048,576.
            whole_games: Return finished games only, with at least `steps` decisions in all.
        """
        order = whole_number("steps", steps, max(self.actors, 1), MAX_STEPS), whole_games
        while self._actors.waiting and not self._ahead:  # Ctrl-C has cut the last call short.
            self._actors.receive()
        if self._actors.waiting and order != self._ordered:
            raise ValueError("with ahead=True, every call needs the same steps and whole_games")
        while self._actors.waiting < 1 + self._ahead:
            self._actors.send("collect", policy, *order, self._seating)
            self._ordered, self._seating = order, None
        found = joined(self._actors.receive())
        return replace(found, played_values=copy(found.extras.get("value")))

    def close(self) -> None:
        """End the actor processes. They also end when this object or this process does."""
        self._actors.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<SelfPlay {self.spec.variant}, {self.num_envs} games side by side>"

"""Building the agents of a league from their references."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import rummy_agents
from rummy_agents.agent import Agent
from rummy_agents.reference import code_of, is_object

SELF, PAST = "self", "past"
# Each distinct opponent splits the batches, so only a few of the snapshots play at a time.
PAST_AT_ONCE = 2

Shares = dict[Agent | None, float]
"""Agents and their shares of the other seats. None is the policy that is being trained."""


def entry(agent: Any, network: Any) -> dict[str, Any]:
    """An agent as a tournament takes it. A checkpoint may be of a user's `network`."""
    is_file = isinstance(agent, str | os.PathLike) and os.path.isfile(os.path.expanduser(agent))
    return {"agent": agent, **({"network": network} if is_file and network is not None else {})}


class Opponents:
    """Builds an agent once and keeps it while it is in the league, so it keeps what it knows."""

    def __init__(self, variant: str, network: Any, rng: np.random.Generator) -> None:
        self._variant, self._network, self._rng = variant, network, rng
        self._built: dict[Any, Agent] = {}

    def draw(
        self, leagues: Sequence[tuple[Mapping[str, float], Mapping[str, Any]]], past: Sequence[Any]
    ) -> list[Shares]:
        """The agents for some pairs of shares and rules. With no `past`, "past" means "self".

        The pairs share their agents, which keeps those agents' batches large. Only a class is
        built for each of them, as it may ask for the rules.
        """
        before, self._built = self._built, {}
        drawn: dict[str, list[Agent | None]] = {SELF: [None], **({} if past else {PAST: [None]})}
        found: list[Shares] = []
        for place, (league, rules) in enumerate(leagues):
            found.append({})
            for name, share in sorted(league.items()):
                if share == 0:
                    continue
                if name == PAST and name not in drawn:
                    chosen = self._rng.permutation(len(past))[:PAST_AT_ONCE]
                    drawn[name] = [self._agent(past[n], place, rules, before) for n in chosen]
                elif name not in drawn or callable(code_of(name)):
                    drawn[name] = [self._agent(name, place, rules, before)]
                for agent in drawn[name]:
                    found[-1][agent] = found[-1].get(agent, 0) + share / len(drawn[name])
        return found

    def _agent(
        self, name: Any, place: int, rules: Mapping[str, Any], before: dict[Any, Agent]
    ) -> Agent:
        seed, code = int(self._rng.integers(2**31)), code_of(name)
        if code is None:  # A file may have been written anew since.
            key = name, os.path.isfile(name) and os.stat(name).st_mtime_ns
        else:
            key = code if isinstance(code, type) or not is_object(code) else id(code), place
        # A module is copied when it is seated, and may have learned since.
        if (agent := before.get(key)) is None or hasattr(code, "state_dict"):
            options = entry(name, self._network)
            agent = rummy_agents.make(options.pop("agent"), self._variant, seed, **rules, **options)
        elif code is None:
            agent.rng = np.random.default_rng(seed)
        self._built[key] = agent
        return agent

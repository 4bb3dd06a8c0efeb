"""An agent that plays through a text-to-text function, such as a language model."""

import copy
from collections import Counter
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.text.prompts import REQUEST, prompt
from rummy_agents.text.replies import read_reply
from rummy_env import Context, IllegalAction
from rummy_env._util.checks import whole_number
from rummy_env.history import checked_length
from rummy_env.kernels.jit import Array


class TextAgent(Agent):
    """Calls `function(prompt)` for each decision that has more than one legal action.

    The prompt shows the last `history` actions. After a bad reply, the agent asks again and gives
    the reason, up to `retries` times. Then it moves at random. `counts` holds the numbers of
    "prompts", of "unreadable" and "illegal" replies, and of random "fallbacks". Copies of the agent
    in one process share the function and the counts.
    """

    def __init__(
        self,
        function: Callable[[str], str],
        variant: str,
        seed: int | None = 0,
        *,
        retries: int = 2,
        history: int = 32,
    ) -> None:
        if not callable(function):
            raise ValueError("the first argument must be a function from a prompt to a reply")
        super().__init__(variant, seed)
        self.function, self.retries = function, whole_number("retries", retries, 0, 100)
        self.history_length = checked_length(history)
        self.counts = Counter(prompts=0, unreadable=0, illegal=0, fallbacks=0)

    def act(self, observation: Array, action_mask: Array, context: Context | None = None) -> Any:
        if context is None or not self.history_length:
            return super().act(observation, action_mask)
        rows, single = self._rows(observation, action_mask), np.ndim(observation) == 1
        histories = context.history[None] if single else context.history
        histories = histories[:, max(histories.shape[1] - self.history_length, 0) :]
        actions = [self._decide(*row) for row in zip(*rows, histories, strict=True)]
        return actions[0] if single else np.array(actions, np.int64)

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        return np.array(list(map(self._decide, observation, action_mask)), np.int64)

    def _decide(self, observation: Array, action_mask: Array, history: Array | None = None) -> int:
        legal = np.flatnonzero(action_mask)
        if len(legal) == 1:
            return int(legal[0])
        first = text = prompt(self.variant, observation, action_mask, history)
        for _ in range(1 + self.retries):
            self.counts["prompts"] += 1
            reply = self.function(text)
            try:
                return read_reply(self.variant, reply, action_mask)
            except ValueError as error:
                self.counts["illegal" if isinstance(error, IllegalAction) else "unreadable"] += 1
                text = (
                    f"{first.removesuffix(REQUEST)}Your last reply was refused: {error}.\n{REQUEST}"
                )
        self.counts["fallbacks"] += 1
        return int(self.rng.choice(legal))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A tournament copies its entrants, and the function may hold a model or a connection."""
        twin = copy.copy(self)
        own = {key: value for key, value in vars(self).items() if key not in ("function", "counts")}
        vars(twin).update(copy.deepcopy(own, memo))
        return twin

"""An agent that plays through a text-to-text function, such as a language model."""

import copy
import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.text.calls import Caller
from rummy_agents.text.journal import Journal
from rummy_agents.text.prompts import prompt, retry_prompt
from rummy_agents.text.replies import read_reply
from rummy_env import Context, IllegalAction
from rummy_env._util.checks import whole_number
from rummy_env._util.files import StrPath, user_path
from rummy_env.history import checked_length
from rummy_env.kernels.jit import Array

NO_ACTION = -1


class Exchange(NamedTuple):
    """One prompt, and what came of its reply."""

    row: int
    """The row of the batch that the agent was asked about."""
    prompt: str
    reply: str
    action: int
    """The action that was played, or -1 if the model was asked again."""
    outcome: str
    """Either "accepted", "refused" before a retry, or "fallback" before a random move."""
    problem: str
    """Either "unreadable", "illegal", or empty."""


class TextAgent(Agent):
    """Asks a function for each decision that has more than one legal action.

    After a bad reply, the agent asks again and gives the reason. When it has no retry left, it
    moves at random. `counts` holds the numbers of "prompts", of "unreadable" and "illegal"
    replies, and of random "fallbacks". Copies of the agent share the function and the counts.

    Args:
        function: From a prompt to a reply. It may be `async`.
        variant: The game.
        seed: The seed of the random moves.
        retries: How often to ask again about one decision.
        history: How many of the latest actions the prompt shows.
        concurrency: The most prompts that wait for a reply at once, in one process. The default
            is 32 for an `async` function, and 1,024 for a batched one. For any other it is 1,
            and a larger number calls it from that many threads.
        batched: Whether the function takes a list of prompts, and returns a list of replies.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        variant: str,
        seed: int | None = 0,
        *,
        retries: int = 2,
        history: int = 32,
        concurrency: int | None = None,
        batched: bool = False,
    ) -> None:
        self._caller = Caller(function, batched, concurrency)
        super().__init__(variant, seed)
        self.retries = whole_number("retries", retries, 0, 100)
        self.history_length = checked_length(history)
        self.counts = Counter(prompts=0, unreadable=0, illegal=0, fallbacks=0)
        self._journal = Journal()
        self._exchanges: list[Exchange] = []

    def take_exchanges(self) -> list[Exchange]:
        """The exchanges of the last call of `act`. They are handed out once."""
        exchanges, self._exchanges = self._exchanges, []
        return exchanges

    def count(self, exchanges: Iterable[Exchange]) -> None:
        """Add exchanges to `counts`, such as those of a copy in another process."""
        for exchange in exchanges:
            self.counts["prompts"] += 1
            self.counts["fallbacks"] += exchange.outcome == "fallback"
            if exchange.problem:
                self.counts[exchange.problem] += 1

    def keep_replies(self, path: StrPath) -> None:
        """Write each reply to this file as it arrives, and use those that it already holds."""
        self._journal = Journal(user_path(path))

    def identity(self) -> dict[str, Any]:
        """What must stay the same when a tournament resumes."""
        function = self._caller.digest()
        return {"function": function, "retries": self.retries, "history": self.history_length}

    def choose_actions(
        self, observation: Array, action_mask: Array, context: Context | None = None
    ) -> Array:
        @functools.cache
        def question(row: int) -> str:
            history = None if context is None else context.history[row]
            return prompt(self.variant, observation[row], action_mask[row], history)

        def text(row: int) -> str:
            return retry_prompt(question(row), reasons[row]) if row in reasons else question(row)

        actions, self._exchanges = action_mask.argmax(axis=1), []
        waiting = np.flatnonzero(np.count_nonzero(action_mask, axis=1) > 1).tolist()
        reasons: dict[int, str] = {}  # Why each row's last reply was refused.
        for attempt in range(1 + self.retries):
            rows, waiting = waiting, []
            for row, reply in zip(rows, self._replies(map(text, rows)), strict=True):
                asked = text(row)
                try:
                    action = read_reply(self.variant, reply, action_mask[row])
                    outcome, problem = "accepted", ""
                except ValueError as error:
                    problem = "illegal" if isinstance(error, IllegalAction) else "unreadable"
                    if attempt < self.retries:
                        action, outcome = NO_ACTION, "refused"
                        reasons[row] = str(error)
                        waiting.append(row)
                    else:
                        action = int(self.rng.choice(np.flatnonzero(action_mask[row])))
                        outcome = "fallback"
                actions[row] = action
                self._exchanges.append(Exchange(row, asked, reply, action, outcome, problem))
        self.count(self._exchanges)
        return actions

    def _replies(self, prompts: Iterable[str]) -> list[str]:
        """In the order of the prompts, of which the first are sent while the rest are written."""
        replies: list[str] = []
        sent: list[tuple[int, str]] = []  # Each call's place among the replies, and its key.

        def unanswered() -> Iterator[str]:
            for place, text in enumerate(prompts):
                key = self._journal.next_key(text)
                replies.append(self._journal.replies.get(key, ""))
                if key not in self._journal.replies:
                    sent.append((place, key))
                    yield text

        def receive(index: int, reply: Any) -> None:
            if not isinstance(reply, str | None):  # An API gives None when its model declines.
                raise ValueError(
                    f"a TextAgent's function must return text, not a {type(reply).__name__}"
                    + ("" if self._caller.batched else "; one for lists needs batched=True")
                )
            place, key = sent[index]
            replies[place] = reply or ""
            self._journal.add(key, replies[place])

        self._caller.call(unanswered(), receive)
        return replies

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A tournament copies its entrants, and the function may hold a model or a connection."""
        twin = copy.copy(self)
        own = {key: value for key, value in vars(self).items() if key not in ("_caller", "counts")}
        vars(twin).update(copy.deepcopy(own, memo))
        return twin

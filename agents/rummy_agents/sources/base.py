"""What every kind of reference can do."""

import re
from collections.abc import Hashable, Mapping
from typing import Any, Self

from rummy_agents.agent import Agent
from rummy_env._util.checks import suggestion
from rummy_env._util.files import printable
from rummy_env.variant import find_variant, resolve_options

Options = Mapping[str, Any]

CODE_TEXT = re.compile(r"(?P<module>[\w.]+|.+\.py):(?P<name>\w[\w.]*)")
AGENT_FILE, BEST_FILE = "agent.py", "best.safetensors"


class Source:
    """Where an agent comes from. Making one reads no file and runs no code."""

    text: str
    """What names it in a config."""
    can_be_stored = True
    """Whether another process would find it by `text`."""
    uses_rules = False
    """Whether other rule options may give another agent."""

    def __init__(self, text: str) -> None:
        self.text = text

    @classmethod
    def claim(cls, value: Any) -> Self | None:
        """The source for a text or an object of this kind, and None for any other."""
        raise NotImplementedError

    def build(self, variant: str, seed: int | None, rules: Options, options: Options) -> Agent:
        raise NotImplementedError

    def identity(self, variant: str) -> tuple[str, str]:
        """A name, and a digest of whatever the name leaves open."""
        return self.text, ""

    @property
    def label(self) -> str:
        return self.text

    @property
    def key(self) -> Hashable:
        """What makes two sources equal."""
        return self.text

    def stamp(self, variant: str) -> Hashable:
        """Equal for two sources if an agent that one has built can stand for the other's."""
        return self.key, self.identity(variant)

    def absolute_text(self) -> str:
        return self.text

    def code(self) -> Any:
        """The class, function or object, which may have to be imported."""
        return None

    def modules(self) -> set[str]:
        """The user's modules that another machine needs, and that a pickle does not hold."""
        return set()

    def read(self) -> None:
        """Read the files now, if that has not happened yet, so that a pickle holds them."""


def check_options(name: str, variant: str, options: Options, known: list[str]) -> None:
    rules = find_variant(variant).options
    for key in options:
        if key not in known and key not in rules:
            advice = suggestion(key, [*known, *rules])
            raise ValueError(f"{printable(name)} has no option '{printable(key)}': {advice}")
    resolve_options(variant, {key: value for key, value in options.items() if key in rules})

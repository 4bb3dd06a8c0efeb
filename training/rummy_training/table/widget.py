"""The widgets: they carry messages between the page and a `Host` or a `Replay`."""

from importlib.resources import files
from typing import Any

import anywidget
import traitlets

from rummy_env import Record
from rummy_training.table.host import Host
from rummy_training.table.replaying import Replay


def _joined(*names: str) -> str:
    return "\n".join((files(__package__) / "page" / name).read_text("utf-8") for name in names)


class Page(anywidget.AnyWidget):
    """The page holds no game. It draws `scene`, and says what was clicked."""

    _esm = _joined("dom.js", "cards.js", "panels.js", "main.js")
    _css = _joined("table.css")
    scene = traitlets.Dict().tag(sync=True)

    def __init__(self, source: Host | Replay, **traits: Any) -> None:
        super().__init__(scene=source.scene() | {"serial": 0}, **traits)
        self._source = source
        self.on_msg(self._answer)

    def _answer(self, _widget: Any, message: dict[str, Any], _buffers: Any) -> None:
        self._source.receive(message)
        # The serial number makes every answer a change, which the page waits for.
        self.scene = self._source.scene() | {"serial": self.scene["serial"] + 1}

    def __repr__(self) -> str:
        return f"<{self.scene['title']}: run this cell in a notebook to see the table>"


class Table(Page):
    """What `play` returns."""

    rules = traitlets.Unicode().tag(sync=True)
    pace = traitlets.Float(min=0).tag(sync=True)
    """Seconds between two moves of the opponents."""

    def __init__(self, host: Host, pace: float) -> None:
        super().__init__(host, rules=host.sitting.rules(), pace=pace)
        self._host = host

    @property
    def record(self) -> Record:
        """The present deal so far. It holds the seed, and so every card."""
        return self._host.sitting.record

    @property
    def records(self) -> list[Record]:
        """The deals that have ended."""
        return self._host.sitting.records

    @property
    def scores(self) -> dict[str, float]:
        """Each player's running score."""
        sitting = self._host.sitting
        return dict(zip(sitting.labels, sitting.totals.tolist(), strict=True))

    @property
    def error(self) -> BaseException | None:
        """What an agent last raised; `raise table.error` shows its traceback."""
        return self._host.error

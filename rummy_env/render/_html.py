"""A record as one web page that steps through the game."""

import json
from collections.abc import Callable
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from numpy.typing import ArrayLike, NDArray

from rummy_env._util.files import printable
from rummy_env.render.art import Shape
from rummy_env.render.changes import rearrangement
from rummy_env.render.layout import lay_out
from rummy_env.render.svg import document, element
from rummy_env.render.view import Recorded, moments, seat_label, view_of
from rummy_env.variant import find_variant

MAX_HTML_ACTIONS = 10_000


def to_html(
    record: Recorded,
    player: int | None = None,
    *,
    policy: Callable[[NDArray[Any], NDArray[Any]], ArrayLike] | None = None,
    policy_name: str | None = None,
) -> str:
    """A self-contained web page that steps through a record, one action at a time.

    `policy` maps a batch of observations and masks to probabilities, as `agent.probabilities` does.
    The page shows them whenever the hand of the seat to move is visible. The legend names the
    policy by `policy_name`, which defaults to the name of its function or of its agent's class.
    """
    if len(record.actions) > MAX_HTML_ACTIONS:
        raise ValueError(
            f"a page holds at most {MAX_HTML_ACTIONS:,} actions, not {len(record.actions):,}"
        )
    # Most shapes stay put from frame to frame, so frames are lists of places in one pool.
    pool: dict[Shape, int] = {}
    frames, turns, changes = [], [], []
    mover = None
    for done, (game, before) in enumerate(moments(record.steps())):
        chances = None
        if policy and not game.is_over and player in (None, game.current_player):
            chances = policy(game.observation()[None], game.action_mask()[None])
        view = view_of(game, player, before=before, probabilities=chances, names=record.names)
        frames.append([pool.setdefault(shape, len(pool)) for shape in lay_out(view)])
        change = rearrangement(before.table, game.table) if before else ""
        changes.append(change and f"This turn {change}.")
        if done < len(record.actions) and game.current_player != mover:
            mover = game.current_player
            turns.append({"start": done, "who": seat_label(mover, record.names)})
    data = {
        "shapes": [element(shape) for shape in pool],
        "frames": frames,
        "turns": turns,
        "changes": changes,
        "actions": [game.action_name(action) for _, action in game.history],
    }
    title = f"{find_variant(record.variant).title}, {game.players} players"
    page = Template(files(__package__).joinpath("replay.html").read_text(encoding="utf-8"))
    return page.substitute(
        title=escape(title),
        legend=escape(_legend(policy, policy_name, player, record) if policy else ""),
        picture=document(title, pool, "".join(map(element, lay_out(view)))),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _legend(policy: Any, name: str | None, player: int | None, record: Recorded) -> str:
    if name is None:
        owner = getattr(policy, "__self__", policy)
        name = getattr(owner, "__name__", type(owner).__name__)
    when = "" if player is None else f", on the turns of {seat_label(player, record.names)}"
    return (
        f"Orange numbers: the probability in percent that {printable(name, 60)} "
        f"would use that card or pile in its next action{when}."
    )

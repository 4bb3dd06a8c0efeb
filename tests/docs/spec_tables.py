"""The tables that the manual takes from the code. Run this file to rewrite them."""

import re
from pathlib import Path

from network_inputs import MEANINGS, inputs

from rummy_env import spec
from rummy_env._util.files import read_text, write_atomic
from rummy_env.registry import registry_id
from rummy_env.rules import VARIANTS
from rummy_env.variant import find_variant

DOCS = Path(__file__).parents[2] / "docs"


def table(header, rows):
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def span(first, last):
    return str(first) if first == last else f"{first} to {last}"


def code(value):
    return f'`"{value}"`' if isinstance(value, str) else f"`{value}`"


def summary(variant):
    layout, players = spec(variant), find_variant(variant).options["players"]
    rows = [
        ("PettingZoo", f'`rummy_env.env("{variant}")`'),
        ("Registered id", f"`{registry_id(variant)}`"),
        ("Agents", f"`player_0`, `player_1`, ...; {players.default} by default"),
        ("Action space", f"`Discrete({layout.num_actions})`, with a mask"),
        ("Observation", f"`int8`, shape `({layout.observation_size},)`"),
        ("State", f"`int8`, shape `({layout.state_size},)`"),
    ]
    return table(("", layout.env_id), rows)


def options(variant):
    def allowed(values):
        if isinstance(values, range):
            return span(values[0], values[-1])
        return ", ".join(map(code, values))

    rows = [
        (f"`{name}`", code(option.default), allowed(option.allowed), option.doc)
        for name, option in find_variant(variant).options.items()
    ]
    return table(("option", "default", "allowed", "meaning"), rows)


def actions(variant):
    layout, rows = spec(variant), []
    for group in layout.action_groups:
        first, last = group.start, group.start + group.size - 1
        names = [f"`{name}`" for name in layout.action_names[first : last + 1]]
        shown = ", ".join(names) if group.size <= 3 else span(names[0], names[-1])
        rows.append((span(first, last), shown, group.doc))
    return table(("index", "name", "meaning"), rows)


def observation(variant):
    layout, rows = spec(variant), []
    for field in layout.fields:
        first, last = field.start, field.start + field.size - 1
        shape = " x ".join(map(str, field.shape or (1,)))
        highest = layout.observation_high[first : last + 1].max()
        rows.append((span(first, last), f"`{field.name}`", shape, span(0, highest), field.doc))
    return table(("index", "field", "shape", "values", "meaning"), rows)


PAGES = [*VARIANTS, "networks"]


def current_page(page):
    """The page with a fresh table between each pair of markers."""
    text = read_text(DOCS / f"{page}.md")
    if page == "networks":
        tables = {variant: inputs(variant) for variant in MEANINGS}
    else:
        tables = {make.__name__: make(page) for make in (summary, options, actions, observation)}
    for name, fresh in tables.items():
        begin, end = f"<!-- {name} -->", f"<!-- end of {name} -->"
        before, after = re.split(f"{begin}.*{end}", text, flags=re.DOTALL)
        text = f"{before}{begin}\n{fresh}\n{end}{after}"
    return text


if __name__ == "__main__":
    for name in PAGES:
        write_atomic(DOCS / f"{name}.md", current_page(name))

"""The tables that the manual takes from the code. Run this file to rewrite them."""

import re
from itertools import groupby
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
    layout = spec(variant)
    rows = [
        ("Registered id", f"`{registry_id(variant)}`"),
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
    """A row for each group of actions, but one for all the ways to lay a meld."""
    layout, rows = spec(variant), []

    def row_of(group):
        return layout.actions[group.start].kind == "meld" or group.name

    for _, (*groups,) in groupby(layout.action_groups, row_of):
        start, stop = groups[0].start, groups[-1].start + groups[-1].size
        names = [f"`{name}`" for name in layout.action_names[start:stop]]
        shown = ", ".join(names) if len(names) <= 3 else span(names[0], names[-1])
        meaning = groups[0].doc if len(groups) == 1 else "Lay a new meld of three cards."
        rows.append((f"{start}:{stop}", shown, meaning))
    return table(("slice", "names", "meaning"), rows)


def observation(variant):
    layout, rows = spec(variant), []
    for field in layout.fields:
        start, stop = field.start, field.start + field.size
        shape = "[" + ",".join(map(str, field.shape)) + "]" if field.shape else ""
        place = f"{start}:{stop}" if field.shape else start
        highest = layout.observation_high[start:stop].max()
        rows.append((place, f"`{field.name}{shape}`", highest, field.doc))
    return table(("slice", "field", "maximum", "meaning"), rows)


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

"""The arguments of `tournament`, read from a TOML file or from a results folder."""

from typing import Any

from rummy_env._util.checks import suggestion
from rummy_env._util.files import StrPath, printable, read_toml
from rummy_env.variant import game_names, option_names
from rummy_training.arena.store import Store

VERSION = 1
ENTRIES = (str, list, dict)
COUNT, NUMBER = (int, float), (float, int)  # a count may be written as 1e4
KEYS: dict[str, Any] = {
    "config_version": int,
    "variant": str,
    "entrants": ENTRIES,
    "opponents": ENTRIES,
    "round_robin": bool,
    "games": COUNT,
    "seed": COUNT,
    "measure": str,
    "block": COUNT,
    "out": str,
    "workers": COUNT,
    "ray_address": str,
    "ray_gpus": NUMBER,
    "time_limit": NUMBER,
    "rules": dict,
}
KIND_NAMES = {
    int: "a whole number",
    COUNT: "a whole number",
    NUMBER: "a number",
    bool: "true or false",
    str: "text",
    dict: "a table",
    ENTRIES: "a list or a table",
}


def from_file(path: StrPath) -> dict[str, Any]:
    """A rule option may stand in the `rules` table or beside the other keys."""
    settings, where = read_toml(path), printable(path)
    rule_names = option_names()
    for key, value in settings.items():
        if key in KEYS and not isinstance(value, KEYS[key]):
            kind = KIND_NAMES[KEYS[key]]
            raise ValueError(f"{where}: {key} must be {kind}, not {printable(repr(value))}")
    if (version := settings.pop("config_version", VERSION)) != VERSION:
        raise ValueError(f"{where}: config_version is {version}, and this package reads {VERSION}")
    rules = settings.pop("rules", {})
    # In TOML, a key written below a table's header belongs to that table.
    for name, table in {**settings, "rules": rules}.items():
        for key, value in table.items() if isinstance(table, dict) else ():
            misplaced = key in KEYS if name == "rules" else isinstance(value, NUMBER)
            if name in KEYS and "agent" not in table and misplaced:
                raise ValueError(f"{where}: {printable(key)} belongs above the [{name}] line")
    if twice := rules.keys() & settings.keys():
        raise ValueError(f"{where}: {printable(min(twice))} is given twice")
    for key in [*settings, *rules]:
        if key not in KEYS and key not in rule_names:
            hint = suggestion(key, [*KEYS, *sorted(rule_names)])
            raise ValueError(f"{where}: unknown key '{printable(key)}': {hint}")
    if "variant" not in settings:
        raise ValueError(f"{where}: variant is missing: {game_names()}")
    return settings | rules


def from_folder(folder: StrPath) -> dict[str, Any]:
    """What the tournament in a folder was started with."""
    store = Store.open(folder)
    sources = [entrant["source"] for entrant in store.entrants]
    if None in sources:
        raise ValueError(
            f"{store.schedule.labels[sources.index(None)]} was entered as a Python object: "
            "repeat that call of tournament with resume=True"
        )
    return store.arguments(sources) | {"out": folder}

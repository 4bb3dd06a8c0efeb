"""Where a result comes from: its game, its players and the command that repeats it."""

from collections.abc import Mapping
from typing import Any

from rummy_env.variant import find_variant, resolve_options
from rummy_training.arena.schedule import Schedule
from rummy_training.reports.document import Code, Part, Table


def game(schedule: Schedule) -> str:
    """Its name, the number of players and the rules that are not the default."""
    defaults, rules = resolve_options(schedule.variant, {}), dict(schedule.options)
    title = [find_variant(schedule.variant).title, f"{rules.pop('players')} players"]
    return ", ".join(title + [f"{name}={x}" for name, x in rules.items() if x != defaults[name]])


def field(schedule: Schedule) -> str:
    """Who fills the other seats, and in which shares."""
    names = [label.removesuffix(" (field)") for label in schedule.labels[schedule.challengers :]]
    if schedule.shares is not None:
        names = [f"{x} ({share:.0%})" for x, share in zip(names, schedule.shares, strict=True)]
    return ", ".join(names)


def provenance(data: Mapping[str, Any]) -> list[Part]:
    release = data.get("package_version") or "of an unrecorded version"
    played = f"Played on {data['env_id']} with rummy-env {release}"
    if resumed := data.get("resumed_with"):
        played += f", and resumed with {', '.join(map(str, resumed))}"
    repeat: list[Part] = [f"{played}. It was given a Python object, so no command repeats it."]
    if data["command"]:
        repeat = [f"{played}. To repeat it:", Code(data["command"])]
    versions = data.get("agent_versions", {})
    rows = [
        [label, f"{identity}, version {versions[label]}" if label in versions else str(identity)]
        for label, identity in data["entrants"].items()
    ]
    return [*repeat, Table(["player", "identity"], rows, "identities")]

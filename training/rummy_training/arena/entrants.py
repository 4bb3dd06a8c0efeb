"""From what a call names to its entrants and its field, with the folders among them opened."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from rummy_agents.reference import Mixture, Reference
from rummy_agents.registry import names
from rummy_agents.sources import AGENT_FILE, BEST_FILE
from rummy_env._util.files import is_litter, printable, user_path
from rummy_training import sweep_folder
from rummy_training.arena.schedule import MAX_ENTRANTS

FIELD_MARK = " (field)"


class Entrant(NamedTuple):
    """An agent under the label that it has in one contest."""

    label: str
    reference: Reference
    is_field: bool = False


class Field(NamedTuple):
    members: list[Entrant]
    shares: tuple[float, ...] | None = None


def entrants_of(entries: Any) -> list[Entrant]:
    """From one entry, a list of them, or a mapping from labels to them."""
    return _distinct(Entrant(x.label, x) for x in _references(entries))


def one_entrant(entry: Any) -> Entrant:
    """A run folder is then its best checkpoint."""
    references = list(_listed(entry if isinstance(entry, Mapping) else [entry]))
    if len(references) != 1:
        raise ValueError(f"one agent is needed here, not {len(references)}")
    return Entrant(references[0].label, references[0])


def field_of(opponents: Any) -> Field:
    """From what `entrants_of` takes, whose members take turns, or from agents with shares.

    A run folder is its best checkpoint.
    """
    listed = opponents if isinstance(opponents, list | tuple) else []
    has_shares = any(isinstance(entry, Mapping) and "share" in entry for entry in listed)
    if has_shares or isinstance(opponents, Mixture) or Mixture.describes(opponents):
        mixture = Mixture.parse(opponents)
        drawn = {x: float(p) for x, p in zip(mixture, mixture.chances, strict=True) if p}
        references, shares = list(drawn), tuple(drawn.values()) if len(drawn) > 1 else None
    else:
        references, shares = _references(opponents, opens_runs=False), None
    if not references:
        raise ValueError("opponents must name at least one agent")
    return Field(_distinct(Entrant(x.label + FIELD_MARK, x, True) for x in references), shares)


def _references(entries: Any, opens_runs: bool = True) -> list[Reference]:
    found = []
    for reference in _listed(entries):
        for member in _opened(reference) if opens_runs or not _is_run(reference) else [reference]:
            found.append(member)
            if len(found) > MAX_ENTRANTS:
                raise ValueError(f"there are more entrants than the limit of {MAX_ENTRANTS}")
    return found


def _listed(entries: Any) -> Iterator[Reference]:
    if isinstance(entries, Mixture) or Mixture.describes(entries):
        raise ValueError("only opponents have shares: a mapping of entrants is by their labels")
    if isinstance(entries, Mapping) and "agent" not in entries:
        for label, entry in entries.items():
            has_label = isinstance(entry, Mapping) and "label" in entry
            yield Reference.parse(entry) if has_label else Reference.parse(entry).with_label(label)
    else:
        yield from map(Reference.parse, entries if isinstance(entries, list | tuple) else [entries])


def _is_run(reference: Reference) -> bool:
    return reference.is_checkpoint and os.path.exists(user_path(reference.text) / BEST_FILE)


def _opened(reference: Reference) -> Iterator[Reference]:
    """The checkpoints of a run or a sweep, the submissions in a folder, or else just this."""
    folder = user_path(reference.text)
    is_folder = reference.text and reference.text not in names() and os.path.isdir(folder)
    if reference.is_submission or not is_folder:
        yield reference
        return
    stored = reference.stored()
    label = stored.get("label") if isinstance(stored, dict) else None
    if members := _checkpoints(folder):
        label = label or folder.resolve().name
    elif not (members := _submissions(folder)):
        raise ValueError(
            f"{printable(folder)} is not a run folder, a sweep's folder or a folder of "
            f"submissions: it has no {BEST_FILE}, no snapshots and no .py files"
        )
    for name, path in members:
        own_label = printable(f"{label}/{name}" if label else name, 190)
        yield Reference.parse({"agent": path, **reference.options, "label": own_label})


def _checkpoints(folder: Path) -> list[tuple[str, Path]]:
    files = sorted(folder.glob("snapshots/*.safetensors")) + list(folder.glob(BEST_FILE))
    return [(file.stem, file) for file in files] or list(sweep_folder.checkpoints(folder).items())


def _submissions(folder: Path) -> list[tuple[str, Path]]:
    """A folder that lacks its `agent.py` is among them, so that its author is told."""
    found = []
    for path in sorted(folder.iterdir()):
        if is_litter(path) or path.name.startswith("_"):
            continue
        if path.is_dir() and any(path.rglob("*.py")):
            found.append((path.name, path if (path / AGENT_FILE).exists() else path / AGENT_FILE))
        elif path.suffix.lower() == ".py":
            found.append((path.stem, path))
    return found


def _distinct(entrants: Iterable[Entrant]) -> list[Entrant]:
    """A repeated label is numbered: greedy, greedy #2."""
    named: dict[str, Entrant] = {}
    for entrant in entrants:
        label, number = entrant.label, 1
        while label in named:
            number += 1
            label = f"{entrant.label} #{number}"
        named[label] = entrant._replace(label=label)
    return list(named.values())

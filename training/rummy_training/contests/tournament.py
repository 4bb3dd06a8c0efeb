"""`evaluate` and `tournament`."""

import math
import shutil
import tempfile
import weakref
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rummy_env._util.files import user_path
from rummy_training.arena import provenance
from rummy_training.arena.entrants import Entrant, Field, entrants_of, field_of, one_entrant
from rummy_training.arena.failures import FAULT_FILE, AgentError
from rummy_training.arena.folder import Folder, read_manifest
from rummy_training.arena.limits import Limits
from rummy_training.arena.manifest import MANIFEST, LeftOut, Manifest
from rummy_training.arena.matches import Arena, Match
from rummy_training.arena.played import Played
from rummy_training.arena.schedule import DEFAULT_BLOCK, MAX_BLOCK, MAX_GAMES, Schedule
from rummy_training.arena.store import Store
from rummy_training.contests.rounds import FIRST_DEALS, play_until_settled
from rummy_training.contests.settings import GAMES, EvaluationSettings, TournamentSettings
from rummy_training.folders import claim, is_begun
from rummy_training.reports.evaluation import Evaluation
from rummy_training.reports.looks import Look, look
from rummy_training.statistics import measures
from rummy_training.statistics.stopping import check_precision

if TYPE_CHECKING:
    from rummy_training.reports.results import Results


def evaluate(
    agent: Any,
    variant: str,
    opponents: Any = "heuristic",
    *,
    workers: int | None = 1,
    progress: bool | None = None,
    **settings: Any,
) -> Evaluation:
    """Measure one agent against a field of opponents, playing each deal from every seat.

    It takes the arguments of `tournament`, such as `games`, `precision` and rule options, but
    stores nothing. An agent object is left unchanged. Progress is shown only with a `precision`.
    """
    chosen = EvaluationSettings(variant=variant, opponents=opponents, workers=workers, **settings)
    if opponents is None:
        raise ValueError("evaluate needs opponents")
    entrants, field, measure = [one_entrant(agent)], field_of(opponents), _measure(chosen)
    progress = bool(chosen.precision) if progress is None else progress
    with _arena(chosen, entrants, field, progress) as arena:
        arena.check([chosen.rules], fewest=1)
        schedule = _schedule(chosen, entrants, field, arena.has_talkers)
        store = Store(_first_round(chosen, schedule))

        def play(deals: int) -> Played:
            store.schedule = replace(schedule, deals=deals)
            arena.play([Match(store, entrants + field.members)])
            return store.played([], precision=chosen.precision, measure=measure)

        played = _in_rounds(play, store.schedule, schedule.deals, chosen, progress)
    return Evaluation.of(played, measure)


def tournament(
    entrants: Any, variant: str, *, resume: bool = False, progress: bool = True, **settings: Any
) -> "Results":
    """Play a tournament on duplicate deals with the seats rotated.

    Args:
        entrants: A list of agents, or a dict of them by label. Each is anything that `make` takes,
            or a folder: of a run, of a sweep or of submissions.
        variant: The name of the game, such as "american".
        resume: If true, play only the games that `out` lacks. It may be given more `games` and,
            unless its tables are mixed, more entrants.
        progress: Show a progress bar and, with a `precision`, the interval after each round.
        settings: Rule options, and the fields of `TournamentSettings`: `opponents`,
            `mixed_tables`, `round_robin`, `games`, `precision`, `measure`, `seed`, `block`, `out`,
            `on_error`, `decision_time`, `build_time`, `memory_limit`, `workers`, `ray_address` and
            `ray_gpus`. Without `out`, the results last as long as the returned object.

    Raises:
        AgentError: An agent failed, and `on_error` is "stop".
    """
    from rummy_training.reports.results import Results  # which imports pandas

    chosen = TournamentSettings(variant=variant, **settings)
    if resume and chosen.out is None:
        raise ValueError("to resume, give the tournament's folder as out")
    if chosen.out is not None and is_begun(user_path(chosen.out), MANIFEST, resume):
        chosen = _continuing(chosen, read_manifest(chosen.out))
    everybody, measure = entrants_of(entrants), _measure(chosen)
    field = Field([]) if chosen.opponents is None else field_of(chosen.opponents)
    with _arena(chosen, everybody, field, progress) as arena:
        folder, seated = _begin(arena, chosen, everybody, field, resume)

        def play(deals: int) -> Played:
            folder.update(deals=deals)
            arena.play([Match(folder.store, seated)])
            return folder.played()

        try:
            most = folder.manifest.most_deals or folder.manifest.deals
            played = _in_rounds(play, folder.store.schedule, most, chosen, progress)
        except AgentError as error:
            folder.update(stopped_by=error.entrant)
            error.results = Results(folder.played(), measure)
            if chosen.out is not None:
                error.save(folder.path / FAULT_FILE)
            raise
        folder.save_failures(played)
    return Results(played, measure)


def _begin(
    arena: Arena, chosen: TournamentSettings, everybody: list[Entrant], field: Field, resume: bool
) -> tuple[Folder, list[Entrant]]:
    """Check the entrants, and hold the folder for as long as the arena. Gives who plays."""
    left_out = arena.check([chosen.rules], fewest=1 if field.members else 2)
    entrants = [entrant for entrant in everybody if entrant not in left_out]
    schedule, seated = (
        _schedule(chosen, entrants, field, arena.has_talkers),
        entrants + field.members,
    )
    manifest = Manifest.of(
        _first_round(chosen, schedule),
        seated,
        left_out=[
            LeftOut(label=x.label, message=failure.message, source=provenance.source(x.reference))
            for x, failure in left_out.items()
        ],
        limits=chosen.limits,
        measure=_measure(chosen) if chosen.measure else None,
        precision=chosen.precision,
        most_deals=schedule.deals if chosen.precision else None,
    )
    if chosen.out is None:
        folder = Folder(Path(tempfile.mkdtemp(prefix="rummy-")), manifest)
        weakref.finalize(folder.store, shutil.rmtree, folder.path, ignore_errors=True)
    elif arena.enter_context(claim(user_path(chosen.out), MANIFEST, resume)):
        folder = Folder.open(chosen.out)
        folder.grow(manifest, seated)
    else:
        folder = Folder(user_path(chosen.out), manifest)
    return folder, seated


def _continuing(chosen: TournamentSettings, stored: Manifest) -> TournamentSettings:
    """The sizes, the measure, the precision and the limits that are not given are those stored."""
    kept = {"measure", "precision", *Limits.known_keys()} - chosen.model_fields_set
    chosen = chosen.replace(**{key: x for key, x in stored.arguments().items() if key in kept})
    most = stored.most_deals if "precision" in kept else None  # A new precision has no cap.
    deals = most if chosen.precision else stored.deals
    games = deals and deals * stored.schedule.players
    return chosen.replace(games=chosen.games or games, block=chosen.block or stored.block)


def _measure(chosen: EvaluationSettings) -> str:
    measure = measures.choose(chosen.measure, chosen.rules)
    if chosen.precision:
        check_precision(chosen.precision, measure)
    return measure


def _arena(
    chosen: EvaluationSettings, entrants: list[Entrant], field: Field, progress: bool
) -> Arena:
    if len(entrants) < (1 if field.members else 2):
        raise ValueError("a tournament needs two entrants, or one entrant and its opponents")
    schedule = _schedule(chosen, entrants, field, has_talkers=False)
    blocks = math.ceil(schedule.deals / schedule.block_deals) * len(schedule.pairings)
    everybody, tasks = entrants + field.members, max(blocks, len(entrants))
    return Arena(chosen.variant, everybody, chosen.limits, chosen.crew(), tasks, progress)


def _schedule(
    chosen: EvaluationSettings, entrants: list[Entrant], field: Field, has_talkers: bool
) -> Schedule:
    """With as many deals as may be played. A language model wants large batches."""
    labels = tuple(entrant.label for entrant in entrants + field.members)
    if len(set(labels)) < len(labels):
        raise ValueError("an entrant has the label of a member of the field: give it another")
    round_robin, players = getattr(chosen, "round_robin", False), chosen.rules["players"]
    deals = math.ceil((chosen.games or GAMES) / players)
    if chosen.precision and not chosen.games:
        rivals = len(entrants) - 1 if round_robin else 1
        pairings = len(entrants) * rivals if round_robin or field.members else 1
        deals = MAX_GAMES // (players * pairings)
    return Schedule(
        chosen.variant,
        chosen.rules,
        labels,
        len(field.members),
        deals,
        chosen.seed,
        chosen.block or (MAX_BLOCK if has_talkers else DEFAULT_BLOCK),
        round_robin,
        field.shares,
        chosen.mixed_tables,
    )


def _first_round(chosen: EvaluationSettings, schedule: Schedule) -> Schedule:
    if not chosen.precision:
        return schedule
    return replace(schedule, deals=min(max(FIRST_DEALS, schedule.fewest_deals), schedule.deals))


def _in_rounds(
    play: Callable[[int], Played],
    first: Schedule,
    most: int,
    chosen: EvaluationSettings,
    progress: bool,
) -> Played:
    if (precision := chosen.precision) is None:
        return play(first.deals)
    latest: list[Played] = []

    def play_and_look(deals: int) -> tuple[Look, int]:
        latest[:] = [play(deals)]
        return look(latest[0], _measure(chosen), precision), latest[0].schedule.games

    play_until_settled(play_and_look, first.deals, most, first.block_deals, progress)
    return latest[0]

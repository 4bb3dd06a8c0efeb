"""`exploit`: how much a best response gains against a frozen agent."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from rummy_agents.networks.trained import settings_of
from rummy_agents.reference import Mixture, Reference
from rummy_env._util.files import StrPath
from rummy_training import folders
from rummy_training.contests.tournament import evaluate
from rummy_training.learning.announcements import opponents_in_words
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.folder import Run
from rummy_training.learning.run import train
from rummy_training.learning.sources import ConfigSource, merge_settings, resolve_config
from rummy_training.learning.starts import stored_weights
from rummy_training.reports.document import Document, in_html
from rummy_training.reports.evaluation import Evaluation
from rummy_training.reports.report import Report
from rummy_training.reports.verdicts import difference
from rummy_training.statistics.measures import led_by

GAMES = 4000
# The defaults are for random weights, and would first undo what the target has learned.
_FINE_TUNING = {"learning_rate": 0.001, "kl_coef": 0.005}


@dataclass(frozen=True, repr=False)
class Exploitation(Report):
    """A best response's result against a field of its target, on deals that it never met."""

    target: str
    run: Run
    evaluation: Evaluation

    @property
    def gain(self) -> float:
        """Win rate above par, which is what the target gets against its own copies."""
        return self.evaluation.gains["win"].value

    @property
    def gain_interval(self) -> tuple[float, float]:
        """The 95% interval of `gain`."""
        return self.evaluation.gains["win"].interval

    def document(self) -> Document:
        result = self.evaluation
        measures = [measure for measure in led_by(result.measure) if measure.par]
        gains = [f"{difference(result.gains[x.key], x)} {x.unit}" for x in measures]
        text = (
            f"After {self.run.steps:,} steps, a best response to {self.target} gains "
            f"{' and '.join(gains)}.\n"
            f"The intervals are 95%, from {result.games:,} games. "
            "The gain is a lower bound: longer training may find more."
        )
        return Document("Best response", [text, *result.remarks, in_html(result.table())])


def exploit(
    target: Any,
    variant: str | None = None,
    *,
    games: int = GAMES,
    config: ConfigSource = None,
    out: StrPath | None = None,
    progress: bool = True,
    **settings: Any,
) -> Exploitation:
    """Train against `target` in every other seat, then measure the result on `games` new games.

    `target` is an agent, or several with their shares. The response to one trained agent starts
    from its weights, with a smaller `learning_rate` and `kl_coef`, unless `network` or `init` names
    another start. The other arguments are those of `train`, with which an interrupted run resumes.
    """
    for key in ("opponents", "eval_opponent"):
        if settings.get(key) is not None:
            raise ValueError(f"exploit sets {key} itself, to the target")
    field, given = Mixture.parse(target), merge_settings(config, variant=variant, **settings)
    given["tables"] = [_without_opponents(table) for table in given.get("tables", [])]
    chosen = resolve_config(_start(field, given), given, opponents=field, eval_opponent=field)
    games = _checked_games(chosen, games)
    with folders.new_folder(f"{chosen.variant}-exploit") if out is None else nullcontext(out) as to:
        run = train(config=chosen, out=to, progress=progress)
    result = evaluate(
        chosen.playable(Reference.parse(run.best)),
        chosen.variant,
        Mixture((chosen.playable(agent), share) for agent, share in field.items()),
        mixed_tables=chosen.mixed_tables,
        games=games,
        seed=chosen.seed,
        **chosen.rules,
    )
    return Exploitation(opponents_in_words(field), run, result)


def _without_opponents(table: Any) -> Any:
    return (
        {k: x for k, x in table.items() if k != "opponents"} if isinstance(table, dict) else table
    )


def _checked_games(config: TrainConfig, games: int) -> int:
    try:
        return config.replace(eval_games=games).eval_games
    except ValueError as error:
        raise ValueError(str(error).replace("eval_games", "games")) from None


def _start(field: Mixture, given: dict[str, Any]) -> dict[str, Any]:
    """The settings that go on from the weights of the target, if it is one trained agent."""
    plain = resolve_config({key: given.get(key) for key in ("variant", "rules", "network")})
    target, *others = field
    if others or "init" in given or (stored := stored_weights(target, plain.variant)) is None:
        return {}
    if "network" in given and plain.network_name != settings_of(*stored)["network"]:
        return {}  # Another network cannot start from these weights.
    return {"init": target, **_FINE_TUNING}

"""What a run tells its user: what it trains against whom, how it does, and what to try next."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, TextColumn, TimeElapsedColumn

from rummy_agents.networks.names import BUILT_IN
from rummy_agents.reference import Mixture
from rummy_env._util.files import printable
from rummy_env._util.shell import command_line
from rummy_env.variant import find_variant, resolve_options
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.folder import Run
from rummy_training.selfplay.settings import PAST, SELF

_WORDS = {SELF: "itself", PAST: "its snapshots"}


class Announcer:
    def __init__(self, run: Run, config: TrainConfig, shown: bool) -> None:
        self._run, self._config = run, config
        self._bar = Progress(
            *Progress.get_default_columns(),
            TimeElapsedColumn(),
            TextColumn("{task.completed:,.0f} steps"),
            console=Console(stderr=True, highlight=False, quiet=not shown),
            refresh_per_second=2,
            disable=not shown,
        )

    @contextmanager
    def running(self, steps: int, end: int, processes: int) -> Iterator[None]:
        self._say(_plan_in_words(self._config))
        start = f"from {steps:,} to " if steps else ""
        actors = f"{processes} actor process{'es' * (processes > 1)}" if processes else "one core"
        self._say(f"It runs {start}{end:,} steps with {actors}, in {printable(self._run.folder)}.")
        self._say(f"Evaluations are against {opponents_in_words(self._config.eval_opponent)}.")
        self._task = self._bar.add_task(self._config.variant, total=end, completed=steps)
        with self._bar:
            yield

    def advance(self, steps: int) -> None:
        self._bar.update(self._task, completed=steps)

    def evaluated(self, row: Mapping[str, float]) -> None:
        rules = self._config.rules
        wins = "wins {eval_win_rate:.1%} [{eval_win_low:.1%}, {eval_win_high:.1%}]".format(**row)
        score = "score {eval_score:+z.1f} [{eval_score_low:+z.1f}, {eval_score_high:+z.1f}]"
        if not math.isfinite(row["eval_score_low"]):
            score = "score {eval_score:+z.1f} [too few deals]"
        figures = [
            f"{wins} with par {1 / rules['players']:.1%}",
            f"{score.format(**row)} with par 0",
        ]
        if rules["reward"] == "score":
            figures.reverse()
        if "nash_conv" in row:
            figures.insert(0, f"NashConv {row['nash_conv']:.4f}")
        self._say(f"{row['steps']:>10,.0f} steps: {', '.join(figures)}")

    def _say(self, line: str) -> None:
        self._bar.console.print(line, markup=False, emoji=False, soft_wrap=True)


def opponents_in_words(opponents: Mixture) -> str:
    """Such as "itself (60%) and heuristic (40%)"."""
    shares = [(x, chance) for x, chance in zip(opponents, opponents.chances, strict=True) if chance]
    names = [_WORDS.get(agent.text, agent.label) for agent, _ in shares]
    if len(names) == 1:
        return names[0]
    parts = [f"{name} ({chance:.0%})" for name, (_, chance) in zip(names, shares, strict=True)]
    return f"{', '.join(parts[:-1])} and {parts[-1]}"


def _plan_in_words(config: TrainConfig) -> str:
    origin = config.init.label if config.init else "random weights"
    if config.module is not None and not config.init:
        origin = "the given module"
    game = f"{find_variant(config.variant).title} with {config.rules['players']} players"
    setups = config.setups()
    if config.tables:
        game = f"{find_variant(config.variant).title} at {len(setups)} kinds of table"
    leagues = dict.fromkeys(opponents_in_words(x.opponents or config.opponents) for x in setups)
    lines = [
        f"Training {printable(config.network_name)} from {origin}, "
        f"in {game}, against {'; '.join(leagues)}."
    ]
    if config.teacher and config.imitation_steps:
        steps = config.imitation_steps
        period = f"for its first {steps:,} steps" if steps < config.steps else "throughout"
        lines.append(f"It imitates {config.teacher.label} {period}.")
    if config.curriculum_steps:
        lines.append(
            f"PPO's first {config.curriculum_steps:,} steps are against random and greedy."
        )
    if config.late_share:
        lines.append(f"{config.late_share:.0%} of the games start in the endgame.")
    return "\n".join(lines)


def next_command(run: Run, verb: str) -> str:
    """The `rummy` command that tries the run's best checkpoint, under the run's rules."""
    config = run.config
    agent = str(run.best)
    if config.network_name not in BUILT_IN:
        agent += f"@{config.network_name}"
    flags, usual = [], resolve_options(config.variant, {})
    for name, value in config.rules.items():
        flag = name.replace("_", "-")
        if value == usual[name]:
            continue
        if isinstance(value, bool):
            flags.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            flags += [f"--{flag}", str(value)]
    return command_line("rummy", verb, config.variant, agent, *flags)

"""The evaluation of a checkpoint."""

from rummy_agents.reference import Mixture
from rummy_env.kernels.jit import Array
from rummy_training.contests.exploitability import exploitability, is_solvable
from rummy_training.contests.tournament import evaluate
from rummy_training.learning.metrics import NASH_CONV, Row
from rummy_training.learning.ppo import Learner

# The deals that choose best.safetensors, the same in every run. Report results on other seeds.
SELECTION_SEED = 7_777_777


def measure(learner: Learner) -> tuple[Row, Array]:
    """The metrics of the policy as it is now, and its mean reward on each deal."""
    config, agent = learner.config, learner.agent()
    opponents = Mixture((config.playable(x), share) for x, share in config.eval_opponent.items())
    result = evaluate(
        agent,
        config.variant,
        opponents,
        mixed_tables=config.mixed_tables,
        games=config.eval_games,
        seed=SELECTION_SEED,
        workers=1,
        **config.rules,
    )
    row = {"eval_win_rate": result.win_rate, "eval_score": result.mean_score}
    row["eval_win_low"], row["eval_win_high"] = result.win_interval
    row["eval_score_low"], row["eval_score_high"] = result.score_interval
    if is_solvable(config.variant, **config.rules):
        row[NASH_CONV] = exploitability(agent, config.variant, **config.rules).nash_conv
    return row, result.by_deal[config.rules["reward"]]

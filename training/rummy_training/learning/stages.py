"""The stages of a run: where each ends, and whom the learner meets or imitates in it."""

from dataclasses import dataclass

from rummy_training.learning.config import TrainConfig

CURRICULUM = ("random", "greedy")


@dataclass(frozen=True)
class Stage:
    """The steps between two checkpoints."""

    end: int
    imitating: bool
    lesson: str | None
    """The opponent of the curriculum, in place of the run's own."""


def plan(config: TrainConfig, done: int = 0) -> list[Stage]:
    """The stages left after `done` steps. Each change of phase gets a checkpoint too."""

    def whole(steps: int) -> int:
        return -(-steps // config.rollout) * config.rollout

    total, every = whole(config.steps), whole(config.checkpoint_every)
    imitation = whole(config.imitation_steps)
    lesson = whole(config.curriculum_steps // len(CURRICULUM))
    lessons = {name: imitation + lesson * (i + 1) for i, name in enumerate(CURRICULUM)}
    stages = []
    for end in sorted({imitation, *lessons.values(), *range(every, total, every), total}):
        if done < end <= total:
            easy = (name for name, last in lessons.items() if imitation < end <= last)
            stages.append(Stage(end, end <= imitation, next(easy, None)))
    return stages

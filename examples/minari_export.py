"""Export an entrant's play to Minari, one episode a seat of a game. Needs the `minari` extra."""

import gymnasium
import numpy as np

from rummy_env import spec
from rummy_env.extras import extra
from rummy_training import Results, tournament

with extra("minari"):
    import minari


def export(results: Results, entrant: str, dataset_id: str) -> object:
    """Write the dataset under MINARI_DATASETS_PATH, by default ~/.minari/datasets."""
    data, episodes = results.decisions(entrant), []
    for number, seat in np.unique(np.c_[data.game, data.seat], axis=0).tolist():
        own = data[(data.game == number) & (data.seat == seat)]
        end, last = results.record(number).replay(), np.arange(len(own)) == len(own) - 1
        episode = minari.data_collector.EpisodeBuffer(
            observations={  # Minari wants one more than there are actions.
                "observation": np.vstack([own.observation, end.observation(seat)]),
                "action_mask": np.vstack([own.action_mask, end.action_mask(seat)]),
            },
            actions=own.action,
            rewards=own.reward * last,
            terminations=last,  # A stopped game pays 0, so it must not be bootstrapped either.
            truncations=last & end.truncated,
        )
        episodes.append(episode)
    spaces, box = spec(end.variant), gymnasium.spaces.Box
    return minari.create_dataset_from_buffers(
        dataset_id,
        episodes,
        observation_space=gymnasium.spaces.Dict(
            observation=box(0, spaces.observation_high, dtype=np.int8),
            action_mask=box(0, 1, (spaces.num_actions,), np.int8),
        ),
        action_space=gymnasium.spaces.Discrete(spaces.num_actions),
        algorithm_name=entrant,
        description=f"{entrant} in {spaces.env_id} with {end.options}",
    )


if __name__ == "__main__":
    played = tournament(["heuristic", "greedy"], "american", games=96, workers=1)
    export(played, "heuristic", "rummy/american/heuristic-v0")
    dataset = minari.load_dataset("rummy/american/heuristic-v0")
    print(f"{dataset.total_episodes} episodes with {dataset.total_steps} decisions")

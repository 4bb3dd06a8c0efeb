"""Stock MaskablePPO on the single-seat Gymnasium env.

python examples/maskable_ppo.py [STEPS]     (needs the `train` extra)
"""

import sys

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

import rummy_env  # noqa: F401 (registers the ids)


def main(steps: int = 50_000, games: int = 100) -> MaskablePPO:
    torch.set_num_threads(1)  # the network is small, and more threads only wait for each other
    env = Monitor(gymnasium.make("rummy/robbers-v0", players=2, opponents="random"))
    model = MaskablePPO("MlpPolicy", env, n_steps=512, gamma=1.0, seed=0)
    model.learn(steps)  # it finds the masks through the env's action_masks()

    reward, _ = evaluate_policy(model, env, n_eval_episodes=games)
    print(f"mean reward against random over {games} games: {reward:+.2f} (par is 0)")
    return model


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

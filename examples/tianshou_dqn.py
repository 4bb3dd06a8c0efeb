"""Masked DQN with Tianshou 0.5 on the single-seat Gymnasium env.

python examples/tianshou_dqn.py [STEPS]     (needs pip install "tianshou<1")
"""

import sys
from typing import Any

import gymnasium
import numpy as np
import torch
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.policy import DQNPolicy
from tianshou.trainer import offpolicy_trainer
from tianshou.utils.net.common import Net

import rummy_env

ENVS = 8


class WithMask(gymnasium.ObservationWrapper[Any, Any, Any]):
    """Tianshou looks for the mask in the observation, under "mask"."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        super().__init__(env)
        masks = gymnasium.spaces.MultiBinary(rummy_env.spec("robbers").num_actions)
        self.observation_space = gymnasium.spaces.Dict(obs=env.observation_space, mask=masks)

    def observation(self, observation: Any) -> dict[str, Any]:
        return {"obs": observation, "mask": self.get_wrapper_attr("action_masks")()}


def make_env() -> WithMask:
    return WithMask(gymnasium.make("rummy/robbers-v0", players=2, opponents="random"))


def make_envs(seed: int) -> DummyVectorEnv:
    envs = DummyVectorEnv([make_env] * ENVS)
    envs.seed(np.random.default_rng(seed).integers(2**31, size=ENVS).tolist())
    return envs


def main(steps: int = 50_000, games: int = 100) -> tuple[DQNPolicy, VectorReplayBuffer]:
    torch.set_num_threads(1)  # the network is small, and more threads only wait for each other
    torch.manual_seed(0)
    np.random.seed(0)
    spaces = rummy_env.spec("robbers")
    network = Net(spaces.observation_size, spaces.num_actions, hidden_sizes=[64, 64])
    optimizer = torch.optim.Adam(network.parameters(), lr=5e-4)
    policy = DQNPolicy(network, optimizer, estimation_step=5, target_update_freq=100)
    buffer = VectorReplayBuffer(50_000, ENVS)

    policy.set_eps(0.1)  # exploration keeps to the mask too, unlike collect(random=True)
    offpolicy_trainer(
        policy,
        Collector(policy, make_envs(0), buffer, exploration_noise=True),
        test_collector=None,
        max_epoch=1,
        step_per_epoch=steps,
        step_per_collect=10 * ENVS,
        episode_per_test=0,
        batch_size=64,
        update_per_step=0.1,
        verbose=False,
        show_progress=False,
    )

    reward = Collector(policy.eval(), make_envs(1)).collect(n_episode=games)["rew"]
    print(f"mean reward against random over {games} games: {reward:+.2f} (par is 0)")
    return policy, buffer


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

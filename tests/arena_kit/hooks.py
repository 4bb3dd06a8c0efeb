"""A network and hooks as users write them, which a test's cluster cannot import."""

from torch import nn


class Net(nn.Module):
    """With a memory and a central critic."""

    memory_size = 4

    def __init__(self, spec):
        super().__init__()
        self.cell, self.out = nn.GRUCell(spec.observation_size, 4), nn.Linear(4, spec.num_actions)
        self.judge = nn.Linear(spec.state_size, 1)

    def forward(self, observation, action_mask, memory):
        memory = self.cell(observation / 10, memory)
        return self.out(memory), memory[:, 0], memory

    def critic(self, observation, state):
        return self.judge(state / 50)[:, 0]


def loss(batch):
    return {"extra": 0.1 * batch.log_prob.mean()}


def reward(steps):
    return steps.reward + 1

"""Networks as users write them, sound and faulty."""

import torch
from torch import nn


class Small(nn.Module):
    def __init__(self, spec, width=8):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(spec.observation_size, width), nn.Tanh())
        self.logits, self.value = nn.Linear(width, spec.num_actions), nn.Linear(width, 1)
        self.register_buffer("calls", torch.zeros((), dtype=torch.int64))

    def forward(self, observation, action_mask):
        assert (observation.dtype, action_mask.dtype) == (torch.float32, torch.bool)
        hidden = self.body(observation / 10)
        logits = self.logits(hidden).masked_fill(~action_mask, -torch.inf)
        return logits, self.value(hidden)[:, 0]


class Remembering(Small):
    history_length = 6

    def __init__(self, spec):
        super().__init__(spec)
        self.kinds = nn.Embedding(12, spec.num_actions)

    def forward(self, observation, action_mask, history):
        assert history.shape == (len(observation), 6, 8)
        logits, value = super().forward(observation, action_mask)
        return logits + self.kinds(history[:, -1, 1]), value


class Faulty(Small):
    def __init__(self, spec, fault):
        super().__init__(spec)
        self.fault = fault

    def forward(self, observation, action_mask):
        logits, value = super().forward(observation, action_mask)
        return {
            "alone": lambda: logits,
            "column": lambda: (logits, value[:, None]),
            "narrow": lambda: (logits[:, 1:], value),
            "nan": lambda: (logits * torch.nan, value),
            "infinite": lambda: (logits, value / 0),
            "gradient": lambda: (logits, value + (self.value.bias * 0).sqrt()),
        }[self.fault]()


class Recurrent(Small):
    memory_size = 8

    def __init__(self, spec):
        super().__init__(spec)
        self.cell = nn.GRUCell(8, 8)

    def forward(self, observation, action_mask, memory):
        memory = self.cell(self.body(observation), memory)
        return self.logits(memory), self.value(memory)[:, 0], memory


class Hooked(Recurrent):
    """With a central critic, and a guess at the next player's hand."""

    def __init__(self, spec):
        super().__init__(spec)
        self.guess, self.judge = nn.Linear(8, 53), nn.Linear(spec.state_size, 1)

    def forward(self, observation, action_mask, memory):
        logits, value, memory = super().forward(observation, action_mask, memory)
        return logits, value, memory, {"hand": self.guess(memory)}

    def critic(self, observation, state):
        assert torch.equal(state[:, : observation.shape[1]], observation)
        return self.judge(state / 50)[:, 0]


def guessing(batch):
    return {"hand": (batch.outputs["hand"] - batch.hands[:, 1]).square().mean()}


def doubled(steps):
    return 2 * steps.reward


def confidence(batch):
    return {"confidence": 0.1 * batch.log_prob.mean()}

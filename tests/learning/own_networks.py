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

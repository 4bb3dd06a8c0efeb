"""The critic of `oracle_critic`: what the hidden hands add to a network's own value."""

import torch
from torch import Tensor, nn

from rummy_env.kernels.bitboards import CARDS, NATURALS, RANKS, SUITS
from rummy_env.spaces import Spec

_WIDTH = 64


def hands_of(spec: Spec, state: Tensor) -> Tensor:
    """The card counts of every seat, from the mover on, of shape (n, seats, 53)."""
    shape = spec.view_state(spec.state_high)["hands"].shape
    return state[:, spec.observation_size :][:, : shape[0] * CARDS].unflatten(1, shape)


class Oracle(nn.Module):
    """Sums up each hand in five numbers: cards, jokers, pips, cards in melds and cards in pairs."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec, seats = spec, len(spec.view_state(spec.state_high)["hands"])
        self.hidden = nn.Sequential(
            nn.Linear(5 * seats + 1, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU()
        )
        self.out = nn.Linear(_WIDTH, 1)
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.out.bias)

    def forward(self, state: Tensor, value: Tensor) -> Tensor:
        hands = hands_of(self.spec, state)
        counts = hands[..., :NATURALS].unflatten(2, (SUITS, RANKS))
        held = counts > 0
        above, below, of_rank = held.roll(-1, 3), held.roll(1, 3), held.sum(2, keepdim=True)
        middle = held & above & below
        melded = held & (middle | middle.roll(1, 3) | middle.roll(-1, 3) | (of_rank > 2))
        paired = held & ~melded & (above | below | (of_rank > 1))
        pips = counts.sum(2) @ torch.arange(1.0, RANKS + 1, device=state.device).clamp(max=10)
        numbers = [hands.sum(2) / 10, hands[..., NATURALS], pips / 60]
        numbers += [melded.sum((2, 3)) / 4, paired.sum((2, 3)) / 4, value[:, None]]
        correction: Tensor = self.out(self.hidden(torch.cat(numbers, dim=1)))[:, 0]
        return value + correction

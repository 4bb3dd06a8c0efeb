"""Spreading the games and the gradients of one run over threads."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rummy_training.learning.config import TrainConfig
from rummy_training.learning.peers import Peers
from rummy_training.selfplay import SelfPlay, Steps

Play = Callable[[SelfPlay, np.random.Generator, int], Steps]


class Shards:
    """This process's collectors. Each has a generator of its own, so timing changes nothing.

    Without `pipeline` every thread plays a shard and then computes its gradients. With it, half
    of the threads play while the other half learn.
    """

    def __init__(self, config: TrainConfig, peers: Peers, threads: int) -> None:
        self._config, self._threads = config, min(peers.gather(threads))
        size = max(self._threads // 2, 1) if config.pipeline else self._threads
        self._total, self._mine = (
            size * peers.size,
            slice(size * peers.rank, size * (peers.rank + 1)),
        )
        if self._total > min(config.num_envs, config.batch_size // 2):
            raise ValueError(
                "each thread of each process needs a game, and two steps of a minibatch"
            )
        self._pool = ThreadPoolExecutor(max(self._threads - 1, 1), "rummy-train")
        self._shards: list[tuple[SelfPlay, np.random.Generator, int]] = []
        self._playing: list[Callable[[], Steps]] = []
        self.rngs: list[np.random.Generator] = []
        """For shuffling each shard's steps."""

    def seat(
        self,
        new_games: Callable[..., SelfPlay],
        opponents: Mapping[str, float],
        past: list[Path],
        steps: int,
    ) -> None:
        """Set the opponents of new games. The first call deals, seeded by the `steps` so far."""
        for games, _, _ in self._shards:
            games.set_opponents(opponents, past)
        if self._shards:
            return
        config = self._config
        rngs = np.random.default_rng([config.seed, steps]).spawn(self._total)[self._mine]
        sizes, counts = (self._parts(total) for total in (config.num_envs, config.rollout))
        for rng, size, count in zip(rngs, sizes, counts, strict=True):
            self._shards.append((new_games(size, rng, opponents=opponents, past=past), rng, count))
        self.rngs = [rng.spawn(1)[0] for rng in rngs] if config.pipeline else rngs

    def _parts(self, total: int) -> list[int]:
        return [(total + part) // self._total for part in range(self._total)][self._mine]

    def play(self, play: Play) -> list[Steps]:
        return self.learn(play, *zip(*self._shards, strict=True))

    def play_meanwhile(self, play: Play) -> None:
        """Start the next rollout, which `played` returns. A lone thread plays it only then."""
        jobs = [partial(play, *shard) for shard in self._shards]
        self._playing = [self._pool.submit(x).result if self._threads > 1 else x for x in jobs]

    def played(self) -> list[Steps]:
        playing, self._playing = self._playing, []
        return [result() for result in playing]

    def learn(self, job: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
        """Call `job` for each shard's arguments, the first on this thread."""
        first, *others = zip(*arguments, strict=True)
        futures: list[Future[Any]] = [self._pool.submit(job, *own) for own in others]
        return [job(*first), *(future.result() for future in futures)]

    def close(self) -> None:
        self._pool.shutdown()

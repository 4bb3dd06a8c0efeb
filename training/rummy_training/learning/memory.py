"""Refusing a run that cannot fit in memory, before it has made a folder."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil
import torch

from rummy_env import BatchEnv
from rummy_env.kernels.jit import Array
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.learner import Learner

ADVICE = "lower num_envs, n_steps, batch_size or the network's size"
_GAMES, _STEPS, _EVERY = 8, 64, 8
_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def check_memory(model: Learner) -> None:
    needed, free = memory_needed(model), free_memory()
    if needed > free:
        raise ValueError(
            f"these settings need at least {needed / 1e9:.1f} GB of memory, "
            f"and {max(free, 0) / 1e9:.1f} GB is free: {ADVICE}"
        )


def memory_needed(model: Learner) -> float:
    """The bytes that training will add, scaled up from what the network does with a few decisions.

    It errs on the low side, so that a run which fits is not refused.
    """
    config, policy = model.config, model.policy
    observations, masks = _decisions(config)
    weights = {x.untyped_storage().data_ptr(): x.nbytes for x in policy.parameters()}
    saved: dict[int, torch.UntypedStorage] = {}  # held, so that no address is used twice

    def note(tensor: torch.Tensor) -> torch.Tensor:
        if tensor.is_cpu and tensor.layout == torch.strided:
            saved[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()
        return tensor.detach()

    modes = {module: module.training for module in policy.modules()}
    with torch.random.fork_rng(devices=[]), torch.autograd.graph.saved_tensors_hooks(note, _same):
        policy.eval()
        kept = sum(array.nbytes for array in model.try_out(observations, masks))
    for module, training in modes.items():
        module.training = training
    layers = sum(storage.nbytes() for address, storage in saved.items() if address not in weights)

    # Playing frees each layer after the next. Learning keeps all of them, and their gradients.
    at_once = max(config.num_envs / 2, 2 * min(config.batch_size, config.rollout))
    games = 3 * config.num_envs * (observations.nbytes + masks.nbytes)
    optimizer = 3 * sum(weights.values())
    return (2 * config.rollout * kept + at_once * layers + games) / len(masks) + optimizer


def _same(tensor: torch.Tensor) -> torch.Tensor:
    return tensor


def _decisions(config: TrainConfig) -> tuple[Array, Array]:
    """Observations and masks from random play."""
    batch, rng = BatchEnv(config.variant, _GAMES, 0, **config.rules), np.random.default_rng(0)
    steps = [batch.reset()]
    for _ in range(_STEPS):
        masks = steps[-1].action_mask
        steps.append(batch.step((masks * (1 + rng.random(masks.shape))).argmax(axis=1)))
    sample = steps[1::_EVERY]
    return np.vstack([x.observation for x in sample]), np.vstack([x.action_mask for x in sample])


def free_memory() -> int:
    """The bytes that this process may still take, by the machine and by Linux's limits on it."""
    process = psutil.Process()
    free = [psutil.virtual_memory().available + psutil.swap_memory().free]
    if sys.platform == "linux":
        used = process.memory_info()
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                free.append(limit - taken)
        free += [limit - (used.rss - used.shared) for limit in _cgroup_limits()]
    return int(min(free))


def _cgroup_limits() -> Iterator[int]:
    """Those of a container or a job: of the process's own group, and of each one above it."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controller, name = line.split(":", 2)
        if controller in ("", "memory"):
            file, group = "memory.limit_in_bytes" if controller else "memory.max", Path(name[1:])
            for path in (_CGROUPS / controller / x / file for x in (group, *group.parents)):
                if path.is_file() and (limit := path.read_text().strip()).isdecimal():
                    yield int(limit)

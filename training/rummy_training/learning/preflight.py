"""Making a run's learner, and refusing at once what would fail later or go wrong in silence."""

import inspect
from typing import Any

import numpy as np
import torch

from rummy_agents.networks import trained
from rummy_agents.networks.own import module as modules
from rummy_agents.reference import Mixture, Reference
from rummy_agents.user_code.errors import naming_errors
from rummy_env._util.files import printable
from rummy_training.learning import networks
from rummy_training.learning.actor import Actor, Order, Seating, Share
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.controls import Controls
from rummy_training.learning.peers import Peers
from rummy_training.learning.policy import Policy
from rummy_training.learning.ppo import Learner
from rummy_training.learning.samples import TURN_COLUMNS
from rummy_training.learning.stages import CURRICULUM
from rummy_training.learning.starts import stored_weights
from rummy_training.selfplay import SelfPlay
from rummy_training.selfplay.settings import SELF

_GAMES, _STEPS, _ROWS = 8, 64, 16
_LARGE_STEPS: dict[str, Any] = {"learning_rate": 0.01, "n_epochs": 2}


def checked_learner(
    config: TrainConfig, peers: Peers | None = None, resuming: bool = False
) -> Learner:
    """The learner at its first weights. A run that is under way has been tried before."""
    peers = peers or Peers()
    config.check_agents()
    for name in CURRICULUM if config.curriculum_steps else ():
        config.agent(Reference.parse(name))
    SelfPlay(config.variant, 1, 0, late_share=max(x.late_share for x in config.setups()))
    learner = Learner(config, Policy(config, config.device), peers)
    if resuming:
        return learner
    is_usual = config.sequence_length == TrainConfig.model_fields["sequence_length"].default
    if not (is_usual or learner.policy.memory_size):
        raise ValueError("sequence_length would have no effect, since the network has no memory")
    if config.init:
        _start_from(learner, config.init)
    learner.share()
    probes = peers.gather(learner.identity().get("probe", []))
    if not all(np.allclose(probes[0], probe, 0, 1e-3) for probe in probes):
        raise ValueError(
            "with the same weights, the processes' modules play different policies: "
            "keep every random tensor in the state_dict"
        )
    if isinstance(config.network, Reference) or config.loss or config.reward_function:
        with networks.seeded(0):
            _rehearse(learner)
    return learner


def _start_from(learner: Learner, source: Reference) -> None:
    config, name = learner.config, printable(source.text)
    if (stored := stored_weights(source, config.variant)) is None:
        raise ValueError(f"init must be a checkpoint or a trained agent, and {name} is neither")
    needed = trained.settings_of(*stored)
    if config.own_network is None:
        own = {"network": config.network_name, **config.options_of_network()}
        for key in ("network", "width"):
            if needed[key] != own[key]:
                raise ValueError(f"{name} needs {key} = {printable(needed[key])}")
    try:
        modules.load_weights(learner.policy.stored, stored[0])
        learner.check_probe(stored[1])
    except ValueError as error:
        options = printable(needed.get("network_options") or "")
        saved = f", which was saved with network_options = {options}" if options else ""
        raise ValueError(f"cannot start from {name}{saved}: {error}") from None


def _rehearse(learner: Learner) -> None:
    """Let a copy play and learn, and then check its network."""
    config = learner.config.replace(tables=[], late_share=0, imitation_steps=0, opponents=SELF)
    copy = Learner(config, Policy(config, config.device, seed=1), Peers())
    copy.policy.load_state_dict(learner.policy.state_dict())
    actor = Actor(config, Share(_GAMES, _STEPS, 1, (0,)), config.device)
    weights, seating = networks.arrays(copy.policy.state_dict()), Seating(Mixture.parse(SELF), [])
    played = actor.play(Order(weights, seating, False, config.gamma, config.gae_lambda))

    # Large steps, so that layers which start at zero take part in what follows.
    with naming_errors(f"training {copy.policy.name}", besides=ValueError):
        copy.update(played.minibatches, Controls(config, {}).at(0)._replace(**_LARGE_STEPS))
    if config.own_network is not None:
        columns = played.minibatches[0].columns
        _check_network(copy, [torch.from_numpy(columns[name][:_ROWS]) for name in TURN_COLUMNS])
    elif config.module is not None:
        given = trained.module_agent(config.variant, copy.policy.network, 0)
        networks.check_same_network(config.network_name, given, copy.agent())


def _check_network(learner: Learner, rows: list[torch.Tensor]) -> None:
    network, name = learner.policy.network.cpu(), learner.policy.name
    state = networks.arrays(network.state_dict())
    played = _outputs(network, rows)
    if _differ(played, _outputs(network, rows)):
        raise ValueError(
            f"{name} gives other outputs each time, even in eval() mode, so PPO's probability "
            "ratios would be wrong. Draw random numbers only if self.training, which is never set"
        )
    alone = [_outputs(network, [column[[row]] for column in rows]) for row in (0, _ROWS - 1)]
    if _differ(played[[0, _ROWS - 1]], torch.cat(alone)):
        raise ValueError(
            f"{name}'s output for one decision depends on the other rows of the batch, so it would "
            "play another policy than it learns. Look for a missing batch_first=True, or a "
            "statistic over dimension 0"
        )
    with networks.seeded(2):
        reloaded: Any = learner.agent()
    if _differ(played, _outputs(reloaded.network, rows)):
        raise ValueError(
            f"{name} plays another policy once it is saved and loaded, so it keeps something "
            "outside its state_dict. Hold every random tensor in an nn.Parameter or in "
            "register_buffer(..., persistent=True), and lists of layers in an nn.ModuleList"
        )
    _check_hooks(network, rows)
    _outputs(network.train(), rows)
    for key, after in networks.arrays(network.state_dict()).items():
        if not np.array_equal(after, state[key]):
            raise ValueError(
                f"{name}.forward changes {key}, as batch normalisation does, so it would play "
                "another policy than it learns. Use LayerNorm, or statistics that are fixed"
            )


def _check_hooks(network: Any, rows: list[torch.Tensor]) -> None:
    """Refuse what looks like a hook but is none."""

    def takes(function: Any, parameter: str) -> bool:
        function = getattr(function, "forward", function)
        return inspect.isroutine(function) and parameter in inspect.signature(function).parameters

    name = type(network).__name__
    if takes(network, "memory") and not hasattr(network, "memory_size"):
        raise ValueError(f"{name}.forward would get no memory: give the network a memory_size")
    if takes(getattr(network, "critic", None), "state") and not modules.has_critic(network):
        # An ordinary value head may have that name too, but then `forward` uses its weights.
        found = modules.outputs(network, *rows)
        weights = [x for x in network.parameters() if x.requires_grad]
        total = found.logits.where(rows[1], 0).sum() + found.value.sum()
        if any(x is None for x in torch.autograd.grad(total, weights, allow_unused=True)):
            raise ValueError(
                f"{name}.critic would not be used. A central critic must be a method of the "
                "network: def critic(self, observation, state)"
            )


@torch.no_grad()
def _outputs(network: Any, rows: list[torch.Tensor]) -> torch.Tensor:
    """For each row the legal actions' logits, the value and the memory."""
    found = modules.outputs(network, *rows)
    parts = found.logits.where(rows[1], 0), found.value[:, None], found.memory
    return torch.cat([part.float() for part in parts], dim=1)


def _differ(first: torch.Tensor, second: torch.Tensor) -> bool:
    """By more than rounding, which depends on the size of a batch and on the largest numbers."""
    return bool((first - second).abs().max() > 1e-4 * max(float(first.abs().max()), 1))

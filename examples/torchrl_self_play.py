"""Self-play PPO with TorchRL on the PettingZoo AEC env: one network plays every seat.

python examples/torchrl_self_play.py [ROUNDS]     (needs pip install torchrl)
"""

import sys

import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import rummy_env

VARIANT = "robbers"


def make_env() -> PettingZooWrapper:
    aec = rummy_env.env(VARIANT, players=2, observation_dtype="float32")
    return PettingZooWrapper(aec, use_mask=True, group_map={"player": aec.possible_agents}, seed=0)


def play(env: PettingZooWrapper, actor: ProbabilisticActor) -> TensorDict:
    """One game as a row a decision, each with the final reward of the seat that made it."""

    def policy(step: TensorDict) -> TensorDict:
        seats = step["player"]
        seats["features"] = seats["observation", "observation"]
        actor(seats)
        return step

    with torch.no_grad():
        game = env.rollout(10_000, policy)  # stops when the game does
    seats = game["player"]  # a row a step, a column a seat; "mask" marks the seat that moved
    # Losers are not on turn when the game ends, so take every seat's reward from the last step.
    seats["value_target"] = game["next", "player", "reward"][-1].expand(*seats.shape, 1)
    return seats[seats["mask"]]


def main(rounds: int = 20, games: int = 16) -> ProbabilisticActor:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    env, spec = make_env(), rummy_env.spec(VARIANT)
    logits = MLP(spec.observation_size, spec.num_actions, num_cells=[64, 64])
    actor = ProbabilisticActor(
        TensorDictModule(logits, ["features"], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
        default_interaction_type="random",
    )
    value = MLP(spec.observation_size, 1, num_cells=[64, 64])
    critic = TensorDictModule(value, ["features"], ["state_value"])
    ppo = ClipPPOLoss(actor, critic, normalize_advantage=True)
    optimizer = torch.optim.Adam(ppo.parameters(), lr=1e-3)

    for number in range(1, rounds + 1):
        batch: TensorDict = torch.cat([play(env, actor) for _ in range(games)])
        with torch.no_grad():
            batch["advantage"] = batch["value_target"] - value(batch["features"])
        for _ in range(4):
            losses = ppo(batch)
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
        print(f"round {number}: {len(batch)} decisions, entropy {losses['entropy']:.3f}")
    return actor


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

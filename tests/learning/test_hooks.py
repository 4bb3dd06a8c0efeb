"""A critic, a loss, a reward and a memory of one's own in `train`."""

import numpy as np
import pytest
import torch
from own_networks import Hooked, Recurrent, Small, doubled, guessing
from safetensors.numpy import load_file
from short_runs import SHORT, positions, resume, train
from torch import nn

import rummy_agents
from rummy_env import BatchEnv, Context, spec
from rummy_training import Run, SelfPlay, cli, load_network, save_network, sweep, tournament

pytestmark = pytest.mark.usefixtures("no_pictures")
HOOKS = {"network": Hooked, "loss": guessing, "reward": doubled}


def test_all_hooks_train_resume_from_the_command_line_and_enter_a_tournament(tmp_path, monkeypatch):
    run = train(tmp_path / "run", learning_rate=0.03, **HOOKS)
    assert cli.main(["train", "--resume", str(run.folder), "--steps", "1024", "--quiet"]) == 0
    losses = run.metrics()["loss_hand"]
    assert len(losses) == 4 and losses.iloc[-1] < 0.8 * losses.iloc[0]
    first, last = (load_file(path) for path in (run.snapshots[0], run.last))
    assert all(not np.array_equal(first[name], last[name]) for name in first if name != "calls")

    monkeypatch.setattr(Hooked, "critic", None)  # Play never calls it.
    entrants = {"mine": f"{run.last}@own_networks:Hooked", "random": "random"}
    results = tournament(entrants, "robbers", games=8, workers=1, progress=False)
    assert results.evaluation("mine").games >= 8


def test_a_sweep_takes_the_hooks(tmp_path):
    settings = {"seeds": [0], "games": 8, "workers": 1, "steps": 256, **HOOKS}
    found = sweep(config=SHORT, out=tmp_path, progress=False, **settings)
    assert found.runs[0].metrics()["loss_hand"].notna().all()


def test_a_term_under_one_of_ppos_names_replaces_it(tmp_path):
    def ppo_again(batch):
        ratio = (batch.log_probs.gather(1, batch.action[:, None])[:, 0] - batch.old_log_prob).exp()
        gains = ratio * batch.advantage, ratio.clamp(0.8, 1.2) * batch.advantage
        return {"policy": -torch.minimum(*gains).mean()}

    def nothing(batch):
        return {name: 0 * term for name, term in batch.terms.items()}

    losses = {"plain": None, "again": ppo_again, "nothing": nothing}
    runs = {x: train(tmp_path / x, network=Small, loss=loss) for x, loss in losses.items()}
    weights = {x: [load_file(p)["logits.weight"] for p in run.snapshots] for x, run in runs.items()}
    assert np.allclose(weights["plain"], weights["again"], atol=1e-4)
    assert np.array_equal(*weights["nothing"]) and not np.array_equal(*weights["plain"])


def test_advantages_come_from_the_critic(tmp_path):
    class Constant(Small):
        def critic(self, observation, state):
            return 7 + 0 * self.value.bias.expand(len(state))

    def watch(batch):
        values.update(batch.old_value.tolist(), batch.value.tolist())
        return {}

    values = set()
    train(tmp_path, network=Constant, loss=watch, steps=256)
    assert values == {7}


def test_a_layer_named_critic_is_no_hook(tmp_path):
    class Head(nn.Linear):
        def forward(self, state):
            return super().forward(state)

    class ActorCritic(Small):
        def __init__(self, spec):
            super().__init__(spec)
            self.critic = self.value = Head(8, 1)

    assert train(tmp_path, network=ActorCritic, steps=256).steps == 256


class Judge(nn.Linear):
    def forward(self, observation, state):
        raise AssertionError


class CriticAsLayer(Small):
    def __init__(self, spec):
        super().__init__(spec)
        self.critic = Judge(2, 1)


class CriticOfStateAlone(Small):
    def __init__(self, spec):
        super().__init__(spec)
        self.judge = nn.Linear(2, 1)

    def critic(self, state):
        raise AssertionError


class WithoutSize(Small):
    def forward(self, observation, action_mask, memory=None):
        return super().forward(observation, action_mask)


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (CriticAsLayer, "CriticAsLayer.critic would not be used"),
        (CriticOfStateAlone, "A central critic must be a method"),
        (WithoutSize, "WithoutSize.forward would get no memory.*memory_size"),
    ],
)
def test_what_only_looks_like_a_hook_is_refused(tmp_path, network, message):
    with pytest.raises(ValueError, match=message):
        train(tmp_path, network=network, steps=256)


def test_a_saved_module_of_other_sizes_says_how_to_load_it_and_to_start_from_it(tmp_path):
    module, bare, full = Small(spec("robbers"), width=4), tmp_path / "a", tmp_path / "b"
    save_network(module, bare, "robbers")
    with pytest.raises(ValueError, match="Save it with its network_options"):
        rummy_agents.make(bare, "robbers", network=Small)

    save_network(module, full, "robbers", {"width": 4})
    settings = {"init": f"{full}@own_networks:Small", "steps": 256, "learning_rate": 0}
    with pytest.raises(ValueError, match="needs network = own_networks:Small"):
        train(tmp_path / "run", network="planes", **settings)
    with pytest.raises(ValueError, match=r"saved with network_options = \{'width': 4\}"):
        train(tmp_path / "run", network=Small, network_options={"width": 5}, **settings)
    run = train(tmp_path / "run", **settings)
    np.testing.assert_equal(load_file(run.last), load_file(full))


@pytest.mark.parametrize("network", ["cards", "planes"])
def test_oracle_critic_and_shaping_work_for_the_built_in_networks(tmp_path, network):
    def watch(steps):
        cards = [x[:, :53].sum(axis=1) for x in (steps.observation, steps.next_observation)]
        assert (steps.reward == pytest.approx((cards[0] - cards[1]) / 100, abs=1e-6)) is True
        return steps.reward

    train(
        tmp_path,
        network=network,
        oracle_critic=True,
        shaping=0.01,
        reward=watch,
        steps=256,
        max_rounds=2,
    )
    run = resume(tmp_path, reward=watch, steps=512)
    assert load_file(tmp_path / "resume.safetensors")["oracle.out.weight"].any()
    assert not any("oracle" in name for name in load_file(run.last))
    assert rummy_agents.make(run.last, "robbers").estimate_value(*positions()).std() > 0


def test_a_recurrent_network_is_replayed_with_the_memory_that_it_played_with(tmp_path):
    run = train(tmp_path, network=Recurrent, learning_rate=0, sequence_length=3, max_rounds=9)
    assert run.metrics()["approx_kl"].abs().max() < 1e-6


class Recall(nn.Module):
    """Sees whether the hand holds the ace or the two of clubs, but only in the first round."""

    memory_size = 8

    def __init__(self, spec):
        super().__init__()
        self.round = next(x.start for x in spec.fields if x.name == "rounds_left")
        self.draw, self.cell = spec.action_index("draw"), nn.GRUCell(2, 8)
        self.out = nn.Linear(8, 2)

    def forward(self, observation, action_mask, memory):
        first = (observation[:, self.round] == 3).float()
        cue = first * (2 * observation[:, :2].any(dim=1) - 1)
        memory = self.cell(torch.stack([cue, first], dim=1), memory)
        out = self.out(memory)
        return 3 * out[:, :1] * (torch.arange(action_mask.shape[1]) == self.draw), out[:, 1], memory


class Forgetful(Recall):
    def forward(self, observation, action_mask):
        return super().forward(observation, action_mask, torch.zeros(len(observation), 8))[:2]


def test_a_recurrent_policy_solves_a_task_that_one_without_memory_cannot(tmp_path):
    """In the last round, draw if the last hand seen in the first round held the cue; else take."""
    american, cues = spec("american"), {}

    def answers(steps):
        seen = american.view(steps.observation)
        for row in np.flatnonzero(seen["rounds_left"] == 3):
            cues[steps.key[row]] = seen["hand"][row, :2].any()
        asked = (seen["rounds_left"] == 1) & (seen["has_drawn"] == 0)
        cue = np.array([cues.get(key, False) for key in steps.key])
        right = asked & (cue == (steps.action == 0))
        if asked.any():
            shares.append([right[asked & (cue == kind)].mean() for kind in (False, True)])
        return right

    settings = {"variant": "american", "max_rounds": 3, "num_envs": 64, "n_steps": 24}
    settings |= {"steps": 20_000, "checkpoint_every": 20_000, "learning_rate": 0.03}
    found = {}
    for network in (Recall, Forgetful):
        shares = []
        with np.errstate(invalid="ignore"):
            train(tmp_path / network.__name__, network=network, reward=answers, **settings)
        found[network] = np.mean(shares[-3:])
    assert found[Recall] > 0.9 and found[Forgetful] < 0.56


def test_the_agent_carries_the_memory_of_training_for_each_seat_alone(tmp_path):
    path = train(tmp_path, network=Recurrent, steps=256).last
    module, agent = (
        load_network(path, "robbers", Recurrent),
        rummy_agents.make(path, "robbers", network=Recurrent),
    )

    @torch.no_grad()
    def policy(turn):
        mask = torch.tensor(turn.action_mask)
        logits, value, memory = module(
            torch.tensor(turn.observation).float(), mask, torch.tensor(turn.memory)
        )
        given = turn.observation, turn.action_mask, Context(turn.history, turn.key)
        forced = np.eye(mask.shape[1], dtype=bool)[turn.action_mask.argmax(axis=1)]
        agent.act(np.zeros_like(turn.observation), forced, given[2])
        assert np.allclose(agent.estimate_value(*given), value, atol=1e-6)
        actions = agent.act(*given)  # A second question about the same decision.
        assert actions.tolist() == logits.masked_fill(~mask, -1e9).argmax(1).tolist()
        return actions, {"memory": memory}

    steps = SelfPlay("robbers", 4, seed=0, memory_size=8, max_rounds=3).collect(policy, 500)
    assert len(np.unique(steps.game)) > 6
    with pytest.raises(ValueError, match="reads the past, so it needs a context"):
        agent.act(*BatchEnv("robbers", 2, 0).reset()[:2])


class BadCritic(Small):
    def critic(self, observation, state):
        return state[:, :1]


class BadMemory(Recurrent):
    def forward(self, observation, action_mask, memory):
        return super().forward(observation, action_mask, memory)[:2]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"network": BadCritic}, r"BadCritic.critic returned the shape \(\d+, 1\)"),
        ({"network": BadMemory}, "BadMemory.forward must return three tensors"),
        ({"network": Hooked, "oracle_critic": True}, "has a critic of its own"),
        ({"loss": guessing}, "the loss function guessing raised KeyError: 'hand'"),
        ({"loss": lambda batch: batch.value}, r"returned shape \(\d+,\) for extra"),
        ({"loss": lambda batch: None}, "returned NoneType"),
        ({"loss": lambda batch: {"=x": 1}}, "must name its terms like variables"),
        ({"reward": lambda steps: steps.reward[:, None]}, "reward function <lambda> returned the"),
        ({"reward": lambda steps: steps.reward + np.nan}, "returned NaN or infinity"),
    ],
)
def test_a_faulty_hook_is_named_before_the_run_has_a_folder(tmp_path, settings, message):
    with pytest.raises(ValueError, match=message):
        train(tmp_path / "run", **{"network": Small} | settings)
    assert not (tmp_path / "run").exists()


def test_a_hook_that_fails_later_stops_the_run_and_loses_no_update(tmp_path):
    def fragile(batch):
        if batch.remaining == 0.25:
            raise RuntimeError("oops")
        return {}

    with pytest.raises(ValueError, match="fragile raised RuntimeError: oops\nThe run is saved at"):
        train(tmp_path, loss=fragile, steps=1024, checkpoint_every=1024)
    assert Run(tmp_path).steps == 768


def test_a_network_may_change_its_inputs_in_place(tmp_path):
    class Counting(Recurrent):
        def forward(self, observation, action_mask, memory):
            memory += 1
            observation /= 10
            return super().forward(observation, action_mask, memory)

    run = train(tmp_path, network=Counting, learning_rate=0, sequence_length=3)
    assert run.metrics()["approx_kl"].abs().max() < 1e-6

"""The parts of self-play: whose decisions are linked, who sits where, and what is computed."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import rummy_agents  # noqa: E402
from rummy_agents.inputs import Inputs  # noqa: E402
from rummy_env import BatchEnv, spec  # noqa: E402
from rummy_training.learning import league  # noqa: E402
from rummy_training.learning.config import resolve_config  # noqa: E402
from rummy_training.learning.experience import Experience  # noqa: E402
from rummy_training.learning.networks import _Linear, log_softmax  # noqa: E402
from rummy_training.learning.selfplay import SelfPlayPPO  # noqa: E402
from rummy_training.learning.tables import Tables  # noqa: E402


def labelled(*labels):
    """Decisions of one row each, whose context is their label."""
    size = len(labels)
    return Inputs(
        np.array(labels)[:, None], np.zeros((size, 0)), np.zeros(size, int), np.ones(size, int)
    )


def test_advantages_run_along_a_seats_own_decisions_and_wait_for_its_next():
    experience = Experience(games=1, seats=2)

    def decide(seat, value):
        experience.add(
            np.array([0]), np.array([seat]), labelled(value), place=0, log_prob=0, value=value
        )

    def take(count):
        samples = experience.take(count, gamma=1.0, gae_lambda=0.5)
        assert samples.inputs.take(samples.rows).context[:, 0].tolist() == samples.values.tolist()
        return dict(zip(samples.values.tolist(), samples.advantages.tolist(), strict=True))

    for seat, value in [(0, 1), (1, 10), (0, 2), (0, 4)]:
        decide(seat, value)
    assert experience.settled == 2
    assert take(1) == {1: (2 - 1) + 0.5 * (4 - 2)}
    decide(1, 20)
    experience.end(np.array([0]), np.array([[8.0, -8.0]]))
    decide(0, 100)  # the next game, which must not reach back
    assert experience.settled == 4
    assert take(4) == {10: 10 + 0.5 * (-8 - 20), 2: 2 + 0.5 * (8 - 4), 4: 4, 20: -28}
    assert experience.settled == 0


def watch(steps, leagues=None, **settings):
    """Play at random in the learner's seats; return the tables and all that the learner saw."""
    config, seen = resolve_config(variant="robbers", network="cards", **settings), []
    agent = rummy_agents.make("random", "robbers")

    def decide(observations, masks, history, rng):
        seen.append(spec("robbers").view(observations))
        assert masks.sum(axis=1).min() > 1
        columns = {"place": 0, "log_prob": 0, "value": 0}
        return labelled(*seen[-1]["seat"]), agent.act(observations, masks), columns

    tables = Tables(config, 24, np.random.default_rng(0), history=0)
    tables.set_opponents(leagues or [{None: 1}] * len(config.table_kinds()))
    for _ in range(steps):
        tables.step(decide, 0)
    return tables, np.concatenate(seen)


def test_every_seat_learns_and_every_loser_is_paid():
    tables, seen = watch(150)
    assert set(seen["seat"]) == {0, 1, 2, 3}
    rewards = np.array([info["episode"]["r"] for info in tables.endings])
    assert np.mean(rewards < 0) == pytest.approx(0.75, abs=0.02) and abs(rewards.mean()) < 0.02
    samples = tables.experience.take(tables.experience.settled, gamma=1.0, gae_lambda=0.0)
    assert sorted(samples.advantages[samples.advantages != 0]) == pytest.approx(sorted(rewards))


def test_one_run_mixes_tables_and_each_has_its_own_opponents():
    class Spy(type(rummy_agents.make("random", "robbers"))):
        def choose_actions(self, observation, action_mask):
            met.update(self.spec.view(observation)["players"].tolist())
            return super().choose_actions(observation, action_mask)

    met, kinds = set(), [{"players": 2, "share": 3}, {"players": 6, "discard_pile": True}]
    _, seen = watch(60, [{None: 1}, {Spy("robbers"): 1}], tables=kinds)
    assert set(zip(seen["players"], seen["discard_pile"], strict=True)) == {(2, 0), (6, 1)}
    assert met == {6}


def test_a_late_game_is_first_seen_with_a_small_stock_and_full_hands():
    _, seen = watch(115, late_share=1, late_stock=3)
    assert seen["stock_size"].max() == 3
    assert seen["hand"][0].sum() >= 25 and seen["table"][0].sum() == 0


@pytest.fixture(scope="module", params=["american", "robbers"])
def model(request):
    settings = {"num_envs": 16, "n_steps": 32, "batch_size": 128, "threads": 2, "width": 8}
    config = resolve_config(variant=request.param, network="cards", **settings)
    model = SelfPlayPPO(config)
    model.start_stage(league.plan(config)[0], [])
    yield model.learn(config.rollout, reset_num_timesteps=False)
    model.close()


def test_games_carry_on_across_checkpoints(model):
    before = [tables._now[0].copy() for tables in model._tables]
    model.start_stage(league.plan(model.config)[1], [])
    np.testing.assert_equal([tables._now[0] for tables in model._tables], before)


def test_shuffled_decisions_keep_their_own_moves_and_figures(model):
    model._play(model._tables[0], 256)  # the decisions that were made before the update
    samples = model._play(model._tables[0], 10**3)
    picks = np.random.default_rng(0).permutation(np.arange(200, 10**3))
    inputs = samples.inputs.take(samples.rows[picks])
    moves, logits, values = model.policy.network.evaluate(inputs, model.device)
    chosen = log_softmax(logits, moves.owners, len(picks))[
        moves.offsets[:-1] + torch.tensor(samples.places[picks])
    ]
    assert np.allclose(chosen.detach(), samples.log_probs[picks], atol=1e-5)
    assert np.allclose(values.detach(), samples.values[picks], atol=1e-5)


def test_numpy_and_torch_compute_the_same_cards_policy(model):
    batch, agent = BatchEnv(model.config.variant, 32, seed=0), model.agent()
    out, network = batch.reset(), model.policy.network
    for _ in range(21):
        out = batch.step(agent.act(out.observation, out.action_mask))
    moves, logits, _ = network.evaluate(network.encode(*out[:2], None), model.device)
    expected = log_softmax(logits, moves.owners, 32).exp().detach().cpu()
    assert np.allclose(agent.probabilities(*out[:2])[out.action_mask > 0], expected, atol=1e-6)


def test_the_gradient_through_numpy_is_right():
    layer = _Linear(5, 3).double()
    inputs = torch.randn(4, 5, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x, *_: layer(x), (inputs, layer.weight, layer.bias))


def test_a_late_game_begins_before_it_is_truncated():
    assert watch(40, late_share=1, max_rounds=5)[1]["rounds_left"].max() == 3


def test_an_opponent_is_built_for_its_own_table_and_an_object_gets_one_thread(tmp_path):
    def opponent(variant, players):
        built.append(players)
        return rummy_agents.make("random", variant)

    built, tables = [], [{"players": 2}, {"players": 5}]
    config = resolve_config(
        variant="robbers", network="cards", opponents=opponent, tables=tables, threads=1
    )
    SelfPlayPPO(config).start_stage(league.plan(config)[0], [])
    assert built[-2:] == [2, 5]
    (tmp_path / "one_object.py").write_text(
        "import rummy_agents as r\nit = r.make('random', 'robbers')"
    )
    tables = [{"opponents": f"{tmp_path}/one_object.py:it"}]
    assert resolve_config(config, tables=tables, opponents="self", threads=2).thread_count() == 1

"""A TextAgent's many calls at once, and the replies that it keeps."""

import asyncio
import shutil
import threading
import zlib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from rummy_agents import TextAgent
from rummy_env import BatchEnv
from rummy_training import AgentError, Results, evaluate, tournament

ROWS = 24
SAMPLES = Path(__file__).parents[1] / "samples"


def reply(prompt):
    """A third of the replies are unreadable, and a retry is another prompt."""
    return ["Move: 1", "Move: 2", "No idea"][zlib.crc32(prompt.encode()) % 3]


async def reply_late(prompt):
    await asyncio.sleep(zlib.crc32(prompt.encode()) % 7 / 1000)
    return reply(prompt)


async def reply_to_all(prompts):
    return [reply(prompt) for prompt in prompts]


def play(agent, steps=3):
    batch = BatchEnv("american", ROWS, seed=0)
    step, moves = batch.reset(), []
    for _ in range(steps):
        moves.append(agent.act(step.observation, step.action_mask).tolist())
        step = batch.step(moves[-1])
    return moves, dict(agent.counts)


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (reply_late, {}),
        (lambda prompt: reply_late(prompt), {"concurrency": 3}),
        (reply, {"concurrency": 5}),
        (lambda prompts: tuple(map(reply, prompts)), {"batched": True}),
        (reply_to_all, {"batched": True, "concurrency": 7}),
    ],
)
def test_every_kind_of_function_plays_the_same_games(function, options):
    moves, counts = play(TextAgent(reply, "american"))
    assert counts["fallbacks"] and counts["prompts"] > 3 * ROWS
    assert play(TextAgent(function, "american", **options)) == (moves, counts)


def test_it_works_inside_a_running_event_loop():
    async def cell():
        return play(TextAgent(reply_late, "american"))

    assert asyncio.run(cell()) == play(TextAgent(reply, "american"))


@pytest.mark.parametrize(("concurrency", "most"), [(4, 4), (None, ROWS - 1)])
def test_as_many_calls_wait_at_once_as_the_limit_allows(concurrency, most):
    waiting, sizes = set(), []

    async def model(prompt):
        waiting.add(prompt)
        sizes.append(len(waiting))
        for _ in range(500):
            if len(sizes) == 1 or max(sizes) >= most:
                break
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.01)
        waiting.remove(prompt)
        return "1"

    play(TextAgent(lambda prompt: model(prompt), "american", concurrency=concurrency), steps=1)
    assert max(sizes) == most


def test_a_plain_function_is_called_on_the_callers_thread():
    threads = set()
    play(TextAgent(lambda prompt: threads.add(threading.get_ident()) or "1", "american"), steps=1)
    assert threads == {threading.get_ident()}


def test_retries_are_batched():
    sizes = []

    def model(prompts):
        sizes.append(len(prompts))
        return ["1" if row % 2 else "eh" for row in range(len(prompts))]

    agent = TextAgent(model, "american", batched=True)
    play(agent, steps=1)
    assert sizes == [24, 12, 6]
    outcomes = [exchange.outcome for exchange in agent.take_exchanges()]
    assert [outcomes.count(kind) for kind in ("accepted", "refused", "fallback")] == [21, 18, 3]
    assert agent.take_exchanges() == []


@pytest.mark.parametrize(
    ("function", "batched", "message"),
    [
        (lambda prompts: "1", True, "returned a str for 24 prompts"),
        (lambda prompts: ["1"], True, "returned 1 replies for 24 prompts"),
        (lambda prompts: ["1"] * len(prompts), False, "needs batched=True"),
        (lambda prompts: [{"text": "1"}] * len(prompts), True, "must return text, not a dict"),
    ],
)
def test_a_function_of_the_wrong_kind_is_refused(function, batched, message):
    with pytest.raises(ValueError, match=message):
        play(TextAgent(function, "american", batched=batched))


@pytest.mark.parametrize("concurrency", [1, 8])
@pytest.mark.parametrize("error", [ConnectionError, KeyboardInterrupt])
def test_no_reply_is_asked_for_twice_after_an_error(concurrency, error, tmp_path):
    answered, failures = [], [error]

    def model(prompt):
        if len(answered) >= 40 and failures:
            raise failures.pop()
        answered.append(prompt)
        return reply(prompt)

    def attempt():
        agent = TextAgent(model, "american", concurrency=concurrency)
        agent.keep_replies(tmp_path / "replies.jsonl")
        return play(agent)

    with pytest.raises(error):
        attempt()
    with (tmp_path / "replies.jsonl").open("a") as file:
        file.write('\n{"version": 1, "key": "cut of')
    moves, counts = attempt()
    assert (moves, counts) == play(TextAgent(reply, "american"))
    assert len(answered) == counts["prompts"]


def test_a_repeated_prompt_keeps_each_of_its_replies(tmp_path):
    step, replies = BatchEnv("american", 2, seed=[5, 5]).reset(), ["2", "1"]
    for _ in range(2):
        agent = TextAgent(lambda prompt: replies.pop(), "american")
        agent.keep_replies(tmp_path / "replies.jsonl")
        assert np.array_equal(agent.act(step.observation, step.action_mask), [0, 1])


def test_a_stored_journal_still_answers(tmp_path):
    step = BatchEnv("tiny", 2, seed=[0, 1]).reset()
    agent = TextAgent(lambda prompt: pytest.fail("it asked again"), "tiny")
    agent.keep_replies(shutil.copy(SAMPLES / "replies-v1.jsonl", tmp_path))
    assert agent.act(step.observation, step.action_mask).tolist() == [1, 0]


def never_knows(prompt):
    return "I don't know"


@pytest.mark.parametrize("workers", [None, 2])
def test_results_and_counts_tell_what_the_model_did(workers, tmp_path):
    agent = TextAgent(never_knows, "tiny", retries=1)
    entrants, quietly = {"model": agent, "greedy": "greedy"}, {"progress": False}
    results = tournament(entrants, "tiny", games=40, workers=workers, out=tmp_path, **quietly)
    said = Results.load(tmp_path).transcripts("model")
    assert set(said["reply"]) == {"I don't know"} and said["game"].nunique() > 30
    fallbacks = (said["outcome"] == "fallback").sum()
    counts = {"prompts": len(said), "unreadable": len(said), "illegal": 0, "fallbacks": fallbacks}
    assert agent.counts == counts and len(said) == 2 * fallbacks
    alone = evaluate(agent, "tiny", "greedy", games=8, workers=workers)
    for text in (str(results), results.to_html(), str(alone)):
        assert "100" in text and "fallback" in text


def test_a_resumed_tournament_asks_for_no_reply_again_and_refuses_another_model(tmp_path):
    answered, limit = [], [50]

    def enter(name, **options):
        def model(prompt):
            if len(answered) == limit[0]:
                raise ConnectionError(name)
            answered.append(prompt)
            return reply(prompt)

        entrants = {"model": TextAgent(model, "tiny"), "greedy": "greedy"}
        return tournament(entrants, "tiny", games=64, progress=False, **options)

    with pytest.raises(AgentError, match="small"):
        enter("small", out=tmp_path)
    limit[0] = None
    with pytest.raises(ValueError, match="model"):
        enter("large", out=tmp_path, resume=True)
    resumed = enter("small", out=tmp_path, resume=True)
    assert len(answered) == len(resumed.transcripts("model")) > 50
    assert resumed.games.equals(enter("small").games)


def test_a_model_is_told_by_its_name_wherever_that_is_kept():
    def functions(name):
        config, client = {"model": name}, SimpleNamespace(model=name)

        def by_keyword(prompt, *, model=name):
            return model

        return by_keyword, lambda prompt: config["model"], lambda prompt: client.model

    for small, large, same in zip(*map(functions, ["small", "large", "small"]), strict=True):
        one, other, again = (TextAgent(x, "tiny").identity() for x in (small, large, same))
        assert other != one == again

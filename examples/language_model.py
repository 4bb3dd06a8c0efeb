"""Evaluate a local Hugging Face model on puzzles and in games. It needs the `llm` extra."""

import argparse
from collections import Counter

import numpy as np
import torch
from transformers import pipeline

from rummy_agents.text import TextAgent, puzzles
from rummy_training import evaluate

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", nargs="?", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--puzzles", type=int, default=32)
parser.add_argument("--games", type=int, default=16)
parser.add_argument("--tokens", type=int, default=48, help="the length of the longest reply")
args = parser.parse_args()

model = pipeline("text-generation", args.model, device=0 if torch.cuda.is_available() else "cpu")
model.tokenizer.padding_side = "left"


def reply(prompts: list[str]) -> list[str]:
    chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
    outputs = model(chats, batch_size=16, max_new_tokens=args.tokens, do_sample=False)
    return [output[0]["generated_text"][-1]["content"] for output in outputs]


tasks = list(puzzles(args.puzzles, seed=1, difficulty="easy"))
answers = reply([task.prompt for task in tasks])
rewards = [task.reward(answer) for task, answer in zip(tasks, answers, strict=True)]
print(f"Mean reward on {len(tasks)} easy puzzles: {np.mean(rewards):.3f}")
for reason, count in Counter(reward.reason for reward in rewards).most_common(3):
    print(f"  {count} times: {reason}")

agent = TextAgent(reply, "tiny", batched=True, retries=1)
print(evaluate(agent, "tiny", opponents="random", games=args.games))

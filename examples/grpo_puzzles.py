"""Train a language model on Robbers' puzzles with TRL's GRPO trainer. It needs the `llm` extra."""

import argparse
from typing import Any

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from rummy_agents.text import Puzzle, puzzles

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", nargs="?", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--out", required=True, help="the folder for the trained model")
parser.add_argument("--steps", type=int, default=100)
parser.add_argument("--tokens", type=int, default=48, help="the length of the longest reply")
args = parser.parse_args()


def share_laid(completions: list[Any], table: list[str], hand: list[str], **_: Any) -> list[float]:
    """TRL passes the dataset's columns by name, with one entry for each completion."""
    tasks, replies = map(Puzzle, table, hand), (chat[-1]["content"] for chat in completions)
    return [task.reward(reply) for task, reply in zip(tasks, replies, strict=True)]


rows = [
    {"prompt": [{"role": "user", "content": task.prompt}], "table": task.table, "hand": task.hand}
    for task in puzzles(1000, seed=0, difficulty="easy")
]
config = GRPOConfig(
    output_dir=args.out,
    max_steps=args.steps,
    num_generations=4,
    per_device_train_batch_size=4,
    max_completion_length=args.tokens,
    use_cpu=not torch.cuda.is_available(),
    bf16=torch.cuda.is_available(),
    logging_steps=1,
    save_strategy="no",
    report_to="none",
)
trainer = GRPOTrainer(args.model, share_laid, config, train_dataset=Dataset.from_list(rows))
trainer.train()
trainer.save_model()
rewards = [entry["reward"] for entry in trainer.state.log_history if "reward" in entry]
print(f"Mean reward in each step: {rewards}")

"""Runs one of lm-evaluation-harness's own multiple-choice tasks, and prints its figures as JSON.

    python tests/reference/questions.py HuggingFaceTB/SmolLM2-135M mmlu:data --shots 5 --subject anatomy

After a colon comes a folder with the Hub's layout, in Parquet or JSON Lines, or that of MMLU's authors.
Needs `pip install lm-eval`.
"""

import argparse
import csv
import json
import time
from pathlib import Path

import datasets
import lm_eval
import pyarrow.parquet
import torch
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager

TASK_FOLDERS = {"mmlu": "mmlu/default", "mmlu_continuation": "mmlu/continuation", "hellaswag": "hellaswag"}
TASK_FOLDERS |= {"arc_easy": "arc", "arc_challenge": "arc", "leaderboard_mmlu_pro": "leaderboard/mmlu_pro"}


def read_split(folder, part, split):
    by_authors = folder / split / f"{part}_{split}.csv"
    if by_authors.exists():
        with by_authors.open(newline="", encoding="utf-8") as file:
            return [{"question": q, "choices": rest, "answer": "ABCD".index(key)} for q, *rest, key in csv.reader(file)]
    is_mmlu = (folder / "all").exists()
    for path in (folder / ("all" if is_mmlu else part or "data")).glob(f"{split}*"):
        if path.suffix == ".jsonl":
            return [json.loads(line) for line in path.read_bytes().splitlines()]
        return [row for row in pyarrow.parquet.read_table(path).to_pylist() if not is_mmlu or row["subject"] == part]
    return []


def load_from(folder):
    def load_dataset(path, name=None, **_):
        splits = {split: read_split(folder, name, split) for split in ["test", "validation", "dev", "train"]}
        # The harness opens every split that a task names, even at 0 shots.
        spare = splits["test"] or splits["validation"]
        return datasets.DatasetDict(
            {split: datasets.Dataset.from_list(rows or spare) for split, rows in splits.items()}
        )

    datasets.load_dataset = load_dataset


class TimedHarness(HFLM):
    def loglikelihood(self, requests, disable_tqdm=False):
        started = time.perf_counter()
        answers = super().loglikelihood(requests, disable_tqdm)
        self.seconds = time.perf_counter() - started
        return answers


def run_task(harness, task, shots=None, limit=None, subjects=()):
    names = [task.replace("mmlu", f"mmlu_{subject}") for subject in sorted(subjects)] or [task]
    own_files = Path(lm_eval.__file__).parent / "tasks" / TASK_FOLDERS[task]
    manager = TaskManager(include_path=str(own_files), include_defaults=False)
    output = lm_eval.simple_evaluate(harness, tasks=names, num_fewshot=shots, limit=limit, task_manager=manager)
    samples = [s for name in sorted(output["samples"]) for s in output["samples"][name]]
    figures = {"questions": len(samples)}
    for metric in ["acc", "acc_norm"]:
        figures[metric] = 100 * sum(s.get(metric, s["acc"]) for s in samples) / len(samples)
    return figures | {"log_likelihoods": [round(answer[0], 5) for s in samples for answer in s["filtered_resps"]]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("task")
    for option in ["--shots", "--limit", "--chunk", "--threads", "--batch"]:
        parser.add_argument(option, type=int)
    parser.add_argument("--subject", action="append", default=[])
    parser.add_argument("--dtype", default="float32")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads or torch.get_num_threads())
    task, _, folder = arguments.task.partition(":")
    if folder:
        load_from(Path(folder))
    harness = TimedHarness(
        arguments.model,
        device="cpu",
        dtype=arguments.dtype,
        max_length=arguments.chunk,
        batch_size=arguments.batch or 1,
    )
    figures = run_task(harness, task, arguments.shots, arguments.limit, arguments.subject)
    print(json.dumps({"loop_seconds": harness.seconds} | figures))


if __name__ == "__main__":
    main()

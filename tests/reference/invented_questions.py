"""Writes tests/data/choice: invented rows in each task's layout on the Hub, and what the harness makes of them.

python tests/reference/invented_questions.py
"""

import json
import random
from pathlib import Path

import pyarrow
import pyarrow.parquet
from questions import TimedHarness, load_from, run_task
from tokenizers.processors import TemplateProcessing

DATA = Path(__file__).parents[1] / "data"
HUB = DATA / "choice" / "hub"
WORDS = "fern oven BBC café 中文 None 42 rain ǆem kettle slowly".split()
chance = random.Random(1)

# task, its dataset, shots, limit, context, whether the tokenizer adds BOS
RUNS = [
    ("mmlu", "cais/mmlu", None, None, None, False),
    ("mmlu", "cais/mmlu", 5, 2, None, True),
    ("mmlu", "cais/mmlu", 2, None, 200, True),
    ("mmlu_continuation", "cais/mmlu", 3, None, None, False),
    ("arc_easy", "allenai/ai2_arc", None, None, None, False),
    ("arc_easy", "allenai/ai2_arc", 3, None, None, False),
    ("arc_challenge", "allenai/ai2_arc", 7, 3, None, True),
    ("hellaswag", "Rowan/hellaswag", None, None, None, False),
    ("hellaswag", "Rowan/hellaswag", 5, None, None, False),
    ("leaderboard_mmlu_pro", "TIGER-Lab/MMLU-Pro", None, 5, None, False),
]
SUBJECTS = ["world_religions", "anatomy"]


def phrase(edges=("",)):
    return chance.choice(edges) + " ".join(chance.sample(WORDS, chance.randint(1, 3))) + chance.choice(edges)


def question():
    return phrase(["", " ", "\n", "\u00a0"])


def mmlu(i):
    choices = [phrase(["", " "]) for _ in range(4)]
    return {"question": question(), "subject": SUBJECTS[i % 2], "choices": choices, "answer": chance.randrange(4)}


def arc(i):
    labels = list(["ABCD", "1234", "ABC", "ABCDE"][i % 4])
    choices = {"text": [phrase() for _ in labels], "label": labels}
    return {"id": str(i), "question": question(), "choices": choices, "answerKey": chance.choice(labels)}


def hellaswag(i):
    marks = ["", " ", " [title]", " [step] ", "   ", "[a\nb] ", " [open"]
    row = {"activity_label": phrase(), "ctx_a": phrase(marks), "ctx_b": phrase() if i % 3 else ""}
    return row | {"endings": [phrase(marks) for _ in range(4)], "label": str(chance.randrange(4))}


def mmlu_pro(i):
    options = [phrase() for _ in range([10, 3, 7][i % 3])]
    right = chance.randrange(len(options))
    row = {"question": question(), "options": options, "answer": "ABCDEFGHIJ"[right], "answer_index": right}
    return row | {"category": ["law", "biology"][i % 2]}


def write(folder, make_row, **sizes):
    (HUB / folder).mkdir(parents=True, exist_ok=True)
    for split, size in sizes.items():
        table = pyarrow.Table.from_pylist([make_row(i) for i in range(size)])
        pyarrow.parquet.write_table(table, HUB / folder / f"{split}-00000-of-00001.parquet", store_schema=False)


def main():
    write("cais/mmlu/all", mmlu, test=6, dev=10)
    # Python draws from a long list in one way, and from a short one in another.
    write("allenai/ai2_arc/ARC-Easy", arc, test=6, train=40)
    write("allenai/ai2_arc/ARC-Challenge", arc, test=4, train=40)
    write("Rowan/hellaswag/data", hellaswag, validation=8, train=30)
    write("TIGER-Lab/MMLU-Pro/data", mmlu_pro, test=6, validation=7)
    with (DATA / "choice" / "expected.jsonl").open("w") as out:
        for task, dataset, shots, limit, context, adds_bos in RUNS:
            load_from(HUB / dataset)
            harness = TimedHarness(str(DATA / "models" / "llama"), device="cpu", dtype="float32", max_length=context)
            if adds_bos:
                bos = [("<s>", harness.tokenizer.bos_token_id)]
                harness.tokenizer.backend_tokenizer.post_processor = TemplateProcessing("<s> $A", special_tokens=bos)
            figures = run_task(harness, task, shots, limit, SUBJECTS if dataset == "cais/mmlu" else [])
            given = {"--shots": shots, "--limit": limit, "--chunk": context}
            options = [f"{name}={value}" for name, value in given.items() if value]
            run = {"task": task, "dataset": dataset, "options": options, "adds_bos": adds_bos}
            print(json.dumps(run | figures), file=out)


if __name__ == "__main__":
    main()

"""What the scoring peers share: their command line, compress_eval's default protocol, and their one line of output."""

import argparse
import json
import time
from pathlib import Path

from tokenizers import Tokenizer


def make_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("model", type=Path, help="a Hugging Face folder")
    parser.add_argument("text", type=Path)
    parser.add_argument("--chunk", type=int, default=1024)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--batch", type=int, default=1, help="the windows to score at a time")
    return parser


def read_windows(arguments):
    """Each chunk of the text's tokens, after the prefix token."""
    tokenizer = Tokenizer.from_file(str(arguments.model / "tokenizer.json"))
    tokenizer.encode_special_tokens = True
    ids = tokenizer.encode(arguments.text.read_bytes().decode(), add_special_tokens=False).ids
    prefix = json.loads((arguments.model / "config.json").read_text())["bos_token_id"]
    return [[prefix, *ids[start : start + arguments.chunk]] for start in range(0, len(ids), arguments.chunk)]


def print_result(n_tokens, nats, loop_rate):
    print(n_tokens, nats / n_tokens, loop_rate)


def score_windows(arguments, losses_of, is_shape_fixed):
    """The loop's rate leaves out the first of several batches, in which libraries compile code and lay out weights."""
    windows = read_windows(arguments)
    nats, sizes, times = 0, [], [time.perf_counter()]
    for start in range(0, len(windows), arguments.batch):
        batch = windows[start : start + arguments.batch]
        length = arguments.chunk + 1 if is_shape_fixed else len(batch[0])
        losses = losses_of([window + [0] * (length - len(window)) for window in batch])
        nats += sum(float(losses[i][: len(window) - 1].sum()) for i, window in enumerate(batch))
        sizes.append(sum(len(window) - 1 for window in batch))
        times.append(time.perf_counter())
    first = min(1, len(sizes) - 1)
    print_result(sum(sizes), nats, sum(sizes[first:]) / (times[-1] - times[first]))

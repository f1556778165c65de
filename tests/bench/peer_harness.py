"""Scores a text with lm-evaluation-harness, called below its task layer. Prints what peer_torch.py prints."""

import time

import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from peer_windows import make_parser, print_result


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], required=True)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    harness = HFLM(
        str(arguments.model),
        device="cpu",
        dtype=arguments.dtype,
        softmax_dtype="float32",
        max_length=arguments.chunk,
        batch_size=arguments.batch,
        add_bos_token=False,
    )
    harness.model.config.use_cache = False
    text = arguments.text.read_bytes().decode()
    n_tokens = len(harness.tok_encode(text))
    started = time.perf_counter()
    [log_likelihood] = harness.loglikelihood_rolling([Instance("loglikelihood_rolling", {}, (text,), 0)], True)
    print_result(n_tokens, -log_likelihood, n_tokens / (time.perf_counter() - started))


if __name__ == "__main__":
    main()

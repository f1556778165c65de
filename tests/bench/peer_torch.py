"""Scores a text with transformers on PyTorch. Prints the tokens, their mean loss, and the loop's tokens per second."""

import torch
from peer_windows import make_parser, score_windows
from transformers import AutoModelForCausalLM

VOCABULARY_SLICE = 4096


def log_sum_exp(hidden, rows):
    logits = torch.nn.functional.linear(hidden, rows).float()
    largest = logits.amax(-1, keepdim=True)
    return (logits - largest).exp().sum(-1).log() + largest[:, 0]


class Scorer(torch.nn.Module):
    """Each token's loss, from slices of the logits that stay in cache: the model's own loss holds them all at once."""

    def __init__(self, folder, dtype):
        super().__init__()
        self.model = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype, attn_implementation="sdpa")
        self.log_sum_exp = log_sum_exp
        self.eval()

    def compile_parts(self):
        """Layers share their compiled code, so this starts far sooner than compiling the whole model."""
        body = self.model.base_model
        for layer in body.h if hasattr(body, "h") else body.layers:
            layer.compile(dynamic=False)
        self.log_sum_exp = torch.compile(log_sum_exp, dynamic=False)

    def forward(self, windows):
        """Takes one window, or a matrix of them."""
        inputs, targets = windows[..., :-1], windows[..., 1:]
        hidden = self.model.base_model(inputs.reshape(-1, inputs.shape[-1]), use_cache=False).last_hidden_state
        hidden, table = hidden.flatten(0, 1), self.model.lm_head.weight
        parts = torch.stack([self.log_sum_exp(hidden, rows) for rows in table.split(VOCABULARY_SLICE)])
        return (parts.logsumexp(0) - (hidden.float() * table[targets.flatten()].float()).sum(-1)).view(targets.shape)


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], required=True)
    parser.add_argument("--compile", action="store_true")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    scorer = Scorer(arguments.model, getattr(torch, arguments.dtype))
    if arguments.compile:
        scorer.compile_parts()
    with torch.inference_mode():
        score_windows(arguments, lambda windows: scorer(torch.tensor(windows)), is_shape_fixed=arguments.compile)


if __name__ == "__main__":
    main()

"""Scores a text with transformers in bfloat16 on a card. Prints what peer_torch.py does."""

import torch
from peer_windows import make_parser, score_windows
from transformers import AutoModelForCausalLM


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--compile", action="store_true")
    arguments = parser.parse_args()
    model = AutoModelForCausalLM.from_pretrained(
        arguments.model, dtype=torch.bfloat16, attn_implementation="sdpa", device_map="cuda"
    ).eval()

    def losses_of(windows):
        logits = model(windows[:, :-1], use_cache=False).logits
        targets = windows[:, 1:]
        losses = torch.nn.functional.cross_entropy(logits.flatten(0, 1).float(), targets.flatten(), reduction="none")
        return losses.view(targets.shape)

    score = torch.compile(losses_of, dynamic=False) if arguments.compile else losses_of
    with torch.inference_mode():
        score_windows(arguments, lambda batch: score(torch.tensor(batch, device="cuda")).cpu(), is_shape_fixed=True)


if __name__ == "__main__":
    main()

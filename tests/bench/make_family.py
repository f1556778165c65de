#!/usr/bin/env python3
"""Writes a few layers of a real model's shape with random weights, and their multiply-adds in work.json.

The vocabulary is tiny, so that nearly all the work is the layers'. Recurrences and convolutions are not counted.
"""

import json
import math
import sys
from pathlib import Path

import numpy as np
import torch
import transformers
from make_model import SHAPES, to_bf16, write_tensors

sys.path.append(str(Path(__file__).resolve().parent.parent / "reference"))
import tiny_rwkv

N_TOKENS = 1024
LLAMA = SHAPES["llama-3.2-1b"] | {"num_hidden_layers": 4}
# What they leave out is transformers' default, which is the shape of the model named.
CONFIGS = {
    "Llama-3.2-1B": LLAMA,
    "DeepSeek-V3-dense": {"model_type": "deepseek_v3", "num_hidden_layers": 1},
    "Moonlight-16B-A3B": {
        "model_type": "deepseek_v3", "num_hidden_layers": 2, "first_k_dense_replace": 0, "hidden_size": 2048,
        "num_attention_heads": 16, "num_key_value_heads": 16, "q_lora_rank": None, "moe_intermediate_size": 1408,
        "n_routed_experts": 64, "num_experts_per_tok": 6, "n_shared_experts": 2, "n_group": 1, "topk_group": 1,
    },
    "GLM-5-dense": {"model_type": "glm_moe_dsa", "num_hidden_layers": 1},
    "GLM-4.5-Air": {"model_type": "glm4_moe", "num_hidden_layers": 1, "first_k_dense_replace": 0, "head_dim": 128},
    "Llama-4-Scout": {"model_type": "llama4_text", "num_hidden_layers": 1},
    "Nemotron-H-8B": {"model_type": "nemotron_h", "hybrid_override_pattern": "M-"},
    "Nemotron-3-Nano": {
        "model_type": "nemotron_h", "hybrid_override_pattern": "ME", "hidden_size": 2688, "mamba_num_heads": 64,
        "n_routed_experts": 128, "num_experts_per_tok": 6, "moe_intermediate_size": 1856,
        "moe_shared_expert_intermediate_size": 3712,
    },
    "LFM2-1.2B": {"model_type": "lfm2", "num_hidden_layers": 3, "hidden_size": 2048, "full_attn_idxs": [2]},
    "LFM3-1.7B": {"model_type": "lfm3", "num_hidden_layers": 5},
    "Apertus-8B": {
        "model_type": "apertus", "num_hidden_layers": 1, "num_key_value_heads": 8, "intermediate_size": 21504,
    },
    "ZAYA1-8B": {"model_type": "zaya", "num_hidden_layers": 4},
    "RWKV-7-1.5B": {
        "model_type": "rwkv7", "num_hidden_layers": 4, "hidden_size": 2048, "intermediate_size": 8192, "head_dim": 64,
        "decay_low_rank_dim": 96, "a_low_rank_dim": 96, "v_low_rank_dim": 64, "gate_low_rank_dim": 256,
    },
}  # fmt: skip


def count_work(shapes, config):
    """The multiply-adds for each token, and for each pair of a query and a key with the windows that bound those."""
    per_token = 0
    for name, shape in shapes.items():
        if len(shape) == 3 and "experts" in name:
            per_token += math.prod(shape[1:]) * config.num_experts_per_tok
        elif len(shape) == 2 and "embed" not in name and "indexer" not in name:
            per_token += math.prod(shape)
    pairs = []
    for name, shape in shapes.items():
        if name.endswith(("self_attn.o_proj.weight", "self_attn.out_proj.weight", "mixer.o_proj.weight")):
            head_dim = getattr(config, "qk_head_dim", shape[1] // config.num_attention_heads)
            slides = "sliding" in (getattr(config, "layer_types", None) or ["full"] * 99)[int(name.split(".")[2])]
            window = config.sliding_window if slides else getattr(config, "index_topk", None)
            pairs.append({"each": config.num_attention_heads * head_dim + shape[1], "window": window})
    return {"per_token": per_token, "pairs": pairs}


def balance_routers(path):
    """Random biases would send most tokens to a few experts, or to ZAYA1's last, which does no work."""
    with open(path, "r+b") as file:
        length = int.from_bytes(file.read(8), "little")
        for name, entry in json.loads(file.read(length)).items():
            if name.endswith(("e_score_correction_bias", "balancing_biases")):
                bias = np.zeros(entry["shape"])
                bias[-1] -= name.endswith("balancing_biases")
                file.seek(8 + length + entry["data_offsets"][0])
                file.write(to_bf16(bias))


def main():
    settings = CONFIGS[sys.argv[1]] | {"vocab_size": N_TOKENS, "tie_word_embeddings": False, "pad_token_id": 0}
    settings |= {"bos_token_id": 0, "eos_token_id": 0}
    with torch.device("meta"):
        if settings["model_type"] == "rwkv7":
            config, weights = None, tiny_rwkv.make_weights(settings)[0]
        else:
            config = transformers.AutoConfig.for_model(**settings)
            weights = transformers.AutoModelForCausalLM.from_config(config).state_dict()
    shapes = {name: tuple(value.shape) for name, value in weights.items()}
    folder = Path(sys.argv[2])
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(settings))
    (folder / "work.json").write_text(json.dumps(count_work(shapes, config)))
    write_tensors(folder / "model.safetensors", shapes.items(), unit_gain=1, seed=0)
    balance_routers(folder / "model.safetensors")


if __name__ == "__main__":
    main()

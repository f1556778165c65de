"""Writes tests/data/weights/models: a tiny Qwen2 in each layout of packed integers, with the loss in nats that
transformers gives the dequantized weights. weight_formats.py checks the layouts themselves against their packages.

Made with transformers 5.27 and compressed-tensors 0.21.
"""

import json
from pathlib import Path

import torch
from compressed_tensors.compressors.pack_quantized.helpers import pack_to_int32
from safetensors.torch import save_file
from tokenizers import Tokenizer
from transformers import Qwen2Config, Qwen2ForCausalLM

DATA = Path(__file__).resolve().parents[1] / "data"
TEXT = "The quick brown fox jumps over the lazy dog."
GROUP = 32
UNQUANTIZED = "model.layers.0.self_attn.k_proj"


def pack(codes, bits, dim=1):
    return pack_to_int32((codes - 2 ** (bits - 1)).to(torch.int8), bits, dim)


def quantize(weight, bits, groups, is_symmetric=False):
    """Rounds weight in place, to the nearest level. Returns the codes, zero points and scales."""
    columns = [weight[:, groups == group] for group in groups.unique()]
    scales = (torch.stack([c.abs().amax(1) for c in columns], 1) / 2 ** (bits - 1)).half()
    zeros = 2 ** (bits - 1) + (0 if is_symmetric else 1) * torch.randint(-1, 2, scales.shape)
    codes = (weight / scales[:, groups] + zeros[:, groups]).round().clamp(0, 2**bits - 1)
    weight.copy_((codes - zeros[:, groups]) * scales[:, groups].float())
    return codes, zeros, scales


def gptq(name, weight):
    """Act-order, more bits for one module, and a bias whether or not the model has one."""
    bits, groups = 8 if "down_proj" in name else 4, torch.randperm(weight.shape[1]) // GROUP
    codes, zeros, scales = quantize(weight, bits, groups)
    parts = {"qweight": pack(codes, bits).T, "qzeros": pack(zeros.T - 1, bits), "scales": scales.T}
    return parts | {"g_idx": groups.int(), "bias": torch.zeros(len(weight)).half()}


def awq(_, weight):
    codes, zeros, scales = quantize(weight, 4, torch.arange(weight.shape[1]) // GROUP)
    order = torch.arange(len(weight)).reshape(-1, 8)[:, [0, 2, 4, 6, 1, 3, 5, 7]].flatten()
    return {"qweight": pack(codes[order].T, 4), "qzeros": pack(zeros[order].T, 4), "scales": scales.T}


def packed(_, weight):
    """96 columns are a group of 64 and a short one, which the shapes alone would take for two of 48."""
    codes, zeros, scales = quantize(weight, 4, torch.arange(weight.shape[1]) // 64)
    parts = {"weight_packed": pack(codes, 4), "weight_zero_point": pack(zeros, 4, dim=0)}
    return parts | {"weight_scale": scales, "weight_shape": torch.tensor(weight.shape)}


def int8(_, weight):
    codes, zeros, scales = quantize(weight, 8, torch.zeros(weight.shape[1], dtype=torch.long), is_symmetric=True)
    return {"weight": (codes - 128).char(), "weight_zero_point": (zeros - 128).char(), "weight_scale": scales}


def compressed(layout, **weights):
    groups = {"group_0": {"targets": ["Linear"], "weights": {"type": "int", "block_structure": None, **weights}}}
    return {"quant_method": "compressed-tensors", "format": layout, "config_groups": groups, "ignore": [UNQUANTIZED]}


OVERRIDES = {"+:.*down_proj": {"bits": 8}, f"-:{UNQUANTIZED}": {}}
SETTINGS = {
    gptq: {"quant_method": "gptq", "bits": 4, "group_size": GROUP, "desc_act": True, "dynamic": OVERRIDES},
    awq: {"quant_method": "awq", "bits": 4, "group_size": GROUP, "modules_to_not_convert": [UNQUANTIZED]},
    packed: compressed("pack-quantized", num_bits=4, strategy="group", group_size=64, symmetric=False),
    int8: compressed("int-quantized", num_bits=8, strategy="channel", group_size=None, symmetric=True),
}


@torch.no_grad()
def write_model(method, tokenizer):
    sizes = {"hidden_size": 32, "intermediate_size": 96, "num_attention_heads": 2, "num_key_value_heads": 2}
    config = Qwen2Config(vocab_size=269, num_hidden_layers=1, tie_word_embeddings=True, initializer_range=0.3, **sizes)
    model = Qwen2ForCausalLM(config).eval()
    tensors = {name: value.copy_(value.half()).half() for name, value in model.named_parameters()}
    for name, module in model.named_modules():
        if name.endswith("_proj") and name != UNQUANTIZED:
            del tensors[f"{name}.weight"]
            tensors |= {f"{name}.{key}": part.contiguous() for key, part in method(name, module.weight).items()}
    folder = DATA / "weights/models" / method.__name__
    folder.mkdir(parents=True, exist_ok=True)
    save_file(tensors, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config.to_dict() | {"quantization_config": SETTINGS[method]}) + "\n")
    ids = torch.tensor([[1, *tokenizer.encode(TEXT, add_special_tokens=False).ids]])
    return float(model(ids, labels=ids).loss) * (ids.shape[1] - 1)


def main():
    torch.manual_seed(1)
    tokenizer = Tokenizer.from_file(str(DATA / "models/llama/tokenizer.json"))
    nats = {method.__name__: write_model(method, tokenizer) for method in SETTINGS}
    (DATA / "weights/models/nats.json").write_text(json.dumps({"text": TEXT, "nats": nats}, indent=1) + "\n")


if __name__ == "__main__":
    main()

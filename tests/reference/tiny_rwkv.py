"""RWKV-7 for tiny_models.py: weights under flash-linear-attention's names, run by its author's `rwkv` package."""

import functools
import os
from unittest import mock

import torch
from safetensors.torch import load_file

LOW_RANKS = {"w": "decay_low_rank_dim", "a": "a_low_rank_dim", "v": "v_low_rank_dim", "g": "gate_low_rank_dim"}
# In order, from flash-linear-attention's names to the author's.
RENAMINGS = [
    ("model.layers.", "blocks."), ("model.embeddings", "emb"), ("model.norm", "ln_out"), ("lm_head", "head"),
    ("pre_norm", "ln0"), ("attn_norm", "ln1"), ("ffn_norm", "ln2"), ("g_norm", "ln_x"), ("attn.", "att."),
    ("r_proj", "receptance"), ("k_proj", "key"), ("v_proj", "value"), ("o_proj", "output"),
    ("_lora.lora.0.weight", "1"), ("_lora.lora.2.weight", "2"), ("_lora.lora.2.bias", "0"),
]  # fmt: skip


def matrix(n_out, n_in):
    return 1.3 * torch.randn(n_out, n_in) / n_in**0.5


def norm(name, dim):
    return {f"{name}.weight": 1 + 0.3 * torch.randn(dim), f"{name}.bias": 0.3 * torch.randn(dim)}


def make_layer(config, is_first):
    dim, width = config["hidden_size"], config["intermediate_size"]
    weights = norm("attn_norm", dim) | norm("ffn_norm", dim) | norm("attn.g_norm", dim)
    weights |= norm("pre_norm", dim) if is_first else {}
    weights |= {f"attn.x_{letter}": torch.rand(1, 1, dim) for letter in "rwkvag"}
    weights |= {f"attn.{letter}_proj.weight": matrix(dim, dim) for letter in "rkvo"}
    weights |= {"attn.k_k": torch.randn(dim), "attn.k_a": torch.rand(dim), "ffn.x_k": torch.rand(dim)}
    weights |= {"ffn.key.weight": matrix(width, dim), "ffn.value.weight": matrix(dim, width)}
    weights["attn.r_k"] = matrix(dim // config["head_dim"], config["head_dim"])
    for letter in "wag" if is_first else "wagv":
        name, rank = f"attn.{letter}_lora.lora", config[LOW_RANKS[letter]]
        weights |= {f"{name}.0.weight": matrix(rank, dim), f"{name}.2.weight": matrix(dim, rank)}
        weights |= {} if letter == "g" else {f"{name}.2.bias": torch.randn(dim) - 2 * (letter == "w")}
    return weights


def make_weights(config):
    shape = config["vocab_size"], config["hidden_size"]
    weights = {"model.embeddings.weight": 0.4 * torch.randn(shape), "lm_head.weight": matrix(*shape)}
    weights |= norm("model.norm", shape[1])
    for i in range(config["num_hidden_layers"]):
        weights |= {f"model.layers.{i}.{name}": value for name, value in make_layer(config, i == 0).items()}
    weights = {name: value.to(torch.bfloat16) for name, value in weights.items()}
    return weights, weights


def load(scratch, config):
    os.environ.update(RWKV_V7_ON="1", RWKV_JIT_ON="0")
    # The package would compile itself with TorchScript, which PyTorch no longer has.
    plain = {"ScriptModule": torch.nn.Module, "script_method": lambda f: f, "script": lambda f: f}
    with mock.patch.multiple(torch.jit, create=True, **plain):
        from rwkv.model import RWKV

    weights = {}
    for name, value in load_file(scratch / "model.safetensors").items():
        renamed = functools.reduce(lambda text, pair: text.replace(*pair), RENAMINGS, name)
        weights[renamed] = value.T.contiguous() if "_lora" in name and value.dim() == 2 else value
    torch.save(weights, scratch / "model.pth")
    layer_norm = functools.partial(torch.nn.functional.layer_norm, eps=config["norm_eps"])

    @mock.patch("torch.nn.functional.layer_norm", layer_norm)
    def logits_of(tokens):
        return RWKV(str(scratch / "model"), "cpu fp32").forward(tokens.tolist(), None, full_output=True)[0]

    return {"full_config": config, "n_parameters": sum(value.numel() for value in weights.values())}, logits_of

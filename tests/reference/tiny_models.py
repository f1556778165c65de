"""Makes tests/data/models: a tiny seeded model of each family, its GGUF, and transformers' nats for them.

Usage: tiny_models.py LLAMA_CPP_CHECKOUT [NAME...]
The GGUFs come from llama.cpp's own converter, so that its conventions are not ours to get wrong twice.
"""

import copy
import json
import re
import shutil
import sys
import tempfile
import zlib
from pathlib import Path
from unittest import mock

import tiny_rwkv
import tokenizers
import torch
import transformers
from safetensors.torch import load_file, save_file
from tiny_model_configs import MODELS, N_TOKENS
from transformers.integrations.mxfp4 import convert_moe_packed_tensors

DATA = Path(__file__).resolve().parent.parent / "data"
WINDOWS = [531, 49]  # Past position 500, and within LongRoPE's short context.
MERGES = [("Ġ", "t"), ("h", "e"), ("Ġt", "he"), ("e", "r"), ("i", "n"), ("Ġ", "a")]
ZERO_CENTRED_NORMS = re.compile(r"Gemma[23]?RMSNorm|Qwen3_5(Moe)?RMSNorm|.*CenteredRMSNorm")
CHOICE_BIASES = ("e_score_correction_bias", "balancing_biases")
TOKENS = torch.randint(N_TOKENS - 2, (max(WINDOWS),), generator=torch.Generator().manual_seed(0))


def write_json(path, value, **options):
    path.write_text(json.dumps(value, ensure_ascii=False, **options) + "\n")


def write_tokenizer(folder):
    pieces = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet()) + ["".join(pair) for pair in MERGES]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({piece: i for i, piece in enumerate(pieces)}, MERGES))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    tokenizer.add_special_tokens(["<s>", "</s>"])
    assert tokenizer.get_vocab_size() == N_TOKENS
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "bos_token": "<s>", "eos_token": "</s>"}
    write_json(folder / "tokenizer_config.json", config)


def model_class(config):
    return getattr(transformers, config.architectures[0])


def random_like(module, name, value):
    """Large enough that attention is sharp and every gain and bias counts."""
    noise = torch.randn(value.shape)
    kind = type(module).__name__
    if name in CHOICE_BIASES:
        return 0.1 * noise
    if name.endswith("bias") or ZERO_CENTRED_NORMS.fullmatch(kind):
        return 0.3 * noise
    if value.dim() == 1:
        return noise - 1 if name == "A_log" else 1 + 0.3 * noise
    if "Embedding" in kind:
        return 0.4 * noise
    n_in = value.shape[-2] if kind in ("Conv1D", "GptOssExperts", "Llama4TextExperts") else value.shape[-1]
    n_in *= value.shape[-2] if kind == "Conv1d" else 1
    return noise * (3 if kind == "GptOssExperts" and name == "gate_up_proj" else 1.3) / n_in**0.5


def randomize(model):
    for module in model.modules():
        for name, value in [*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)]:
            if isinstance(value, torch.nn.Parameter) or name in ("layer_scalar", *CHOICE_BIASES):
                value.copy_(random_like(module, name, value))
    # Dozens of narrow layers at full strength are chaotic: float32's last bit would decide the result.
    if model.config.get_text_config().num_hidden_layers > 10:
        for name, value in model.named_parameters():
            if "post_" in name:
                value.copy_(0.15 * (1 + value) - 1)


def with_prediction_layer(weights):
    """Published Qwen3.5 checkpoints carry a layer for drafting tokens, which transformers skips."""
    layer = {name.partition(".layers.1.")[2]: value for name, value in weights.items() if ".layers.1." in name}
    dim = len(layer["input_layernorm.weight"])
    extra = {f"mtp.layers.0.{name}": value.clone() for name, value in layer.items()}
    extra["mtp.fc.weight"] = torch.ones(dim, 2 * dim, dtype=torch.bfloat16)
    for name in ("norm", "pre_fc_norm_embedding", "pre_fc_norm_hidden"):
        extra[f"mtp.{name}.weight"] = torch.ones(dim, dtype=torch.bfloat16)
    return weights | extra


def with_following_layer(weights, n_layers):
    """DeepSeek and GLM store theirs as one more layer."""
    last, following = f"model.layers.{n_layers - 1}.", f"model.layers.{n_layers}."
    extra = {name.replace(last, following): value.clone() for name, value in weights.items() if name.startswith(last)}
    dim = len(weights["model.norm.weight"])
    extra[following + "eh_proj.weight"] = torch.ones(dim, 2 * dim, dtype=torch.bfloat16)
    return weights | extra


def with_mxfp4_experts(weights):
    """Returns the weights with random MXFP4 experts, and the same as transformers decodes them."""
    packed, decoded = dict(weights), dict(weights)
    for name in [name for name in weights if name.endswith(("experts.gate_up_proj", "experts.down_proj"))]:
        n_experts, n_in, n_out = packed.pop(name).shape
        blocks = torch.randint(256, (n_experts, n_out, n_in // 32, 16), dtype=torch.uint8)
        scales = torch.randint(122, 125, blocks.shape[:-1], dtype=torch.uint8)
        packed |= {f"{name}_blocks": blocks, f"{name}_scales": scales}
        decoded[name] = convert_moe_packed_tensors(blocks, scales).contiguous()
    return packed, decoded


def make_weights(tiny, scratch):
    """Returns the weights to commit, and those for transformers to score."""
    write_json(scratch / "config.json", tiny.config)
    config = transformers.AutoConfig.from_pretrained(scratch)
    model = model_class(config)(config)
    randomize(model)
    model.to(torch.bfloat16).save_pretrained(scratch, save_original_format=not tiny.new_names)
    weights = {name: value.clone() for name, value in load_file(scratch / "model.safetensors").items()}
    if tiny.mxfp4:
        return with_mxfp4_experts(weights)
    if tiny.config.get("num_nextn_predict_layers"):
        return with_following_layer(weights, config.num_hidden_layers), weights
    return with_prediction_layer(weights) if config.model_type.startswith("qwen3_5") else weights, weights


def count_text_parameters(model):
    text_model = torch.nn.ModuleList([model.get_decoder(), model.get_output_embeddings()])
    n_layer_scales = sum(name.endswith("layer_scalar") for name, _ in text_model.named_buffers())
    return sum(value.numel() for value in text_model.parameters()) + n_layer_scales


def load(scratch, config):
    """Returns the model's size and its config as transformers 5 saves it, with every default; and the model."""
    if config["model_type"] == "ministral":
        config = config | {"architectures": ["MinistralForCausalLM"]}
    write_json(scratch / "config.json", config)
    config = transformers.AutoConfig.from_pretrained(scratch)
    model, loading = model_class(config).from_pretrained(
        scratch,
        dtype=torch.float32,
        attn_implementation="eager",
        experts_implementation="eager",
        output_loading_info=True,
    )
    assert not any(loading.values()), loading
    case = {"full_config": json.loads(config.to_json_string()), "n_parameters": count_text_parameters(model)}
    return case, lambda tokens: model(input_ids=tokens[None], use_cache=False).logits[0]


def score(logits_of, windows=WINDOWS):
    losses = [
        torch.nn.functional.cross_entropy(logits_of(TOKENS[: n - 1]), TOKENS[1:n], reduction="none") for n in windows
    ]
    return torch.cat(losses)


def overlaid(under, over):
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: overlaid(under.get(key), value) for key, value in over.items()}
    return under if over is None else over


def convert(folder, tiny):
    import gguf
    from conversion import ModelBase, ModelType, get_model_architecture, get_model_class

    # The converter expects some old spellings, which transformers 5 drops as it fills in the defaults.
    stated = json.loads((folder / "config.json").read_text())
    # Nemotron-H's defaults would give every model experts, and transformers lacks RWKV-7.
    is_bare = tiny.config["model_type"] in ("nemotron_h", "rwkv7")
    settings = stated if is_bare else overlaid(ModelBase.load_hparams(folder, False), stated)
    converter = get_model_class(get_model_architecture(settings, ModelType.TEXT))
    # Only the vocabulary is ours: the converter expects each family's real one.
    transformers.AutoTokenizer.from_pretrained = transformers.PreTrainedTokenizerFast.from_pretrained
    for each in (converter, getattr(converter, "Ministral3Model", converter)):
        each.get_vocab_base_pre = lambda self, tokenizer: "gpt-2"
        each.set_vocab = lambda self: self._set_vocab_gpt2()
    options = {"hparams": settings, "eager": True, "fuse_gate_up_exps": tiny.fused_gguf_experts}
    with mock.patch.object(ModelBase, "load_hparams", lambda *_, **__: copy.deepcopy(settings)):
        converter(folder, gguf.LlamaFileType.MOSTLY_BF16, folder.with_suffix(".gguf"), **options).write()


def make(name, tiny, scratch):
    torch.manual_seed(zlib.crc32(name.encode()))
    is_rwkv = tiny.config["model_type"] == "rwkv7"
    weights, reference_weights = tiny_rwkv.make_weights(tiny.config) if is_rwkv else make_weights(tiny, scratch)
    save_file(reference_weights, scratch / "model.safetensors", {"format": "pt"})
    cases, base = [], None
    for variant, changes in ({"": {}} | tiny.variants).items():
        case, logits_of = (tiny_rwkv.load if is_rwkv else load)(scratch, tiny.config | changes)
        nats = score(logits_of)
        base = nats if base is None else base
        assert not variant or (nats - base).abs().max() > 0.02, f"{name}'s {variant} changes nothing"
        nats = [round(value, 5) for value in nats.tolist()]
        cases.append(case | {"changes": changes, "is_gguf": variant == tiny.gguf, "nats": nats})
    write_json(DATA / "model_nats" / f"{name}.json", cases, separators=(",", ":"))

    folder = DATA / "models" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    quantization = {"quantization_config": {"quant_method": "mxfp4"}} if tiny.mxfp4 else {}
    write_json(folder / "config.json", tiny.config | quantization, indent=2)
    write_tokenizer(folder)
    if tiny.gguf is not None:
        convert(folder, tiny)
    print(f"{name}: nats {base.mean():.2f} +- {base.std():.2f}", flush=True)


def write_defaults():
    types = {tiny.config.get("text_config", tiny.config)["model_type"] for tiny in MODELS.values()} | {"ministral"}
    configs = {name: transformers.AutoConfig.for_model(name) for name in sorted(types - {"rwkv7", "kimi_k2"})}
    defaults = {name: json.loads(config.to_json_string(use_diff=False)) for name, config in configs.items()}
    write_json(DATA / "model_defaults.json", defaults, separators=(",", ":"))


def main():
    checkout, *names = sys.argv[1:]
    sys.path[:0] = [checkout, f"{checkout}/gguf-py"]
    transformers.logging.disable_progress_bar()
    (DATA / "model_nats").mkdir(parents=True, exist_ok=True)
    write_json(DATA / "model_tokens.json", {"windows": WINDOWS, "tokens": TOKENS.tolist()}, separators=(",", ":"))
    write_defaults()
    for name in names or MODELS:
        with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
            make(name, MODELS[name], Path(scratch))


if __name__ == "__main__":
    main()

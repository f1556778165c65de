"""Makes tests/data/adapters: seeded adapters of the tiny models as peft saves them, and peft's nats for them."""

import json
import shutil
import zlib

import peft
import torch
import transformers
from tiny_models import DATA, score, write_json

# Each has its base and its settings.
ADAPTERS = {
    "plain": ("qwen2", {"target_modules": "all-linear"}),
    "stabilized": (
        "glm4",
        {
            "target_modules": ["q_proj", "k_proj", "gate_up_proj"],
            "use_rslora": True,
            "rank_pattern": {"k_proj": 1},
            "alpha_pattern": {"^model.layers.1.self_attn.q_proj": 1, "k_proj": 9},
        },
    ),
    "transposed": ("gpt2", {"target_modules": ["c_attn", "c_proj"], "fan_in_fan_out": True, "bias": "all"}),
    "latent": ("deepseek_v3", {"target_modules": ["q_b_proj", "kv_a_proj_with_mqa", "kv_b_proj"]}),
    "embedding": ("gemma2", {"target_modules": ["embed_tokens", "v_proj"]}),
    "head": ("gemma2", {"target_modules": ["lm_head"]}),
    "saved": ("gemma2", {"target_modules": ["v_proj"], "modules_to_save": ["embed_tokens", "norm"]}),
    "wrapped": ("mistral3", {"target_modules": ["q_proj", "down_proj"]}),
    "wide": ("llama", {"target_modules": ["down_proj"]}),
}


def load_base(name):
    folder = DATA / "models" / name
    architecture = json.loads((folder / "config.json").read_text())["architectures"][0]
    options = {"dtype": torch.float32, "attn_implementation": "eager", "experts_implementation": "eager"}
    return getattr(transformers, architecture).from_pretrained(folder, **options)


def make(name, base, settings):
    torch.manual_seed(zlib.crc32(name.encode()))
    config = peft.LoraConfig(r=3, lora_alpha=5, task_type="CAUSAL_LM", **settings)
    model = peft.get_peft_model(load_base(base), config)
    for value in model.parameters():
        if value.requires_grad:
            value += 0.1 * torch.randn(value.shape)
    model.peft_config["default"].base_model_name_or_path = f"tests/data/models/{base}"
    folder = DATA / "adapters" / name
    shutil.rmtree(folder, ignore_errors=True)
    model.save_pretrained(folder, save_embedding_layers=name == "head")
    (folder / "README.md").unlink()

    model = peft.PeftModel.from_pretrained(load_base(base), folder).eval()
    nats = score(lambda tokens: model(input_ids=tokens[None], use_cache=False).logits[0], [49])
    with model.disable_adapter():
        base_nats = score(lambda tokens: model(input_ids=tokens[None], use_cache=False).logits[0], [49])
    assert (nats - base_nats).abs().max() > 0.02, f"{name} changes nothing"
    return [round(value, 5) for value in nats.tolist()]


if __name__ == "__main__":
    with torch.no_grad():
        nats = {name: make(name, *each) for name, each in ADAPTERS.items()}
    write_json(DATA / "adapter_nats.json", nats, separators=(",", ":"))

#!/usr/bin/env python3
"""Writes four layers of Llama-3.2-1B's shape with random weights in one format, as a folder or, for IQ types, a GGUF.

The vocabulary is tiny, so that nearly all the work is on matrices in that format.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from make_model import SHAPES, model_shapes, write_weights
from safetensors.numpy import save_file

CONFIG = SHAPES["llama-3.2-1b"] | {"num_hidden_layers": 4, "vocab_size": 1024, "bos_token_id": 0, "eos_token_id": 0}
GROUP = 128
SETTINGS = {
    "GPTQ": {"quant_method": "gptq"},
    "GPTQ-act-order": {"quant_method": "gptq"},
    "GPTQ-8-bit": {"quant_method": "gptq"},
    "AWQ": {"quant_method": "awq"},
    "INT4": {"quant_method": "compressed-tensors", "format": "pack-quantized"},
    "F64": {},
}
RANDOM = np.random.default_rng(0)


def random_words(*shape):
    return RANDOM.integers(-(2**31), 2**31, shape, np.int32)


def stored_matrix(name, n_out, n_in):
    if name == "F64":
        return {"weight": np.resize(RANDOM.normal(0, 0.02, 65521), (n_out, n_in))}
    per_word = 4 if name == "GPTQ-8-bit" else 8
    scales = np.full((n_in // GROUP, n_out), 0.003 if per_word == 8 else 0.0002, np.float16)
    if name == "INT4":
        words = random_words(n_out, n_in // per_word)
        return {"weight_packed": words, "weight_scale": scales.T.copy(), "weight_shape": np.int64([n_out, n_in])}
    parts = {"scales": scales, "qzeros": random_words(n_in // GROUP, n_out // per_word)}
    if name == "AWQ":
        return parts | {"qweight": random_words(n_in, n_out // per_word)}
    columns = RANDOM.permutation(n_in) if name == "GPTQ-act-order" else np.arange(n_in)
    return parts | {"qweight": random_words(n_in // per_word, n_out), "g_idx": np.int32(columns // GROUP)}


def plain(shape):
    return np.float32(RANDOM.normal(len(shape) == 1, 0.02, shape))


def write_folder(folder, name):
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(CONFIG | {"quantization_config": SETTINGS.get(name)}))
    if name == "BF16":
        write_weights(folder / "model.safetensors", CONFIG, 0)
        return
    tensors = {}
    for matrix, shape in model_shapes(CONFIG):
        parts = stored_matrix(name, *shape) if matrix.endswith("_proj") else {"weight": plain(shape)}
        tensors |= {f"{matrix}.{key}": value for key, value in parts.items()}
    save_file(tensors, folder / "model.safetensors")


def random_blocks(kind, n_out, n_in):
    """Each block's 16-bit scale is 2^-12. IQ1_M keeps it in the top nibbles of its last four words."""
    n_values, n_bytes = gguf.GGML_QUANT_SIZES[kind]
    blocks = RANDOM.integers(0, 256, (n_out, n_in // n_values, n_bytes), np.uint8)
    if kind.name == "IQ1_M":
        blocks[..., 49::2] = blocks[..., 49::2] & 15 | np.uint8([0, 0, 0xC0, 0])
    else:
        blocks[..., :2] = 0, 0x0C
    return blocks.reshape(n_out, -1)


def write_gguf(path, kind):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(CONFIG["num_hidden_layers"])
    writer.add_context_length(CONFIG["max_position_embeddings"])
    writer.add_embedding_length(CONFIG["hidden_size"])
    writer.add_feed_forward_length(CONFIG["intermediate_size"])
    writer.add_head_count(CONFIG["num_attention_heads"])
    writer.add_head_count_kv(CONFIG["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(CONFIG["rms_norm_eps"])
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, CONFIG["num_hidden_layers"])
    for matrix, shape in model_shapes(CONFIG):
        if matrix.endswith("_proj"):
            writer.add_tensor(names.get_name(matrix) + ".weight", random_blocks(kind, *shape), raw_dtype=kind)
        else:
            writer.add_tensor(names.get_name(matrix) + ".weight", plain(shape))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    _, name, path = sys.argv
    if name.startswith("IQ"):
        write_gguf(path, gguf.GGMLQuantizationType[name])
    else:
        write_folder(Path(path), name)

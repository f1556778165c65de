"""Writes tests/data/weights: small files in each weight format, with the values that the format's own code decodes.

    python tests/reference/weight_formats.py PATH/TO/libggml-base.so [FUNCTION...]

Beside each tensor X, a file holds expected.X in float32. Made with gguf 0.19, ggml 0.18, transformers 5.27,
compressed-tensors 0.21, bitsandbytes 0.51, gptqmodel 7.7, autoawq 0.2.9 and nvidia-modelopt 0.49.
"""

import ctypes
import hashlib
import json
import pathlib
import struct
import sys

import gguf
import numpy as np
import torch
from compressed_tensors.compressors import BaseCompressor
from compressed_tensors.quantization import QuantizationArgs, QuantizationScheme
from compressed_tensors.quantization.lifecycle.forward import dequantize
from safetensors.torch import save_file
from transformers.integrations.finegrained_fp8 import Fp8Dequantize
from transformers.integrations.mxfp4 import convert_moe_packed_tensors

FOLDER = pathlib.Path(__file__).parent.parent / "data" / "weights"
GGML = ctypes.CDLL(sys.argv[1])
RANDOM = np.random.default_rng(1)
TYPE = gguf.GGMLQuantizationType
IN_PACKAGE = "Q4_0 Q4_1 Q5_0 Q5_1 Q8_0 Q2_K Q3_K Q4_K Q5_K Q6_K IQ4_NL IQ4_XS TQ1_0 TQ2_0 MXFP4 NVFP4".split()
CODEBOOKS = "IQ1_S IQ1_M IQ2_XXS IQ2_XS IQ2_S IQ3_XXS IQ3_S".split()
# The gguf package cannot decode these. Name: (number, values in a block, bytes in a block).
IN_GGML_ONLY = {"Q1_0": (41, 128, 18), "Q2_0": (42, 64, 18)}


def ggml_decode(name, blocks, n_values):
    out = np.empty(n_values, np.float32)
    function = getattr(GGML, "dequantize_row_" + name.lower().replace("_k", "_K"))
    function(ctypes.c_char_p(blocks.tobytes()), out.ctypes.data_as(ctypes.c_void_p), ctypes.c_int64(n_values))
    return out


def random_blocks(name, block_values, block_bytes, n_blocks):
    """Random bytes reach every bit of a layout, which quantized weights need not."""
    while True:
        blocks = RANDOM.integers(0, 256, (n_blocks, block_bytes), np.uint8)
        if name == "NVFP4":
            blocks[:, :4] %= 127  # Its scales have no sign.
        values = ggml_decode(name, blocks, n_blocks * block_values)
        if np.abs(values).max() < 1e30:
            return blocks, values


def write_gguf(name, tensors):
    """By hand, since the package's writer knows neither Q2_0 nor PQ2_0. A tensor is (name, shape, type, array)."""
    header, data = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), 0), b""
    for tensor, shape, number, array in tensors:
        header += struct.pack("<Q", len(tensor)) + tensor.encode()
        header += struct.pack(f"<I{len(shape)}QIQ", len(shape), *reversed(shape), number, len(data))
        data += array.tobytes() + bytes(-array.nbytes % 32)
    (FOLDER / name).write_bytes(header + bytes(-len(header) % 32) + data)


def with_expected(name, shape, number, blocks, values):
    return [(name, shape, number, blocks), ("expected." + name, shape, TYPE.F32, values.astype(np.float32))]


def gguf_types():
    tensors = []
    for name, (number, size, n_bytes) in (
        {n: (TYPE[n], *gguf.GGML_QUANT_SIZES[TYPE[n]]) for n in IN_PACKAGE} | IN_GGML_ONLY
    ).items():
        blocks, values = random_blocks(name, size, n_bytes, 4)
        if name in IN_PACKAGE:
            assert np.array_equal(values, gguf.dequantize(blocks, number).ravel()), name
        tensors += with_expected(name, (2, 2 * size), number, blocks, values)

    halves = np.concatenate([RANDOM.integers(0, 0x7C00, 64), [0, 1, 0x3FF, 0x400, 0x7BFF, 0x7C00]]).astype(np.uint16)
    halves = np.stack([halves, halves | 0x8000])
    for name in "F16", "BF16":
        values = gguf.dequantize(halves.view(np.uint8), TYPE[name])
        tensors += with_expected(name, halves.shape, TYPE[name], halves, values)

    blocks, values = random_blocks("NVFP4", 64, 36, 4)
    scales = np.float32([0.5, 0.25])
    tensors += with_expected("experts.weight", (2, 2, 64), TYPE.NVFP4, blocks, values * scales.repeat(128))
    tensors += [("experts.scale", (2,), TYPE.F32, scales), ("experts.input_scale", (2,), TYPE.F32, scales)]
    write_gguf("types.gguf", tensors)


def prism_types():
    """A PQ2_0 block is two Q2_0 blocks that share their scale."""
    blocks, _ = random_blocks("Q2_0", 64, 18, 32)
    blocks[1::2, :2] = blocks[::2, :2]
    values = ggml_decode("Q2_0", blocks, 32 * 64)
    joined = np.hstack([blocks[::2], blocks[1::2, 2:]])
    small = with_expected("as_142", (1, 128), 142, joined[:1], values[:128])
    write_gguf("pq2_0.gguf", with_expected("as_42", (4, 512), 42, joined, values) + small)


def write_with_package(name, tensors, settings=(), architecture="llama", **options):
    writer = gguf.GGUFWriter(FOLDER / name, architecture, **options)
    for method, *arguments in settings:
        getattr(writer, "add_" + method)(*arguments)
    for tensor, array, number in tensors:
        writer.add_tensor(tensor, array, raw_dtype=number)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def gguf_containers():
    plain = [
        (prefix + n, np.full((2, 3), i, np.float32), None) for prefix in ("", "expected.") for i, n in enumerate("abc")
    ]
    write_with_package("split.gguf", plain, split_max_tensors=2)
    write_with_package("projector.gguf", plain[:1], architecture="clip")
    write_with_package("adapter.gguf", plain[:1], [("type", "adapter")])
    write_with_package("rotated.gguf", plain[:1], [("uint32", "prism.hadamard.version", 1)])
    codebooks = [(n, np.zeros((32, gguf.GGML_QUANT_SIZES[TYPE[n]][1]), np.uint8), TYPE[n]) for n in CODEBOOKS]
    write_with_package("codebooks.gguf", codebooks + plain[:1])
    settings = [
        ("custom_alignment", 64), ("int8", "i8", -8), ("uint8", "u8", 200), ("int16", "i16", -1600),
        ("uint16", "u16", 60000), ("int32", "i32", -320000), ("uint32", "u32", 4000000000),
        ("int64", "i64", -(2**40)), ("uint64", "u64", 2**63), ("float32", "f32", 0.25), ("float64", "f64", 0.1),
        ("bool", "yes", True), ("string", "text", "blå"), ("array", "heads", [4, 8]),
        ("array", "slides", [True, False]), ("token_list", [b"a", b"\xff\x00b", b"cde"]),
        ("token_scores", [0.0, -1.5, -2.0]),
    ]  # fmt: skip
    write_with_package("metadata.gguf", [plain[1], plain[4]], settings)


def write_folder(name, settings, tensors, expected):
    folder = FOLDER / name
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps({"quantization_config": settings} if settings else {}) + "\n")
    tensors = tensors | {"expected." + key: value.float() for key, value in expected.items()}
    save_file(
        {key: value.detach().contiguous().clone() for key, value in tensors.items()}, folder / "model.safetensors"
    )


def random_bytes(*shape, low=0, high=256):
    return torch.randint(low, high, shape, dtype=torch.uint8)


def random_fp8(*shape):
    return (torch.randn(shape) * 100).clamp(-448, 448).to(torch.float8_e4m3fn)


def plain_casts():
    codes = torch.arange(256, dtype=torch.uint8).reshape(2, 128)
    tensors = {name: codes.view(getattr(torch, "float8_" + name)) for name in ("e4m3fn", "e5m2", "e8m0fnu")}
    tensors |= {name: torch.randn(2, 3, 7).to(getattr(torch, name)) for name in ("float32", "float16", "bfloat16")}
    tensors["scalar"] = torch.tensor(2.5)
    write_folder("plain", None, tensors, tensors)


def gpt_oss():
    blocks, scales = random_bytes(2, 3, 2, 16), random_bytes(2, 3, 2, low=115, high=130)
    values = convert_moe_packed_tensors(blocks, scales, dtype=torch.float32)
    tensors = {"experts.down_proj_blocks": blocks, "experts.down_proj_scales": scales}
    write_folder("mxfp4", {"quant_method": "mxfp4"}, tensors, {"experts.down_proj": values.transpose(1, 2)})


def fine_grained_fp8():
    tensors, expected = {"block.activation_scale": torch.tensor(2.0)}, {}
    cases = {"block.weight": ((8, 40), (2, 2)), "whole.weight": ((3, 20), ()), "experts.up": ((2, 8, 20), (2, 2, 1))}
    for name, (shape, grid) in cases.items():
        tensors[name], tensors[name + "_scale_inv"] = random_fp8(*shape), torch.rand(grid)
        expected[name] = Fp8Dequantize(None)._dequantize_one(tensors[name], tensors[name + "_scale_inv"])
    write_folder("fp8", {"quant_method": "fp8", "weight_block_size": [4, 20]}, tensors, expected)


def compressed_tensors():
    tensors, expected = {"channel.input_scale": torch.ones(1), "attention.k_scale": torch.ones(1)}, {}

    def add(name, storage, stored, **arguments):
        arguments = QuantizationArgs(**{"num_bits": 8, "type": "float"} | arguments)
        compressor = BaseCompressor.get_value_from_registry(storage)
        whole = compressor.decompress(stored, QuantizationScheme(targets=["Linear"], weights=arguments))
        tensors.update({f"{name}.{key}": value for key, value in stored.items()})
        expected[name + ".weight"] = whole["weight"]
        return whole, arguments

    for name, grid, arguments in [
        ("tensor", (1,), {"strategy": "tensor"}),
        ("channel", (6, 1), {"strategy": "channel"}),
        ("ragged", (2, 3), {"strategy": "block", "block_structure": [4, 16]}),
    ]:
        add(name, "float-quantized", {"weight": random_fp8(6, 36), "weight_scale": torch.rand(grid)}, **arguments)
    stored = {"weight": random_bytes(3, 20).view(torch.int8), "weight_scale": torch.rand(3, 1)}
    add("int8", "int-quantized", stored, type="int", strategy="channel")
    stored = {"weight": random_fp8(2, 64), "weight_scale": random_bytes(2, 2, low=115, high=130)}
    add("mxfp8", "mxfp8-quantized", stored, strategy="group", group_size=32, scale_dtype=torch.uint8)
    stored = {"weight_packed": random_bytes(3, 32), "weight_scale": random_bytes(3, 2, low=115, high=130)}
    add("mxfp4", "mxfp4-pack-quantized", stored, num_bits=4, strategy="group", group_size=32, scale_dtype=torch.uint8)

    # The package rounds NVFP4 to bfloat16, so it unpacks with scales of 1 and then scales in float32.
    packed, scales, divisor = (
        random_bytes(3, 24),
        random_bytes(3, 3, high=127).view(torch.float8_e4m3fn),
        torch.tensor([37.0]),
    )
    stored = {
        "weight_packed": packed,
        "weight_scale": torch.ones(3, 3).to(scales.dtype),
        "weight_global_scale": torch.ones(1),
    }
    whole, arguments = add("nvfp4", "nvfp4-pack-quantized", stored, num_bits=4, strategy="tensor_group", group_size=16)
    tensors |= {"nvfp4.weight_scale": scales, "nvfp4.weight_global_scale": divisor, "nvfp4.input_global_scale": divisor}
    expected["nvfp4.weight"] = dequantize(whole["weight"].float(), scales.float(), args=arguments, global_scale=divisor)

    groups = {"group_0": {"weights": {"block_structure": None}}, "group_1": {"weights": {"block_structure": [4, 16]}}}
    settings = {"quant_method": "compressed-tensors", "format": "mixed-precision", "config_groups": groups}
    write_folder("compressed-tensors", settings, tensors, expected)


def model_optimizer():
    torch.jit.script = lambda function: function  # The package still decorates with it, and PyTorch 2.16 has none.
    from modelopt.torch.quantization.qtensor import NVFP4QTensor

    packed, scales, factor = NVFP4QTensor.quantize(torch.randn(3, 48), 16)
    values = packed.dequantize(torch.float32, scale=scales, double_scale=factor, block_sizes={-1: 16})
    tensors = {
        "a.weight": packed._quantized_data,
        "a.weight_scale": scales,
        "a.weight_scale_2": factor,
        "a.input_scale": factor,
    }
    write_folder("nvfp4", None, tensors, {"a.weight": values})


def bitsandbytes():
    import bitsandbytes.functional as bnb

    tensors, expected = {}, {}
    # The rows are not whole blocks, and the second matrix has more than the 256 blocks that share a nested scale.
    for name, shape, block, is_nested in ("single.weight", (5, 40), 64, False), ("double.weight", (83, 100), 32, True):
        packed, state = bnb.quantize_4bit(
            torch.randn(shape), blocksize=block, compress_statistics=is_nested, quant_type="nf4"
        )
        tensors |= {name: packed} | {f"{name}.{key}": value for key, value in state.as_dict(packed=True).items()}
        expected[name] = bnb.dequantize_4bit(packed, state)
    write_folder("nf4", {"quant_method": "bitsandbytes", "bnb_4bit_quant_type": "nf4"}, tensors, expected)


def codebook_digests():
    """The test makes the same bytes. Clearing one bit of each block's scale keeps it finite."""
    state = 1
    stream = np.uint8([(state := (state * 1664525 + 1013904223) % 2**32) >> 24 for _ in range(2048 * 110)])
    digests = {}
    for name in CODEBOOKS:
        blocks = stream[: 2048 * gguf.GGML_QUANT_SIZES[TYPE[name]][1]].reshape(2048, -1).copy()
        blocks[:, 55 if name == "IQ1_M" else 1] &= 0xBF
        values = gguf.dequantize(blocks, TYPE[name])
        assert values.tobytes() == ggml_decode(name, blocks, values.size).tobytes(), name
        digests[name] = hashlib.sha256(values.tobytes()).hexdigest()
    (FOLDER / "codebooks.json").write_text(json.dumps(digests, indent=1) + "\n")


def float64():
    tensors = {"a": torch.randn(3, 7, dtype=torch.float64)}
    write_folder("float64", None, tensors, tensors)


def random_words(*shape):
    return torch.randint(-(2**31), 2**31, shape, dtype=torch.int32)


def gptq():
    from gptqmodel.nn_modules.qlinear.torch import TorchLinear
    from gptqmodel.utils.model import convert_gptq_v1_to_v2_format_module

    # Bits, the size of a group, and whether the columns are reordered. 24 leaves a short last group.
    first = [(4, 16, False), (4, 16, True), (2, 64, False), (3, 32, True), (8, 24, False)]
    for folder, layout, cases in ("gptq", "gptq", first), ("gptq-v2", "gptq_v2", first[:2]):
        tensors, expected = {}, {}
        for i, (bits, size, is_reordered) in enumerate(cases):
            groups = torch.arange(64, dtype=torch.int32) // size
            stored = {
                "qweight": random_words(2 * bits, 32),
                "qzeros": random_words(groups[-1] + 1, bits),
                "scales": torch.randn(groups[-1] + 1, 32).half(),
                "g_idx": groups[torch.randperm(64)] if is_reordered else groups,
            }
            tensors |= {f"{i}.{key}": value.clone() for key, value in stored.items()}
            layer = TorchLinear(bits=bits, group_size=32, sym=False, desc_act=True, in_features=64, out_features=32)
            for key, value in stored.items():
                setattr(layer, key, value.float() if key == "scales" else value)
            if layout == "gptq":
                convert_gptq_v1_to_v2_format_module(layer, bits, torch.int32)
                tensors[f"{i}.bias"] = torch.zeros(32).half()
            expected[f"{i}.weight"] = layer.dequantize_weight().T
        del tensors["0.g_idx"]  # As in the oldest files.
        write_folder(folder, {"quant_method": "gptq", "checkpoint_format": layout}, tensors, expected)


def awq():
    from awq.utils.packing_utils import dequantize_gemm

    words, zeros, scales = random_words(48, 3), random_words(3, 3), torch.randn(3, 24).half()
    tensors = {"a.qweight": words, "a.qzeros": zeros, "a.scales": scales}
    expected = {"a.weight": dequantize_gemm(words, zeros, scales.float(), 4, 16).T}
    write_folder("awq", {"quant_method": "awq", "version": "GEMM"}, tensors, expected)


def packed_integers():
    compressor, tensors, expected = BaseCompressor.get_value_from_registry("pack-quantized"), {}, {}
    group = {"strategy": "group", "group_size": 16}
    for name, bits, grid, arguments in [
        ("group", 4, (10, 3), group),
        ("zeros", 4, (10, 3), group | {"symmetric": False}),
        ("three", 3, (10, 3), group | {"symmetric": False}),
        ("eight", 8, (10, 3), group),
        ("channel", 4, (10, 1), {"strategy": "channel"}),
        ("tensor", 4, (1,), {"strategy": "tensor"}),
    ]:
        arguments = QuantizationArgs(num_bits=bits, type="int", **arguments)
        stored = {"weight_packed": random_words(10, -(-48 * bits // 32)), "weight_scale": torch.rand(grid)}
        stored["weight_shape"] = torch.tensor([10, 48])
        if not arguments.symmetric:
            stored["weight_zero_point"] = random_words(-(-10 * bits // 32), 3)
        tensors |= {f"{name}.{key}": value for key, value in stored.items()}
        scheme = QuantizationScheme(targets=["Linear"], weights=arguments)
        expected[name + ".weight"] = compressor.decompress(stored, scheme)["weight"]

    # The package no longer writes or reads g_idx, so this is "group" with its words in another order.
    order = torch.arange(48).reshape(2, 3, 8).transpose(0, 1).flatten()
    tensors |= {key.replace("group", "reordered"): value for key, value in tensors.items() if key.startswith("group.")}
    tensors["reordered.weight_packed"] = tensors["group.weight_packed"][:, order[::8] // 8]
    tensors["reordered.weight_g_idx"] = (order // 16).int()
    expected["reordered.weight"] = expected["group.weight"][:, order]
    write_folder("packed", {"quant_method": "compressed-tensors", "format": "pack-quantized"}, tensors, expected)


FOLDER.mkdir(parents=True, exist_ok=True)
torch.manual_seed(1)
for write in (
    gguf_types,
    prism_types,
    gguf_containers,
    plain_casts,
    gpt_oss,
    fine_grained_fp8,
    compressed_tensors,
    model_optimizer,
    bitsandbytes,
    codebook_digests,
    float64,
    gptq,
    awq,
    packed_integers,
):
    if write.__name__ in sys.argv[2:] or not sys.argv[2:]:
        write()

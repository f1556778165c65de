"""Writes tests/data/tokenizer/files and settings.jsonl: the tokenizers that are no BPE tokenizer.json, and the keys
beside one, each with digests of its own reference's ids.

Run it after token_ids.py. Made with tokenizers 0.23, transformers 5.27, sentencepiece 0.2, tiktoken 0.14 and rwkv 0.8.
"""

import base64
import io
import json
import re
import tempfile
from pathlib import Path

import gguf
import sentencepiece
import tiktoken
from rwkv.rwkv_tokenizer import TRIE_TOKENIZER
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from token_ids import (
    MARKER,
    OUT,
    ROOT,
    added,
    byte_level,
    digest,
    digest_of,
    metaspace,
    normalize,
    pre,
    read_texts,
    replace,
    split,
    write_lines,
)
from tokenizers import Tokenizer
from transformers import AutoTokenizer
from transformers.convert_slow_tokenizer import bytes_to_unicode
from transformers.models.qwen2.tokenization_qwen2 import PRETOKENIZE_REGEX as QWEN

FILES = OUT / "files"
TEXTS = read_texts(OUT / "texts.jsonl")
BASES = {name: json.loads((OUT / name).read_text()) for name in ("bytes.json", "marked.json")}
# Moonshot's pattern for Kimi-K2.
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]"
LEAD, SUFFIX = r"[^\r\n\p{L}\p{N}]?", "(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
KIMI = rf"[\p{{Han}}]+|{LEAD}{UPPER}*{LOWER}+{SUFFIX}|{LEAD}{UPPER}+{LOWER}*{SUFFIX}"
KIMI += r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
# Code points and what they become. Some keys start others, and one spans two graphemes.
RULES = "A\t20\nD\t20\nA0\t20\n4\t\nFB01\t66 69\n212B\tC5\n61 30A\tE5\n65 301\tE9\n65 301 323\t45\n78 3D\t3D\n"


def write_gguf(path, kind, tokens, types, **settings):
    writer = gguf.GGUFWriter(path, "llama")
    for key, value in {"tokenizer_model": kind, "token_list": tokens, "token_types": types, **settings}.items():
        getattr(writer, "add_" + key)(value)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()


def train_unigram():
    samples = [text for path in sorted(ROOT.glob("data/sample/*.jsonl")) for text in read_texts(path)]
    model = io.BytesIO()
    with tempfile.NamedTemporaryFile("w") as rules:
        print(RULES, end="", file=rules, flush=True)
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter("\n".join(samples).split("\n")),
            model_writer=model,
            vocab_size=600,
            byte_fallback=True,
            split_by_whitespace=False,
            normalization_rule_tsv=rules.name,
            minloglevel=2,
        )
    return model.getvalue()


def unigram_as_gguf(path, model):
    proto = ModelProto.FromString(model)
    spec = proto.normalizer_spec
    write_gguf(
        path,
        "t5",
        [piece.piece for piece in proto.pieces],
        [piece.type for piece in proto.pieces],
        token_scores=[piece.score for piece in proto.pieces],
        unk_token_id=proto.trainer_spec.unk_id,
        eos_token_id=proto.trainer_spec.eos_id,
        add_space_prefix=spec.add_dummy_prefix,
        remove_extra_whitespaces=spec.remove_extra_whitespaces,
        precompiled_charsmap=spec.precompiled_charsmap,
    )


def unigrams():
    model = train_unigram()
    unigram_as_gguf(FILES / "unigram.gguf", model)
    yield "unigram.gguf", sentencepiece.SentencePieceProcessor(model_proto=model).encode(TEXTS), None

    proto = ModelProto.FromString(model)
    vocab = [[piece.piece, piece.score] for piece in proto.pieces]
    tokens = added({"model": {"vocab": {"<unk>": 3}}, "added_tokens": []}, ["<unk>", "<s>", "</s>"], special=True)
    for id, token in enumerate(tokens["added_tokens"]):
        token["id"] = id
    charsmap = base64.b64encode(proto.normalizer_spec.precompiled_charsmap).decode()
    helium = {
        "normalizer": {
            "type": "Sequence",
            "normalizers": [{"type": "Prepend", "prepend": " "}, replace("String", " ", MARKER)],
        },
        "pre_tokenizer": split("\n", "Contiguous"),
    }
    t5 = metaspace("always", True) | {"normalizer": {"type": "Precompiled", "precompiled_charsmap": charsmap}}
    t5["pre_tokenizer"]["pretokenizers"].insert(0, {"type": "WhitespaceSplit"})
    for name, steps, falls_back in ("helium.json", helium, True), ("t5.json", t5, False):
        spec = {"type": "Unigram", "unk_id": 0, "byte_fallback": falls_back}
        kept = [entry for entry in vocab if falls_back or not re.fullmatch("<0x..>", entry[0])]
        write_lines(f"files/{name}", [steps | tokens | {"model": spec | {"vocab": kept}}])
        with_special = [e.ids for e in Tokenizer.from_file(str(FILES / name)).encode_batch(TEXTS)]
        # The library finds <s> and <0x41> in any text. Under other names it cannot, as SentencePiece cannot.
        names = "|".join(token["content"] for token in tokens["added_tokens"])
        hidden = [[re.sub(f"^({names})$", "\U0010fffd\\1", piece), score] for piece, score in kept]
        hidden = [[piece, -1e3 if piece == "<0x41>" else score] for piece, score in hidden]
        plain = Tokenizer.from_str(json.dumps(steps | {"model": spec | {"vocab": hidden}}))
        yield name, [e.ids for e in plain.encode_batch(TEXTS)], with_special


def byte_tokens():
    """Those of bytes.json, whose merges cross words."""
    byte_of = {character: byte for byte, character in bytes_to_unicode().items()}
    return [bytes(map(byte_of.get, token)) for token in list(BASES["bytes.json"]["model"]["vocab"])[3:]]


def kimi():
    ranks = {token: rank for rank, token in enumerate(byte_tokens())}
    specials = {"<s>": len(ranks), "</s>": len(ranks) + 1, "<pad>": len(ranks) + 9}
    folder = FILES / "kimi"
    folder.mkdir(exist_ok=True)
    (folder / "tiktoken.model").write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(t), r) for t, r in ranks.items()))
    listed = {id: {"content": name, "special": True} for name, id in specials.items()}
    settings = {"tokenizer_class": "TikTokenTokenizer", "bos_token": "<s>", "added_tokens_decoder": listed}
    write_lines("files/kimi/tokenizer_config.json", [settings])
    encoding = tiktoken.Encoding("kimi", pat_str=KIMI, mergeable_ranks=ranks, special_tokens=specials)
    plain = encoding.encode_ordinary_batch(TEXTS)
    yield "kimi", plain, encoding.encode_batch(TEXTS, allowed_special="all")
    spellings = list(BASES["bytes.json"]["model"]["vocab"])[3:]
    write_gguf(FILES / "kimi.gguf", "gpt2", spellings, [1] * len(ranks), tokenizer_pre="kimi-k2")
    yield "kimi.gguf", plain, None


def world_as_gguf(path, tokens):
    escaped = [repr(token)[2:-1] for token in tokens]
    write_gguf(path, "rwkv", ["<s>", *escaped, "[PAD]"], [3, *[1] * len(tokens), 5])


def world():
    tokens, path = byte_tokens(), FILES / "world/rwkv_vocab_v20230424.txt"
    path.parent.mkdir(exist_ok=True)
    literals = [token.decode() if token.decode(errors="ignore").encode() == token else token for token in tokens]
    path.write_text("".join(f"{i + 1} {literals[i]!r} {len(token)}\r\n" for i, token in enumerate(tokens)))
    ids = list(map(TRIE_TOKENIZER(path).encode, TEXTS))
    yield "world", ids, None
    world_as_gguf(FILES / "world.gguf", tokens)
    yield "world.gguf", ids, None


def settings_cases():
    """Yields a name, a base, its changes, and the files beside it."""
    config, generic = "tokenizer_config.json", {"tokenizer_class": "PreTrainedTokenizerFast"}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    token = {"content": "<tag>", **flags}
    for name, id in ("taken id", 5), ("id past a gap", 1500):
        listed = {"added_tokens": [*BASES["bytes.json"]["added_tokens"], token | {"id": id}]}
        yield name, "bytes.json", listed, {config: generic}
    decoder = {"1200": token, "1100": token | {"content": "word"}, "7": token | {"content": "<pad>"}}
    yield "listed out of order", "bytes.json", {}, {config: generic | {"added_tokens_decoder": decoder}}
    older = {"added_tokens.json": {"<pad>": 1001, "word": 1000}, "special_tokens_map.json": {"pad_token": "<pad>"}}
    yield "added_tokens.json", "bytes.json", {}, {config: generic} | older
    superseded = {config: generic | {"added_tokens_decoder": {}}, "added_tokens.json": {"word": 1000}}
    yield "added_tokens.json, superseded", "bytes.json", {}, superseded
    for name, keys in {
        "new roles": {"mask_token": "<tag>", "pad_token": "<pad>", "image_token": "<bos>"},
        "a role with flags": {"mask_token": token | {"__type": "AddedToken", "lstrip": True, "special": True}},
        "additional": {"additional_special_tokens": ["<tag>", "<s>", "<pad>"]},
        "extra, listed": {"extra_special_tokens": ["<pad>", "<tag>"]},
        "extra, named": {"extra_special_tokens": {"a_token": "<tag>"}},
        "split_special_tokens": {"split_special_tokens": True},
        "keys that this class ignores": {"add_prefix_space": True, "add_bos_token": True, "bos_token": "<s>"},
    }.items():
        yield name, "bytes.json", {}, {config: generic | keys}
    roles = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
    yield "a space", "bytes.json", {}, {config: roles | {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": True}}
    for scheme, keys in [
        ("first", {"add_prefix_space": False}),
        ("never", {"add_prefix_space": True}),
        ("first", {"legacy": True}),
        ("always", {"legacy": False}),
    ]:
        files = {config: {"tokenizer_class": "LlamaTokenizer"} | keys}
        yield f"{scheme}, {keys}", "marked.json", metaspace(scheme, False), files
    space, words = {"add_prefix_space": True}, pre(split(QWEN), byte_level(use_regex=False))
    gemma = normalize(replace("String", " ", MARKER))
    for class_name, family, base, change, keys in [
        ("GemmaTokenizer", "gemma2", "marked.json", gemma, space),
        ("LlamaTokenizer", "phi3", "marked.json", {}, {"add_prefix_space": False, "legacy": False}),
        ("LlamaTokenizer", "mistral", "marked.json", metaspace("first", False), {"legacy": True}),
        ("LlamaTokenizerFast", "deepseek_v3", "bytes.json", {}, space | {"add_bos_token": True}),
        ("GPT2Tokenizer", "granite", "bytes.json", {}, space),
        ("GPT2Tokenizer", "gpt2", "bytes.json", {}, {"add_bos_token": True, "add_eos_token": True}),
        ("Qwen2Tokenizer", "qwen3", "bytes.json", words | {"normalizer": {"type": "NFC"}}, space),
        (None, "llama", "bytes.json", {}, space),
    ]:
        settings = roles | keys | {"tokenizer_class": class_name, "pad_token": None, "mask_token": None}
        yield f"{class_name} for {family}", base, change, {config: settings, "config.json": {"model_type": family}}


def settings_records():
    for name, base, change, files in settings_cases():
        with tempfile.TemporaryDirectory() as folder:
            for file, content in (files | {"tokenizer.json": BASES[base] | change}).items():
                Path(folder, file).write_text(json.dumps(content))
            tokenizer = AutoTokenizer.from_pretrained(folder)
        special_ids = digest(tokenizer(TEXTS)["input_ids"])
        digests = {"ids": digest_of(tokenizer.backend_tokenizer, TEXTS), "special_ids": special_ids}
        yield {"name": name, **digests, "base": base, "change": change, "files": files}


def main():
    FILES.mkdir(exist_ok=True)
    records = [
        {"name": name, "ids": digest(ids)} | ({"special_ids": digest(special_ids)} if special_ids else {})
        for source in (unigrams, kimi, world)
        for name, ids, special_ids in source()
    ]
    write_lines("files.jsonl", records)
    write_lines("settings.jsonl", settings_records())


if __name__ == "__main__":
    main()

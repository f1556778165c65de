"""Writes tests/data/tokenizer: two small vocabularies, hard texts, and digests of the reference's ids.

Usage: token_ids.py SHARED LLAMA_TOKENIZE

The reference is Hugging Face tokenizers, and for the names of GGUF pre-tokenizers it is llama.cpp's program
llama-tokenize. A digest is the start of the SHA-256 of one line of ids per text.
"""

import hashlib
import json
import lzma
import random
import re
import string
import subprocess
import sys
import tempfile
import unicodedata
from pathlib import Path

import gguf
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

ROOT = Path(__file__).resolve().parents[2]
OUT = ROOT / "tests/data/tokenizer"
MARKER = "\u2581"

HARD_TEXTS = [
    "Hello",
    " Hello",
    "  Hello  world  ",
    "I'LL say it's THEY'RE we'Ve don't 'ſ",
    "ÆBLEGRØD på Ærø, Åbenrå og ØSTERBRO",
    "a\u00a0b \u00a0 c\u2003d\u0085e\u180ef\u200bg\u001ch",
    "1234567890123 3.14159 1,000,000 ½ ²³ ١٢٣٤ Ⅻ",
    "हिन्दी में लिखा गया वाक्य",
    "ภาษาไทยไม่มีช่องว่าง",
    "בְּרֵאשִׁית בָּרָא",
    "日本語のテキストと中文，한국어 \u1112\u1161\u11ab",
    "a\u030a \u212b e\u0301\u0323 ﬁ ｆｕｌｌ \ufdfa",
    "a\r\nb\n\n\n  \n\tc \r\r\n",
    "CamelCaseHTTPServer snake_case x=y+1; a/b//\n`~$^|<>",
    "🦙 🐕‍🦺 👩🏽‍🚀",
    "a\x00b\x04c!\x04!",
    f"one{MARKER}two {MARKER}{MARKER} three",
    f"{MARKER}first",
    "<s>a</s> <s> b <tag>  <tag>x word words sword <pad> \n c",
    "<|endoftext|><bos><|begin_of_text|><|im_start|><think><table><start_of_turn><unk><0x41><｜User｜>",
]


def random_texts(n_texts, seed):
    """Characters that Unicode 14 assigns, which is as far as Debian 12's Oniguruma goes."""
    assert unicodedata.unidata_version == "14.0.0", "run this with Python 3.11"
    by_category = {}
    for code in range(0x20000):
        by_category.setdefault(unicodedata.category(chr(code)), []).append(chr(code))
    pools = [pool for category, pool in sorted(by_category.items()) if category not in ("Cs", "Cn")]
    pools += [" ", " ", " \n\r\t", "abcdestAS", "the", "0123456789", "'.,!/"] * 3
    rng = random.Random(seed)
    runs = (rng.choices(rng.choice(pools), k=rng.randint(1, 4)) for _ in range(n_texts * 16))
    return ["x" * rng.randint(0, 1) + "".join(c for _ in range(16) for c in next(runs)) for _ in range(n_texts)]


def read_texts(path):
    text = path.read_bytes().decode()
    if path.suffix == ".jsonl":
        return [json.loads(line)["text"] for line in text.split("\n") if line]
    return json.loads(text) if path.suffix == ".json" else [text]


def digest(lines_of_ids):
    lines = "".join(" ".join(map(str, ids)) + "\n" for ids in lines_of_ids)
    return hashlib.sha256(lines.encode()).hexdigest()[:16]


def digest_of(tokenizer, texts, special=False):
    tokenizer.encode_special_tokens = not special
    return digest(e.ids for e in tokenizer.encode_batch_fast(texts, add_special_tokens=special))


def write_lines(name, records):
    (OUT / name).write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))


def train(texts, rewrite, alphabet, specials):
    """The merges cross words, so that a wrong split shows in the ids."""
    tokenizer = Tokenizer(models.BPE())
    trainer = trainers.BpeTrainer(
        vocab_size=1000,
        initial_alphabet=alphabet,
        limit_alphabet=max(len(alphabet), 150),
        special_tokens=specials,
        max_token_length=6,
        show_progress=False,
    )
    tokenizer.train_from_iterator(map(rewrite, texts), trainer)
    file = json.loads(tokenizer.to_str())
    file["added_tokens"] = file["added_tokens"][:3]
    return file


def split(pattern, behavior="Isolated", invert=False):
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": invert}


def byte_level(add_prefix_space=False, use_regex=True):
    return {"type": "ByteLevel", "add_prefix_space": add_prefix_space, "trim_offsets": True, "use_regex": use_regex}


def pre(*steps):
    return {"pre_tokenizer": {"type": "Sequence", "pretokenizers": list(steps)}}


def normalize(*steps):
    return {"normalizer": {"type": "Sequence", "normalizers": list(steps)}}


def metaspace(scheme, splits):
    step = {"type": "Metaspace", "replacement": MARKER, "prepend_scheme": scheme, "split": splits}
    return {"normalizer": None, **pre(step)}


def replace(kind, pattern, content):
    return {"type": "Replace", "pattern": {kind: pattern}, "content": content}


def added(base, contents, **flags):
    plain = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    vocab = base["model"]["vocab"]
    fresh = iter(range(len(vocab), len(vocab) + len(contents)))
    tokens = [{"id": vocab.get(c) or next(fresh), "content": c, **plain, **flags} for c in contents]
    return {"added_tokens": base["added_tokens"] + tokens}


def template(opening, closing):
    single = [{"SpecialToken": {"id": opening, "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}]
    single += [{"SpecialToken": {"id": closing, "type_id": 0}}] if closing else []
    specials = {name: {"id": name, "ids": [id], "tokens": [name]} for id, name in [(1, "<s>"), (2, "</s>")]}
    return {"type": "TemplateProcessing", "single": single, "pair": single, "special_tokens": specials}


def forms(byte_base, marked_base):
    """Yields a name, a base file, and the keys that replace the base's; "model" is updated instead."""
    bytes_only = byte_level(use_regex=False)
    yield "GPT-2", "bytes", {}
    yield "prefix space", "bytes", pre(byte_level(add_prefix_space=True))
    yield "no split", "bytes", pre(bytes_only)
    yield "whole words", "bytes", {"model": {"ignore_merges": True, "merges": []}}
    for form in ["NFC", "NFD", "NFKC", "NFKD"]:
        yield form, "bytes", {"normalizer": {"type": form}}
    for behavior in ["Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"]:
        for invert in [False, True]:
            yield f"{behavior}, invert {invert}", "bytes", pre(split(r"[\s,e]", behavior, invert), bytes_only)
        yield f"{behavior}, empty matches", "bytes", pre(split(r"(?=e)|\d*", behavior), bytes_only)
    yield "SmolLM2", "bytes", pre({"type": "Digits", "individual_digits": True}, byte_level())
    punctuation = {"type": "Punctuation", "behavior": "Contiguous"}
    digits = {"type": "Digits", "individual_digits": False}
    yield "Falcon", "bytes", pre(punctuation, byte_level(), digits, split("[0-9][0-9][0-9]"))
    yield "white space", "bytes", pre({"type": "WhitespaceSplit"}, bytes_only)
    yield "words and signs", "bytes", pre({"type": "Whitespace"}, bytes_only)
    yield "strip", "bytes", normalize({"type": "Strip", "strip_left": True, "strip_right": True})
    yield "replace", "bytes", normalize(replace("Regex", " {2,}", " "), replace("String", ".", ""))
    yield (
        "GPT-NeoX",
        "bytes",
        {"normalizer": {"type": "NFC"}, **added(byte_base, ["  ", "    ", "e\u0301\u0323"], normalized=True)},
    )
    for flag in ["single_word", "lstrip", "rstrip", "special"]:
        yield f"added, {flag}", "bytes", added(byte_base, ["<tag>", "word", "words", "<pad>"], **{flag: True})
    roberta = {"type": "RobertaProcessing", "sep": ["</s>", 2], "cls": ["<s>", 1]}
    yield "RoBERTa", "bytes", {"post_processor": {**roberta, "trim_offsets": True, "add_prefix_space": False}}
    both = {"type": "Sequence", "processors": [byte_level(), template("<s>", "</s>")]}
    yield "template", "bytes", {"post_processor": both}
    yield "Llama 2", "marked", {}
    yield "Gemma", "marked", normalize(replace("String", " ", MARKER))
    yield "Phi-3", "marked", added(marked_base, ["<tag>", "<pad>"], rstrip=True)
    yield "normalized added tokens", "marked", added(marked_base, ["<tag>", "word"], normalized=True)
    for scheme in ["always", "first", "never"]:
        for splits in [False, True]:
            yield f"Metaspace {scheme}, split {splits}", "marked", metaspace(scheme, splits)
    yield "unknown", "marked", {"model": {"byte_fallback": False, "fuse_unk": False}}
    yield "fused unknown", "marked", {"model": {"byte_fallback": False}}
    yield "dropped", "marked", {"model": {"byte_fallback": False, "unk_token": None}}


def write_small_vocabularies(texts):
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    specials = ["<unk>", "<s>", "</s>"]
    as_bytes = train(texts, lambda text: to_bytes.pre_tokenize_str(text)[0][0], to_bytes.alphabet(), specials)
    as_bytes["pre_tokenizer"] = byte_level()
    marked = train(texts, lambda text: text.replace(" ", MARKER), [], specials + [f"<0x{b:02X}>" for b in range(256)])
    marked.update(normalize({"type": "Prepend", "prepend": MARKER}, replace("String", " ", MARKER)))
    marked["model"].update(unk_token="<unk>", fuse_unk=True, byte_fallback=True)
    marked["post_processor"] = template("<s>", None)
    marked["model"]["merges"] = [" ".join(pair) for pair in marked["model"]["merges"]]
    write_lines("bytes.json", [as_bytes])
    write_lines("marked.json", [marked])
    return {"bytes": as_bytes, "marked": marked}


def form_records(bases, texts):
    for name, base, change in forms(bases["bytes"], bases["marked"]):
        file = {**bases[base], **change, "model": {**bases[base]["model"], **change.get("model", {})}}
        tokenizer = Tokenizer.from_str(json.dumps(file))
        ids, special_ids = digest_of(tokenizer, texts), digest_of(tokenizer, texts, special=True)
        yield {"name": name, "ids": ids, "special_ids": special_ids, "base": f"{base}.json", "change": change}


def real_records(shared):
    corpora = sorted(path for path in shared.glob("corpora/*/*") if path.suffix != ".md")
    for path in sorted(shared.glob("tokenizers/*/tokenizer.json.xz")):
        tokenizer = Tokenizer.from_str(lzma.decompress(path.read_bytes()).decode())
        hard = read_texts(OUT / "texts.jsonl")
        yield {
            "name": path.parent.name,
            "ids": digest_of(tokenizer, hard),
            "special_ids": digest_of(tokenizer, hard, special=True),
            "corpora": {str(c.relative_to(shared)): digest_of(tokenizer, read_texts(c)) for c in corpora},
        }


def hub_records(texts):
    for name in ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M", "EleutherAI/pythia-70m"]:
        yield {"name": name, "ids": digest_of(Tokenizer.from_pretrained(name), texts)}
    # Its Unigram model would find special tokens in any text.
    t5 = json.loads(Path(hf_hub_download("google-t5/t5-small", "tokenizer.json")).read_text())
    for token in t5.pop("added_tokens"):
        t5["model"]["vocab"][token["id"]][0] += "\U0010fffd"
    yield {"name": "google-t5/t5-small", "ids": digest_of(Tokenizer.from_str(json.dumps(t5)), texts)}


def write_gguf(path, model, kind, name):
    writer = gguf.GGUFWriter(path, "llama")
    tokens = sorted(model["vocab"], key=model["vocab"].get)
    writer.add_tokenizer_model(kind)
    writer.add_tokenizer_pre(name)
    writer.add_token_list(tokens)
    writer.add_token_types([3 if token == "<s>" else 4 if token == "<t>" else 1 for token in tokens])
    writer.add_token_scores([-float(id) for id in range(len(tokens))])
    writer.add_token_merges([" ".join(pair) for pair in model["merges"]])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()


def write_fuzzer_seeds():
    """Files small enough that most changes fall outside the vocabulary."""
    tokens = ["<unk>", "<s>", "<t>", "a", "b", "c", "ab", "abc", MARKER, MARKER + "a", "<0x0A>"]
    vocab = {token: id for id, token in enumerate(tokens)}
    model = {"type": "BPE", "vocab": vocab, "merges": [["a", "b"], ["ab", "c"], [MARKER, "a"]]}
    rich = {**model, "unk_token": "<unk>", "byte_fallback": True, "fuse_unk": True, "ignore_merges": True}
    base = {"model": model, "added_tokens": []}
    strip = {"type": "Strip", "strip_left": True, "strip_right": True}
    rewrites = normalize({"type": "NFKC"}, strip, {"type": "Prepend", "prepend": " "}, replace("Regex", " +", MARKER))
    splits = pre(split(r"\s+(?!\S)|\d{1,3}", "MergedWithNext"), {"type": "Punctuation"}, byte_level(True))
    (OUT / "seeds").mkdir(exist_ok=True)
    flags = {"lstrip": True, "rstrip": True, "single_word": True, "normalized": True}
    write_lines("seeds/rewrites.json", [{"model": rich, **rewrites, **added(base, ["<s>", "<t>"], **flags)}])
    write_lines("seeds/splits.json", [{**base, **splits, "post_processor": template("<s>", "</s>")}])
    write_lines("seeds/metaspace.json", [{"model": {**rich, "merges": ["a b"]}, **metaspace("first", True)}])
    write_gguf(OUT / "seeds/merges.gguf", model, "gpt2", "qwen2")
    write_gguf(OUT / "seeds/scores.gguf", model, "llama", "default")


def ascii_text(samples):
    rng = random.Random(2)
    signs = string.punctuation.replace("~", "")  # llama.cpp leaves it out of \p{S}.
    pools = [string.ascii_letters, string.digits, signs, " ", " \n\r\t", ["'s", "'LL", "the"]]
    runs = ("".join(rng.choices(rng.choice(pools), k=rng.randint(1, 5))) for _ in range(800))
    return "".join(
        [
            *runs,
            *(t for t in HARD_TEXTS[:-2] if t.isascii() and t.isprintable() and "~" not in t),
            samples[-1][:1500],
            ".",
        ]
    )


def split_records(program, file):
    """On ASCII only, since llama.cpp approximates several patterns beyond it."""
    names = " ".join(re.findall(r'\{" ([^"]+) ",', (ROOT / "src/tokenizer/gguf_splits.c").read_text())).split()
    options = ["-f", OUT / "ascii.txt", "--ids", "--no-bos", "--no-escape", "--no-parse-special"]
    # It splits these otherwise than their models do, but as they do under another name.
    originals = {"pixtral": "tekken", "glm4": "llama-bpe", "chatglm-bpe": "llama-bpe"}
    with tempfile.NamedTemporaryFile() as scratch:
        # It approximates the patterns of these names in ASCII too.
        for name in (name for name in names if name not in ("tiny_aya", "cohere2moe", "kimi-k2", "falcon")):
            write_gguf(scratch.name, file["model"], "gpt2", originals.get(name, name))
            ids = subprocess.run([program, "-m", scratch.name, *options], capture_output=True, check=True).stdout
            yield {"name": name, "ids": digest([json.loads(ids)])}


def main():
    texts = HARD_TEXTS + random_texts(200, seed=1)
    write_lines("texts.jsonl", ({"text": text} for text in texts))
    samples = [text for path in sorted(ROOT.glob("data/sample/*.jsonl")) for text in read_texts(path)]
    plain = ascii_text(samples)
    (OUT / "ascii.txt").write_bytes(plain.encode())
    bases = write_small_vocabularies(samples + texts + 8 * [plain, *HARD_TEXTS[:-2]])
    write_lines("forms.jsonl", form_records(bases, texts))
    write_lines("real.jsonl", real_records(Path(sys.argv[1])))
    write_lines("hub.jsonl", hub_records(texts))
    write_lines("splits.jsonl", split_records(sys.argv[2], bases["bytes"]))
    write_fuzzer_seeds()


if __name__ == "__main__":
    main()

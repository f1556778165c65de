"""Writes a Parquet file of shuffled words, or reads its text with pyarrow on one thread.

    peer_parquet.py write FILE TEXT N_BYTES DOCUMENT_BYTES CODEC
    peer_parquet.py count FILE
    peer_parquet.py time FILE

`count` prints the bytes of text. `time` prints the best seconds of three for reading into Arrow's arrays, which does
not check that the text is UTF-8, and into Python's strings.
"""

import random
import sys
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq


def write(path, text_path, n_bytes, document_bytes, codec):
    words = Path(text_path).read_text(encoding="utf-8").split()
    random.seed(1)
    phrases = [" ".join(words[i : i + 8]) for i in range(len(words))]
    n_phrases = max(1, round(int(document_bytes) / (sum(map(len, phrases)) / len(phrases))))
    texts = [" ".join(random.choices(phrases, k=n_phrases)) for _ in range(int(n_bytes) // int(document_bytes))]
    table = pa.table({"id": range(len(texts)), "text": texts})
    pq.write_table(table, path, compression=codec, row_group_size=10_000_000 // int(document_bytes))


def batches(path):
    for batch in pq.ParquetFile(path).iter_batches(1024, columns=["text"], use_threads=False):
        yield batch.column(0)


def best_seconds(path, use):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        for texts in batches(path):
            use(texts)
        times.append(time.perf_counter() - start)
    return min(times)


def count(path):
    print(sum(pc.sum(pc.binary_length(texts)).as_py() for texts in batches(path)))


def time_loops(path):
    print(best_seconds(path, len), best_seconds(path, lambda texts: texts.to_pylist()))


pa.set_cpu_count(1)
pa.set_io_thread_count(1)
{"write": write, "count": count, "time": time_loops}[sys.argv[1]](*sys.argv[2:])

"""Usage: peer_trafilatura.py FOLDER OURS

Extracts the pages of FOLDER with trafilatura. Prints the seconds of its loop, the share of its words that our JSON
Lines in OURS have for the same page, and the share of ours that it has.
"""

import collections
import json
import pathlib
import re
import sys
import time

import trafilatura


def count_words(text):
    return collections.Counter(re.findall(r"\w+", text or ""))


pages = sorted(pathlib.Path(sys.argv[1]).rglob("*.html"))
started = time.perf_counter()
theirs = {str(page): trafilatura.extract(page.read_bytes(), include_comments=False) for page in pages}
seconds = time.perf_counter() - started

with open(sys.argv[2]) as lines:
    ours = {record["id"]: record["text"] for record in map(json.loads, lines)}
pairs = [(count_words(ours.get(page)), count_words(text)) for page, text in theirs.items()]
n_shared = sum((a & b).total() for a, b in pairs)
print(seconds, *(f"{n_shared / max(sum(pair[side].total() for pair in pairs), 1):.0%}" for side in (1, 0)))

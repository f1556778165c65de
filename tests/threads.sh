#!/usr/bin/env bash
# Takes a compress_eval that was built with ThreadSanitizer through each place where work passes between threads: the
# tokenizers, the scorer and its workers, the loading of the next model, the spill, hashing and the baselines.
set -euo pipefail
compress_eval=$(realpath "$1")
models=$(realpath "$(dirname "$0")/data/models")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
# The locks inside GLib are invisible to it, so it leaves that library's own memory alone.
export TSAN_OPTIONS='halt_on_error=1 ignore_noninstrumented_modules=1' XDG_CACHE_HOME=$work G_SLICE=always-malloc

seq 1200 | sed 's/.*/"&"/' >many.jsonl
seq 300 >one.txt
sweep=(-q -m "$models/gpt2" -m gzip -m "$models/qwen2" -m "$models/mixtral" --threads 3 --device cpu --chunk 128)
"$compress_eval" "${sweep[@]}" --results results many.jsonl one.txt >/dev/null
"$compress_eval" "${sweep[@]:0:7}" --threads 3 --reference "$models/mistral" --per-token tokens.csv one.txt >/dev/null
echo "ThreadSanitizer found no race"

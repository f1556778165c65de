# shellcheck shell=bash disable=SC2034
# What the tests of compress_eval's scoring share.
MODELS=$ROOT/tests/data/models
TINY=$MODELS/gpt2
TEXTS=$ROOT/tests/data/protocols/texts.jsonl
# The hashes of passing models stay out of the user's cache, and downloads stay in it.
export HF_HOME=${HF_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/huggingface} XDG_CACHE_HOME=$BUILD/tests/cache

# rows ARGUMENT...: scores, and leaves the result rows in ./stdout.
rows() { succeeds compress_eval --threads 1 --format jsonl "$@"; }

# The rows in ./stdout without their timings, which no two runs share.
digits() { jq -c 'del(.seconds)' stdout; }

# edit_json FILE FILTER [ARGUMENT]...
edit_json() {
    jq "${@:3}" "$2" "$1" >edited.json
    mv edited.json "$1"
}

# copy_with_bos MODEL FOLDER: the copy's tokenizer adds BOS on its own.
copy_with_bos() {
    cp -r "$1" "$2"
    # shellcheck disable=SC2016
    edit_json "$2/tokenizer.json" '.post_processor = $bos[0]' --slurpfile bos "$ROOT/tests/data/protocols/adds_bos.json"
}

# copy_filled MODEL FOLDER OCTAL: every byte of the copy's weights is this one. 000 makes zeros, and 377 NaN.
copy_filled() {
    local weights=$1/model.safetensors header
    cp -r "$1" "$2"
    header=$((8 + $(od -An -N4 -tu4 "$weights")))
    { head -c "$header" "$weights" && tail -c +$((header + 1)) "$weights" | LC_ALL=C tr '\000-\377' "[\\$3*]"; } \
        >"$2/model.safetensors"
}

# repeat TEXT BYTES
repeat() { awk -v text="$1" -v n="$2" 'BEGIN { for (; n > 0; n -= length(text)) printf "%s", substr(text, 1, n) }'; }

# stored_windows FOLDER: how many records a results folder holds.
stored_windows() { find "$1/records" -name '*.jsonl' -exec cat {} + 2>/dev/null | grep -c '"window"' || true; }

has_records() { [ "$(stored_windows results)" -gt 0 ]; }

# wait_until COMMAND...
wait_until() {
    for _ in $(seq 3000); do
        "$@" && return
        sleep 0.02
    done
    fail "never happened: $*"
}

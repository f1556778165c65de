# shellcheck shell=bash
# A few layers of each family at a real shape, against Llama's; FAMILIES picks some
# shellcheck disable=SC2154 # Variables are shared with tests/bench/run.
ALL_FAMILIES="DeepSeek-V3-dense Moonlight-16B-A3B GLM-5-dense GLM-4.5-Air Llama-4-Scout Nemotron-H-8B Nemotron-3-Nano"
ALL_FAMILIES+=" LFM2-1.2B LFM3-1.7B Apertus-8B ZAYA1-8B RWKV-7-1.5B"

make_family() {
    "$PYTHON" "$HERE/make_family.py" "$1" "$PART" && cp "$ROOT"/tests/data/models/llama/tokenizer*.json "$PART"
}

# score_family NAME PRECISION: sets gops, by the quicker of two runs: a virtual machine may be slow to give memory that
# it has not used of late. The text fills whole chunks.
score_family() {
    local times=()
    while ((${#times[@]} < 2)); do
        timed "$BIN/compress_eval" -m "$CACHE/family-$1" "$WORK/text.txt" --chunk "$CHUNK" --device cpu \
            --threads "$THREADS" --precision "$2" --format jsonl || return
        times+=("$seconds")
    done
    seconds=$(printf '%s\n' "${times[@]}" | sort -g | sed -n 1p)
    gops=$(jq --argjson n "$CHUNK" --argjson seconds "$seconds" --slurpfile row "$WORK/out" '
        def seen: [. // $n, $n] | min | (. * (. + 1) / 2 + ($n - .) * .) / $n;
        2 * $row[0].tokens * ([.per_token, (.pairs[] | .each * (.window | seen))] | add) / $seconds / 1e9 | round' \
        "$CACHE/family-$1/work.json")
}

case_families() {
    local name precision cells names
    local -A llama_gops=() arithmetic=([high]=int16 [fast]=int8)
    read -ra names <<<"Llama-3.2-1B ${FAMILIES:-$ALL_FAMILIES}"
    for name in "${names[@]}"; do ready once "$CACHE/family-$name" make_family "$name" || return; done
    is_timing || return
    cut_text "family-${names[0]}" "$(scaled 16384)"
    table 'Families, on a few layers' Shape 'Gop/s at high' 'Of Llama' 'Gop/s at fast' 'Of Llama'
    for name in "${names[@]}"; do
        warm "$CACHE/family-$name"
        cells=()
        for precision in high fast; do
            score_family "$name" $precision || { fail "$name" && return; }
            : "${llama_gops[$precision]:=$gops}"
            cells+=("$(share_of_peak "${arithmetic[$precision]}")")
            cells+=("$(calculate %.0f%% "100 * $gops / ${llama_gops[$precision]}")")
        done
        row "$name" "${cells[@]}"
    done
}

# shellcheck shell=bash
# IQ1 to IQ3, GPTQ, AWQ, packed INT4 and F64, against BF16, on Llama's layers
# shellcheck disable=SC2154 # Variables are shared with tests/bench/run.

make_format() {
    "$PYTHON" "$HERE/make_format.py" "$1" "$PART" &&
        if [ "$1" = BF16 ]; then cp "$ROOT"/tests/data/models/llama/tokenizer*.json "$PART"; fi
}

case_formats() {
    local format precision cells formats base=format-BF16
    local -A base_gops=() arithmetic=([high]=int16 [fast]=int8)
    formats=(BF16 IQ1_S IQ1_M IQ2_XXS IQ2_XS IQ2_S IQ3_XXS IQ3_S GPTQ GPTQ-act-order GPTQ-8-bit AWQ INT4 F64)
    for format in "${formats[@]}"; do ready once "$CACHE/format-$format" make_format "$format" || return; done
    is_timing || return
    cut_text $base "$(scaled 4096)"
    table "Weight formats, on four layers of the Llama shape" Format 'Gop/s at high' 'Of BF16' 'Gop/s at fast' 'Of BF16'
    for format in "${formats[@]}"; do
        warm "$CACHE/format-$format"
        cells=()
        for precision in high fast; do
            score $base "$CACHE/format-$format" "$WORK/text.txt" "$CHUNK" --tokenizer "$CACHE/$base" \
                --precision $precision || { fail "$format" && return; }
            : "${base_gops[$precision]:=$gops}"
            cells+=("$(share_of_peak "${arithmetic[$precision]}")")
            cells+=("$(calculate %.0f%% "100 * $gops / ${base_gops[$precision]}")")
        done
        row "$format" "${cells[@]}"
    done
}

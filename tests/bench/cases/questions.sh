# shellcheck shell=bash
# MMLU and ARC with SmolLM2, against lm-eval; QUESTIONS may name a folder to use instead of the Hub
# shellcheck disable=SC2154 # tests/bench/measure.sh sets seconds and rss_mb.

# That folder holds the authors' MMLU as data/, and ARC-Easy/test.jsonl.

# Its examples are as large a part of its prompts as in all of MMLU.
TYPICAL_SUBJECT=professional_psychology

# harness_loop DTYPE BATCH ARGUMENT...: sets what `timed` sets, and loop_seconds.
harness_loop() {
    timed env MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=$((1 << 36)) OMP_NUM_THREADS="$THREADS" "$PYTHON" \
        "$ROOT/tests/reference/questions.py" "$CACHE/smollm2" --dtype "$1" --batch "$2" --threads "$THREADS" "${@:3}" &&
        loop_seconds=$(tail -n 1 "$WORK/out" | jq .loop_seconds)
}

# question_rows NAME N ARGUMENT...: the harness's row is that of its fastest batch, among N times each of BATCHES.
question_rows() {
    local ours batch best_seconds=1e9 best_row='' figures='"\(.questions // .documents) | \(.acc_norm * 100 | round / 100)"'
    timed "$BIN/compress_eval" benchmark -m "$CACHE/smollm2" --device cpu --threads "$THREADS" --format jsonl "${@:3}" ||
        { fail "$1" && return; }
    ours=$seconds
    row "$1, compress_eval" "$(head -n 1 "$WORK/out" | jq -r "$figures")" "$ours" '' '' '' "$rss_mb"
    has_peer lm-eval lm_eval || return
    for batch in $BATCHES; do
        batch=$((batch * $2))
        harness_loop "$BEST_DTYPE" "$batch" "${@:3}" || break
        [ "$(calculate %d "($loop_seconds < $best_seconds)")" = 1 ] || break
        best_seconds=$loop_seconds
        best_row=$(row "$1, lm-eval, $BEST_DTYPE, batch $batch" "$(tail -n 1 "$WORK/out" | jq -r "$figures")" "$seconds" \
            "$(calculate %.1fx "$seconds / $ours")" "$(calculate %.1f "$loop_seconds")" \
            "$(calculate %.1fx "$loop_seconds / $ours")" "$rss_mb")
    done
    if [ -n "$best_row" ]; then echo "$best_row"; else peer_failed "$1, lm-eval"; fi
}

case_questions() {
    local mmlu=${QUESTIONS:+:$QUESTIONS/data} arc=${QUESTIONS:+:$QUESTIONS}
    ready make_model smollm2 && is_timing || return
    warm "$CACHE/smollm2"
    table 'Multiple choice with smollm2' Task Questions acc_norm Seconds 'Our lead' 'Its loop, seconds' 'Our lead on that' \
        'Peak RSS, MB'
    question_rows 'MMLU, 5 shots' 1 "mmlu$mmlu" --shots 5 --subject $TYPICAL_SUBJECT --limit "$(scaled 80 1)"
    question_rows 'Cloze MMLU' 8 "mmlu_continuation$mmlu" --subject $TYPICAL_SUBJECT --limit "$(scaled 120 1)"
    question_rows ARC-Easy 16 "arc_easy$arc" --limit "$(scaled 250 1)"
}

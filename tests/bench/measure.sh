# shellcheck shell=bash
# shellcheck disable=SC2034,SC2153 # Variables are shared with tests/bench/run.
# Times whole processes and prints the rows of the benchmark's tables.

calculate() { awk "BEGIN { printf \"$1\", $2 }"; }
row() { printf '| %s ' "$@" && echo '|'; }

# table TITLE COLUMN...
table() {
    printf '\n### %s\n\n' "$1"
    shift
    row "$@"
    printf '|:--%s|\n' "$(printf '|--:%.0s' "${@:2}")"
}

show_log() { tail -n 5 "$WORK/log" >&2; }
peer_failed() { row "$1" failed && show_log; }
fail() { peer_failed "$1" && touch "$WORK/failed"; }

warm() { find -L "$@" -type f -exec cat {} + >/dev/null; }

# timed COMMAND...: sets seconds and rss_mb, and leaves its output in $WORK/out and $WORK/log.
timed() {
    local rss_kib
    env time -f '%e %M' -o "$WORK/time" "$@" </dev/null >"$WORK/out" 2>"$WORK/log" || return
    read -r seconds rss_kib <"$WORK/time"
    rss_mb=$((rss_kib * 1024 / 1000000))
}

# timed_often COMMAND...: likewise for a short command, whose seconds are the median of three runs or more.
timed_often() {
    timed "$@" &&
        hyperfine --shell=none --min-runs 3 --export-json "$WORK/runs" "${*@Q}" >"$WORK/log" 2>&1 &&
        seconds=$(jq '.results[0].median' "$WORK/runs")
}

# has_peer PEER [PYTHON_MODULE]: whether PEERS picks it and it is here. A missing one gets its row.
has_peer() {
    [[ " $PEERS " = *" $1 "* ]] || return
    case $1 in
    llama.cpp) [ -x "$LLAMA_PERPLEXITY" ] ;;
    ik_llama.cpp) [ -x "$IK_LLAMA_PERPLEXITY" ] ;;
    *) "$PYTHON" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))' "$2" 2>/dev/null ;;
    esac && return
    row "$1" missing
    return 1
}

# has_weights PEER PATH: warms the peer's own copy of the weights, or gives it a row.
has_weights() {
    [ -e "$2" ] || { row "$1" 'missing its weights' && return 1; }
    warm "$2"
}

# limit_memory BYTES: sets the array `within` to a command that runs another under that limit. With cgroup v1 the group
# is made inside our own, so that the limits already set still hold.
limit_memory() {
    local group
    group=/sys/fs/cgroup/memory$(awk -F: '$2 == "memory" { print $3 }' /proc/self/cgroup)/llm-density-$$
    if mkdir "$group"; then
        cgroup=$group
        # shellcheck disable=SC2016
        within=(sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$group")
        echo "$1" >"$group/memory.limit_in_bytes"
    else
        within=(systemd-run --user --scope --quiet -p MemoryMax="$1" -p MemorySwapMax=0)
        "${within[@]}" true
    fi
} 2>/dev/null

# score MODEL WEIGHTS DATASET CHUNK [OPTION...]: runs compress_eval, under the command in the array `within` if there is
# one. Sets what `timed` sets, n_tokens, loss and gops.
score() {
    local model=$1 weights=$2 dataset=$3 chunk=$4 operations
    shift 4
    timed ${within+"${within[@]}"} "$BIN/compress_eval" -m "$weights" "$dataset" --chunk "$chunk" --device cpu \
        --threads "$THREADS" --format jsonl "$@" || return
    read -r n_tokens loss < <(jq -r '"\(.tokens) \(.nats / .tokens)"' "$WORK/out")
    operations=$(document_lengths "$model" "$dataset" |
        jq -s --slurpfile config "$CACHE/$model/config.json" --argjson chunk "$chunk" -f "$HERE/operations.jq")
    gops=$(calculate %.0f "$operations / $seconds / 1e9")
}

# share_of_peak TYPE: the last score's rate, and its share of the peak for that arithmetic.
share_of_peak() {
    awk -v type="$1" -v gops="$gops" 'BEGIN { printf "%d", gops }
        $1 == type { printf " (%.0f%% of %s)", 100 * gops / $2, type }' "$WORK/peak"
}

race_table() {
    table "$1" Scorer Tokens Seconds Tokens/s 'Our lead' 'Its loop, tokens/s' 'Our lead on that' 'Peak RSS, MB' \
        'Loss less ours' Gop/s
    our_rates=() our_llama_loss=''
}

# race_ours MODEL WEIGHTS PRECISION: our row. Keeps the rate, and the loss at the first precision, for the peers' rows.
race_ours() {
    local name="compress_eval, $3" arithmetic=int16
    [ "$3" = fast ] && arithmetic=int8
    warm "$2"
    score "$1" "$2" "$WORK/text.txt" "$CHUNK" --precision "$3" || { fail "$name" && return 1; }
    [ ${#our_rates[@]} = 0 ] && our_tokens=$n_tokens our_loss=$loss
    our_rates+=("$(calculate %f "$n_tokens / $seconds")")
    row "$name" "$n_tokens" "$seconds" "$(calculate %.0f "${our_rates[-1]}")" '' '' '' "$rss_mb" \
        "$(loss_gap "$loss" "$our_loss")" "$(share_of_peak $arithmetic)"
}

# lead_on RATE: our whole process against that rate, at each of our precisions.
lead_on() {
    printf '%s\n' "${our_rates[@]}" | awk -v rate="$1" '{ printf "%s%.2fx", (NR > 1 ? ", " : ""), $1 / rate }'
}

# loss_gap LOSS OURS: bfloat16's rounding, and the first token of lm-eval's windows, make less than 2%.
loss_gap() {
    [ -n "$2" ] || { echo 'ours failed' && return; }
    awk -v loss="$1" -v ours="$2" 'BEGIN { gap = 100 * (loss / ours - 1)
        printf "%+.3f%%%s", gap, (gap > -2 && gap < 2 ? "" : " **DIFFERS**") }'
}

# peer_row NAME N_TOKENS LOOP_RATE LOSS OUR_LOSS
peer_row() {
    local rate
    rate=$(calculate %f "$2 / $seconds")
    row "$1" "$2" "$seconds" "$(calculate %.0f "$rate")" "$(lead_on "$rate")" "$(calculate %.0f "$3")" \
        "$(lead_on "$3")" "$rss_mb" "$(loss_gap "$4" "$5")" ''
}

# python_scorer SCRIPT MODEL [OPTION...]: sets the array `command`. With malloc's defaults, each large tensor would be
# mapped and faulted in anew.
python_scorer() {
    command=(env MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=$((1 << 36)) HF_HUB_OFFLINE=1 OMP_NUM_THREADS="$THREADS"
        TORCHINDUCTOR_CACHE_DIR="$CACHE/inductor" "$PYTHON" "$HERE/$1" "$CACHE/$2" "$WORK/text.txt" --chunk "$CHUNK"
        --threads "$THREADS" "${@:3}")
}

# race_python NAME SCRIPT MODEL [OPTION...]: the row of the batch with the fastest loop. It tries larger ones until one
# gains nothing, or leaves fewer than two batches.
race_python() {
    local batch n_scored mean_loss loop_rate best_rate=0 best_row=''
    for batch in $BATCHES; do
        [ -z "$best_row" ] || ((2 * batch * CHUNK <= our_tokens + CHUNK / 2)) || break
        python_scorer "${@:2}" --batch "$batch"
        timed "${command[@]}" || break
        read -r n_scored mean_loss loop_rate < <(tail -n 1 "$WORK/out")
        [ "$(calculate %d "($loop_rate > $best_rate)")" = 1 ] || break
        best_rate=$loop_rate
        best_row=$(peer_row "$1, batch $batch" "$n_scored" "$loop_rate" "$mean_loss" "$our_loss")
    done
    if [ -n "$best_row" ]; then echo "$best_row"; else peer_failed "$1"; fi
}

# llama_loss GGUF N_BYTES: our loss under llama-perplexity's protocol, which scores half of each chunk. It is not timed.
llama_loss() {
    text_of "$2" | "$BIN/compress_eval" -q -m "$1" - --input text --protocol llama.cpp --chunk "$CHUNK" --format jsonl \
        --threads "$THREADS" | jq '.nats / .tokens'
}

# race_perplexity NAME PROGRAM GGUF [OPTION...]: llama-perplexity wants more text than it is asked to process.
race_perplexity() {
    local n_chunks=$(((our_tokens + CHUNK / 2) / CHUNK)) n_bytes loop_seconds mean_loss
    n_bytes=$(wc -c <"$WORK/text.txt")
    : "${our_llama_loss:=$(llama_loss "$3" $((n_bytes + CHUNK / 4)))}"
    text_of $((n_bytes + 8 * CHUNK)) >"$WORK/longer.txt"
    # ik_llama.cpp leaves a log in its working folder.
    timed env -C "$WORK" "$(realpath "$2")" -m "$3" -f longer.txt -c "$CHUNK" --chunks "$n_chunks" -t "$THREADS" \
        -ngl 0 --no-warmup --no-escape "${@:4}" || { peer_failed "$1" && return; }
    read -r loop_seconds mean_loss < <(awk -f "$HERE/perplexity_log.awk" "$WORK/log" "$WORK/out") ||
        { peer_failed "$1" && return; }
    peer_row "$1" $((n_chunks * CHUNK)) "$(calculate %f "$n_chunks * $CHUNK / $loop_seconds")" "$mean_loss" \
        "$our_llama_loss"
}

duel_table() { table "$1" Command Seconds 'Our lead' 'Peak RSS, MB' 'Same result'; }

# duel_ours NAME COMMAND...: our row for a short command. Keeps its time and output for the peers' rows.
duel_ours() {
    timed_often "${@:2}" || { fail "$1" && return 1; }
    our_seconds=$seconds
    mv "$WORK/out" "$WORK/our-out"
    row "$1" "$(calculate %.4f "$seconds")" '' "$rss_mb" ''
}

# duel_peer NAME CHECK COMMAND...: CHECK is a function that prints how the peer's result compares with ours.
duel_peer() {
    timed_often "${@:3}" || { peer_failed "$1" && return; }
    row "$1" "$(calculate %.4f "$seconds")" "$(calculate %.1fx "$seconds / $our_seconds")" "$rss_mb" "$("$2")"
}

same_files() { cmp -s "$1" "$2" && echo yes || echo '**NO**'; }

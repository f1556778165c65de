# shellcheck shell=bash
# A million tokens on a card at 135M, 1B and 8B, against PyTorch; GPU_BATCHES are its batches
# shellcheck disable=SC2154 # Variables are shared with tests/bench/run.

# timed_on_card MODEL COMMAND...: as `timed`, and sets card_gb to the most memory in use beyond the weights.
timed_on_card() {
    local status=0 watcher weight_bytes
    weight_bytes=$(du -bcL "$CACHE/$1"/*.safetensors | tail -n 1 | cut -f 1)
    nvidia-smi -i "${CUDA_VISIBLE_DEVICES:-0}" --query-gpu=memory.used --format=csv,noheader,nounits -lms 50 >"$WORK/card" &
    watcher=$!
    sleep 1
    timed "${@:2}" || status=$?
    kill "$watcher" 2>/dev/null
    card_gb=$(awk -v weights="$weight_bytes" 'NR == 1 { idle = $1 } $1 > most { most = $1 }
        END { if (NR) printf "%.1f", ((most - idle) * 2 ^ 20 - weights) / 1e9 }' "$WORK/card")
    return "$status"
}

# card_row NAME LOOP_RATE LOSS: prints it, and notes it in $WORK/rows.
card_row() {
    row "$1" "$seconds" "$(calculate %.0f "$2")" "$card_gb" "$(loss_gap "$3" "$our_loss")"
    printf '%s\t%s\t%s\t%s\n' "$1" "$seconds" "$2" "$card_gb" >>"$WORK/rows"
}

ours_on_card() {
    local rate loss
    timed_on_card "$1" "$BIN/compress_eval" -m "$CACHE/$1" "$WORK/text.txt" --chunk "$CHUNK" --device cuda \
        --precision "$2" --threads "$THREADS" --format jsonl || { fail "compress_eval, $2" && return 1; }
    read -r rate loss < <(jq -r '"\(.tokens / .seconds) \(.nats / .tokens)"' "$WORK/out")
    [ "$2" = high ] && our_loss=$loss
    card_row "compress_eval, $2" "$rate" "$loss"
}

# torch_on_card MODEL PEER [--compile]: batches grow until one does not fit. Compiled code is timed from its cache.
torch_on_card() {
    local batch rate loss
    has_peer "$2" accelerate || return
    for batch in ${GPU_BATCHES:-1 4 16 64}; do
        python_scorer peer_cuda.py "$1" --batch "$batch" "${@:3}"
        [ $# = 2 ] || timed "${command[@]}"
        timed_on_card "$1" "${command[@]}" || { peer_failed "$2, batch $batch" && return; }
        read -r _ loss rate < <(tail -n 1 "$WORK/out")
        card_row "$2, batch $batch" "$rate" "$loss"
    done
}

# lead_rows MODEL: a row for each of our precisions.
lead_rows() {
    awk -F '\t' -v model="$1" '
        function lead(a, b) { return a && b ? sprintf("%.2fx", a / b) : "" }
        /^compress_eval/ { ours[++n] = $0; next }
        /^torch-compile/ && $3 > rate { rate = $3 }
        !seconds || $2 < seconds { seconds = $2 }
        END { for (i = 1; i <= n; i++) { split(ours[i], f)
            print "| " model substr(f[1], 14) " | " lead(f[3], rate) " | " lead(seconds, f[2]) " | " f[4] " |" } }' "$WORK/rows"
}

case_gpu() {
    local model our_loss leads=()
    command -v nvidia-smi >/dev/null || { printf '\nSkipped: there is no card.\n' && return; }
    for model in smollm2 llama-3.2-1b llama-3.1-8b; do
        if ! ready make_model $model || ! is_timing; then continue; fi
        cut_text $model "$(scaled 1048576)"
        warm "$CACHE/$model"
        : >"$WORK/rows"
        table "$model on $(nvidia-smi -i "${CUDA_VISIBLE_DEVICES:-0}" --query-gpu=name --format=csv,noheader)" Scorer \
            'Seconds, start to exit' 'Its loop, tokens/s' 'GB beyond the weights' 'Loss less ours'
        ours_on_card $model high || continue
        ours_on_card $model fast
        torch_on_card $model torch-bfloat16
        torch_on_card $model torch-compile --compile
        leads+=("$(lead_rows $model)")
    done
    is_timing || return 0
    table 'Our lead on a card' Model "Scoring, on torch.compile's best batch" 'Start to exit, on the fastest PyTorch' \
        'GB beyond the weights'
    printf '%s\n' "${leads[@]}"
}

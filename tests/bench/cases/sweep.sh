# shellcheck shell=bash
# report, and a run with nothing left to do, for 1,000 checkpoints on 20 datasets of 1,000 documents
# shellcheck disable=SC2154 # tests/bench/measure.sh sets seconds and rss_mb.

# sweep_make FOLDER N_CHECKPOINTS: the checkpoints are a tiny model under as many configs. Only the first is scored, and
# each of the others is given a link to its records, which are read for each as if they were its own.
sweep_make() {
    local tiny=$HERE/../data/models/gpt2 step key
    mkdir -p "$1"/{data,run}
    cp -r "$tiny" "$1/first"
    seq 20000 | sed 's/.*/"Document &."/' | split -l 1000 -d --additional-suffix=.jsonl - "$1/data/"
    for step in $(seq "$2"); do
        cp -rl "$1/first" "$1/run/step-$step"
        sed -i "1s/{/{\"seed\": $step,/" "$1/run/step-$step/config.json"
    done
    "$BIN/compress_eval" -m "$1/first" --results "$1/once" "$1"/data/* &&
        "$BIN/compress_eval" -m "$1/run/*" --results "$1/keys" - <<<A || return
    for key in "$1"/keys/records/*; do
        mkdir -p "$1/results/records/${key##*/}" && ln "$1"/once/records/*/* "$1/results/records/${key##*/}"
    done
}

sweep_row() {
    timed "$BIN/compress_eval" "${@:3}" || { fail "$2" && return; }
    row "$1" "$2" "$seconds" "$rss_mb"
}

case_sweep() {
    is_timing || return 0
    table 'A training run on 20 datasets of 1,000 documents' Checkpoints Command Seconds 'Peak RSS, MB'
    local -x XDG_CACHE_HOME=$WORK/cache
    local n folder
    for n in ${SWEEP_SIZES:-100 1000}; do
        folder=$WORK/sweep-$n
        sweep_make "$folder" "$n" >"$WORK/log" 2>&1 || { fail "$n" && continue; }
        local run=(-m "$folder/run/*" --results "$folder/results" "$folder"/data/*)
        sweep_row "$n" 'a run that must read every record, as after shards' "${run[@]}"
        sweep_row "$n" 'a run with nothing left to do' "${run[@]}"
        sweep_row "$n" report report "$folder/results"
        sweep_row "$n" 'report --format html' report "$folder/results" --format html
    done
}

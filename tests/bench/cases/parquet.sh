# shellcheck shell=bash
# Reading the text of Parquet files on one CPU, against pyarrow
# shellcheck disable=SC2154 # tests/bench/measure.sh sets seconds and rss_mb.

write_parquet() { "$PYTHON" "$HERE/peer_parquet.py" write "$PART" "$TEXT" "$@"; }

# parquet_row MEGABYTES DOCUMENT_BYTES CODEC: ours is the whole process, which also checks and hashes each document.
parquet_row() {
    local name="$1 MB, $2 bytes a row, $3" file=$CACHE/text-$1-$2-$3.parquet ours our_mb arrays strings
    local peer=(taskset -c "$ONE_CPU" "$PYTHON" "$HERE/peer_parquet.py")
    ready once "$file" write_parquet "$(($1 * 1000000))" "$2" "$3" && is_timing || return
    timed_often taskset -c "$ONE_CPU" "$TOOLS/list_documents" --count "$file" || { fail "$name" && return; }
    ours=$seconds our_mb=$rss_mb
    mv "$WORK/out" "$WORK/our-out"
    { timed "${peer[@]}" time "$file" && read -r arrays strings <"$WORK/out" && timed "${peer[@]}" count "$file"; } ||
        { peer_failed "$name, pyarrow" && return; }
    row "$name" "$(calculate %.4f "$ours")" "$(calculate %.0f "$(<"$WORK/our-out") / $ours / 1e6")" \
        "$(calculate %.1fx "$seconds / $ours")" "$(calculate %.2fx "$strings / $ours")" \
        "$(calculate %.2fx "$arrays / $ours")" "$our_mb, $rss_mb" "$(same_files "$WORK/out" "$WORK/our-out")"
}

case_parquet() {
    is_timing && table 'Reading Parquet on one CPU' Text Seconds MB/s 'Our lead' 'On its loop, to strings' \
        'On its loop, to arrays' 'Peak RSS, MB: ours, its' 'Same bytes'
    has_peer pyarrow pyarrow || return
    parquet_row 1 4000 snappy
    parquet_row 200 4000 snappy
    parquet_row 200 4000 zstd
    parquet_row 100 200 snappy
}

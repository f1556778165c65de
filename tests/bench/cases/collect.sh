# shellcheck shell=bash
# collect on one CPU: the HTML in $PAGES (default: /usr/share/doc) against trafilatura, and --not-in
# shellcheck disable=SC2154 # tests/bench/measure.sh sets seconds and rss_mb.

# pages_row N: on at most that many pages. A page that cannot be read counts against our share of the words.
pages_row() {
    local folder=$WORK/pages-$1 number=0 file ours loop_seconds of_theirs of_ours
    mkdir "$folder"
    while read -r file; do cp "$file" "$folder/$((++number)).html"; done < <(
        find "${PAGES:-/usr/share/doc}" -type f -name '*.html' | sort | shuf -n "$1" --random-source="$TEXT"
    )
    # shellcheck disable=SC2016
    timed_often taskset -c "$ONE_CPU" sh -c '"$0" collect -qq "$1"; [ $? -le 1 ]' "$BIN/compress_eval" "$folder" ||
        { fail "$number pages" && return; }
    ours=$seconds
    mv "$WORK/out" "$WORK/our-out"
    timed taskset -c "$ONE_CPU" "$PYTHON" "$HERE/peer_trafilatura.py" "$folder" "$WORK/our-out" ||
        { peer_failed trafilatura && return; }
    read -r loop_seconds of_theirs of_ours <"$WORK/out"
    row "$number" "$(calculate %.1f "$(cat "$folder"/* | wc -c) / 1e6")" "$(calculate %.3f "$ours")" \
        "$(calculate %.2f "$loop_seconds")" "$(calculate %.1fx "$loop_seconds / $ours")" "$of_theirs" "$of_ours"
}

# shuffled_words MEGABYTES SEED: documents of 4 kB from TEXT's words, in which no long run comes twice.
shuffled_words() {
    "$PYTHON" - "$TEXT" "$@" >"$PART" <<'END'
import json, random, sys
words, left = open(sys.argv[1]).read().split(), int(sys.argv[2]) * 10**6
random.seed(sys.argv[3])
while left > 0:
    left -= sys.stdout.write(json.dumps({"text": " ".join(random.choices(words, k=700))}, ensure_ascii=False) + "\n")
END
}

# not_in_row COLLECTED_MB OTHER_MB
not_in_row() {
    local collected=$CACHE/collected-$1.jsonl other=$CACHE/not-in-$2.jsonl
    ready once "$collected" shuffled_words "$1" 1 && ready once "$other" shuffled_words "$2" 2 && is_timing || return
    timed_often taskset -c "$ONE_CPU" "$BIN/compress_eval" collect -q "$collected" --not-in "$other" ||
        { fail "$1 MB" && return; }
    row "$1" "$2" "$(calculate %.2f "$seconds")" "$(calculate %.0f "$2 / $seconds")" "$rss_mb"
}

case_collect() {
    if is_timing; then
        table "HTML on one CPU: our whole process against trafilatura's loop alone" Pages MB Seconds 'Its seconds' \
            'Our lead' 'Its words that we have' 'Our words that it has'
        has_peer trafilatura trafilatura && pages_row 10 && pages_row 300
        table '--not-in on one CPU, whole process' 'Collected, MB' '--not-in, MB' Seconds MB/s 'Peak RSS, MB'
    fi
    not_in_row 1 20
    not_in_row 20 300
}

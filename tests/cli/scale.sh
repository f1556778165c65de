# shellcheck shell=bash
# Very large and very many documents, under a cap on memory.
# shellcheck source=tests/support/scoring.sh
. "$ROOT/tests/support/scoring.sh"

# within_megabytes N ARGUMENT...
within_megabytes() {
    need_full_speed
    (ulimit -d $(($1 * 1000)) && rows "${@:2}")
}

test_a_document_of_100_megabytes() {
    head -c 100000000 <(yes "One line of a document that goes on and on.") >huge.txt
    within_megabytes 1000 -m gzip huge.txt
    expect_equal "$(field bytes)" 100000000
    within_megabytes 1000 -m "$TINY" --results results --shard 7/10000 huge.txt
    expect_near "$(stored_windows results)" 8.5 1.5
}

test_a_million_tiny_documents() {
    seq 1000000 | sed 's/.*/{"text":"&"}/' >tiny.jsonl
    within_megabytes 150 -m zstd tiny.jsonl
    expect_equal "$(field documents) $(field bytes)" "1000000 5888896"
    within_megabytes 150 -m "$TINY" --results results --shard 7/1000 tiny.jsonl
    expect_near "$(stored_windows results)" 1000 20
}

test_a_window_too_long_for_memory_is_refused_with_the_cause() {
    need_full_speed
    cp -r "$ROOT/tests/data/models/llama" long
    jq '.max_position_embeddings = 10000000' "$ROOT/tests/data/models/llama/config.json" >long/config.json
    seq 200000 >long.txt
    (ulimit -d 400000 && expect_status 1 compress_eval -m long --device cpu --threads 2 --protocol lm-eval long.txt)
    expect_in stderr "out of memory: windows of"
    expect_in stderr "--chunk"
}

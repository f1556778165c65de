# shellcheck shell=bash
# Leaderboards from runs, from our own rows and from published tables. The rows of tests/data/report are made up.
WIDE=$ROOT/tests/data/report/wide.csv
TIDY=$ROOT/tests/data/report/tidy.csv
SAMPLES=("$ROOT"/data/sample/*.jsonl)

# has_line TEXT: whatever the padding.
has_line() { tr -s ' ' <stdout | grep -qxF -- "$1" || fail "no line: $1"; }

refused() {
    expect_status 1 compress_eval report "${@:2}"
    expect_in stderr "$1"
}

test_a_wide_table_is_ranked_by_its_mean_and_a_gap_in_it_gets_no_rank() {
    succeeds compress_eval report "$WIDE"
    has_line '# Model GB prose code Average'
    has_line '1 large 8.5 8.000 5.000 6.500'
    has_line '3 step-9 0.9 10.000 7.000 8.500'
    has_line '- unfinished 7.000 - -'
    expect_in stdout 'No rank for unfinished on code: not published'
    expect_not_in stdout "$ROOT"
}

test_a_wide_table_as_a_spreadsheet_saves_it_gives_the_same_board() {
    compress_eval report "$WIDE" >clean
    { echo 'Our results' && cat "$WIDE" && echo 'Total,11.7,19.2,,148,24,32.5'; } | sed 's/,/;/g; s/\./,/g; s/$/\r/' |
        iconv -t UTF-16 >wide.csv
    succeeds compress_eval report wide.csv
    expect_same_file stdout clean
}

test_published_leaderboards_keep_their_order_and_averages() {
    need_shared
    for name in danish_leaderboard uncheatable uncheatable_2024_05; do
        local file=$SHARED/data/published/$name.csv
        succeeds compress_eval report "$file"
        awk '$1 ~ /^[0-9]+=?$/ { print $2, $NF }' stdout >ours
        awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "average") at = i; next } { print $1, $at }' "$file" >theirs
        expect_equal "$(cut -d' ' -f1 ours)" "$(cut -d' ' -f1 theirs)"
        paste ours theirs | while read -r _ got _ want; do expect_near "$got" "$want" 0.0011; done
    done
}

test_columns_that_are_no_compression_rates_are_never_averaged() {
    printf 'model,bpc_cc,hellaswag\na,0.6,76\n' >bits.csv
    refused 'column "bpc_cc" is not a compression rate' bits.csv
    printf 'model,news,year\na,9,2025\n' >year.csv
    refused 'year.csv:2: column "year": 2025 is not a compression rate' year.csv
    printf 'model,news,code,depth,average\na,9,5,32,7\n' >layers.csv
    refused '7 is not the mean of the 3 other columns' layers.csv
    printf 'model,news,code\na,9,5\nb,1O,5\n' >typo.csv
    refused 'typo.csv:3: column "news": "1O" is not a number' typo.csv
}

test_a_size_in_any_unit_is_no_dataset() {
    for form in size_bytes:1e9:4e9 size_gib:0.9313:3.7253 'File size (MB):1000:4000' GB:1:4; do
        IFS=: read -r header small large <<<"$form"
        printf 'model,%s,news,paramedics\nsmall,%s,9,7\nlarge,%s,8,6\n' "$header" "$small" "$large" >sizes.csv
        succeeds compress_eval report sizes.csv
        has_line '1 large 4 8.000 6.000 7.000'
    done
    printf 'model,size_gb,size_gib,news\na,1,0.93,9\n' >twice.csv
    succeeds compress_eval report twice.csv
    has_line '1 a 1 9.000'
    printf 'model,vram_gb,news\na,1,9\n' >memory.csv
    refused 'column "vram_gb" is not a compression rate' memory.csv
}

test_two_published_tables_are_never_ranked_together_even_through_csv() {
    cp "$WIDE" january.csv && sed 's/^large/huge/' "$WIDE" >june.csv
    compress_eval report january.csv june.csv --format csv | succeeds compress_eval report -
    expect_equal "$(awk '$1 == 1 { print $2 }' stdout | xargs)" "large huge"
}

test_marks_groups_and_divergences_are_shown() {
    succeeds compress_eval report "$TIDY"
    has_line '1 f16 2 10.000 ±0.50' # Exactly 0.1% is not past it.
    has_line '2= q8 1.1 10.001 ±0.50'
    has_line '3? q4 0.6 10.200 ±0.50'
    has_line '4 helper (chat) 1 14.000 ±0.50!'
    has_line 'f16 11.000 ±1.00†'
    has_line '1 q8 1.1 0.001000 0.010000 99.00% +0.0005 ±0.0015'
    has_line '2 q4 0.6 0.050000 0.400000 90.00% +0.2000 ±0.0300'
    for mark in = '?' '!' † '(chat)'; do cut -d' ' -f1 stdout | grep -qxF "$mark" || fail "no note on $mark"; done
}

test_rows_come_back_with_every_digit_in_either_format() {
    compress_eval -m gzip -m xz --by month --format csv "${SAMPLES[@]}" >run.csv
    compress_eval report run.csv --format jsonl >run.jsonl
    succeeds compress_eval report run.jsonl --format csv
    expect_same_file stdout run.csv
    expect_equal "$(head -n 1 run.csv | cut -d, -f1-20)" "model,dataset,group,chunk,documents,bytes,tokens,nats,\
compression_rate,ci_low,ci_high,bits_per_byte,bits_per_char,token_perplexity,word_perplexity,uncoded_bytes,\
normalized_bytes,size_gb,parameters,seconds"
}

test_a_results_folder_gives_the_board_of_its_run() {
    compress_eval -m gzip -m again=gzip -m xz --results store "${SAMPLES[@]}" >run
    succeeds compress_eval report store
    expect_same_file stdout run
    expect_equal "$(awk '$1 ~ /^[0-9]=?$/ { print $1, $2 }' stdout | xargs)" "1 again 2= gzip 3 xz"
}

test_a_repeated_result_counts_once_and_a_conflicting_one_is_refused() {
    compress_eval report "$TIDY" >once
    cp "$TIDY" copy.csv
    succeeds compress_eval report "$TIDY" copy.csv
    expect_same_file stdout once
    sed 's/,14,13.5/,13.9,13.5/' "$TIDY" >changed.csv
    refused '"helper" has two results on "news", 14 and 13.9' "$TIDY" changed.csv
}

test_other_text_under_the_same_name_is_ranked_apart() {
    head -n 5 "${SAMPLES[0]}" >old.jsonl
    compress_eval -m gzip --format csv news=old.jsonl english="${SAMPLES[1]}" >old.csv
    compress_eval -m xz --format csv news="${SAMPLES[0]}" english="${SAMPLES[1]}" >new.csv
    succeeds compress_eval report old.csv new.csv
    expect_equal "$(awk '$1 == 1 { print $2 }' stdout | xargs)" "gzip xz"
    expect_in stdout 'text differs'
}

test_missing_work_is_named_and_fails_in_every_format() {
    compress_eval -m gzip --results store "${SAMPLES[@]}" >/dev/null
    compress_eval -m xz --results store "${SAMPLES[0]}" >/dev/null
    for format in csv jsonl markdown html table; do refused 'work is missing: xz on' store --format "$format"; done
    grep -q '^1 *gzip' stdout && grep -q '^- *xz .* -$' stdout
}

test_faulty_rows_are_named_by_their_line() {
    printf '{"model": "a", "dataset": "d", "compression_rate": 9}\r\n\r\n{"model": "b", "dat' >torn.jsonl
    refused 'torn.jsonl:3: not a line of JSON' torn.jsonl
    echo '{"model": "a", "dataset": "d", "compression_rate": "9"}' >quoted.jsonl
    refused 'quoted.jsonl:1: "compression_rate" is not a number' quoted.jsonl
    printf 'model,dataset,compression_rate\na,d,9\nb,d,\n' >empty.csv
    refused 'empty.csv:3: not a result row' empty.csv
    jq -s . quoted.jsonl >array.json
    refused 'array.json: a JSON array' array.json
    refused 'absent.csv: ' absent.csv
}

test_names_stay_text_in_a_terminal_in_markdown_and_in_a_spreadsheet() {
    jq -nc '{model: "=1|[a](b)\u001b[2J", dataset: "<img>", protocol: "*p*\u001b[2J", compression_rate: 9} |
        ., .group = "g", .dataset = "e" | select(.dataset != "e"), (select(.dataset == "e") | .model = "other")' >a.jsonl
    expect_status 1 compress_eval report a.jsonl
    expect_not_in stdout $'\e'
    expect_not_in stderr $'\e'
    expect_status 1 compress_eval report a.jsonl --format markdown
    expect_in stdout '=1\|\[a\](b)'
    expect_in stdout '\*p\*'
    expect_not_in stdout '<img>'
    expect_status 1 compress_eval report a.jsonl --format csv
    expect_in stdout "\"'=1|"
}

test_the_same_text_twice_does_not_narrow_the_average() {
    succeeds compress_eval -m xz "a=${SAMPLES[0]}" "b=${SAMPLES[0]}"
    local cell
    cell=$(awk '$2 == "xz" { print $3, $4 }' stdout)
    has_line "1 xz $cell $cell $cell"
}

test_a_missing_shard_is_named_once_for_all_chunk_sizes() {
    succeeds compress_eval -m xz --chunk 32,64 --results results --shard 0/2 "text=${SAMPLES[0]}"
    expect_status 1 compress_eval report results
    expect_equal "$(cat stderr)" "compress_eval: work is missing: xz on text: shard 1 of 2 is missing"
}

test_a_small_gap_is_warned_of_only_between_two_ranks() {
    printf 'model,news,code\na,9,5\nb,8,\n' >one.csv
    succeeds compress_eval report one.csv
    expect_not_in stdout 'a small gap'
    echo c,7,6 >>one.csv
    succeeds compress_eval report one.csv
    expect_in stdout 'a small gap'
}
